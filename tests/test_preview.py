"""``preview.html`` in a real browser."""

import pytest

import wwys
from tests.studies import study_content
from tests.test_survey import AWKWARD, full_study

PHONE, LAPTOP = 360, 1280


@pytest.fixture
def visit(browser, tmp_path):
    context, faults = browser.new_context(offline=True), []

    def visit(study, width):
        wwys.build(study, out=tmp_path)
        page = context.new_page()
        page.set_default_timeout(10_000)
        page.set_viewport_size({"width": width, "height": 800})
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda message: faults.append(message.text))
        page.goto((tmp_path / "preview.html").as_uri())
        return page

    yield visit
    context.close()
    assert not faults


def answer(page, *replies):
    """One reply a page: text to type, or the choice to pick."""
    for reply in replies:
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
        if page.locator("input[type=text]").count():
            page.fill("input[type=text]", reply)
        else:
            for choice in page.get_by_label(reply, exact=True).all():
                choice.check()
        page.click("#next")


@pytest.mark.parametrize("width", [PHONE, LAPTOP])
@pytest.mark.parametrize("layout", ["matrix", "single"])
def test_taking_the_survey_in_each_arm(visit, layout, width):
    page = visit(full_study(layout), width)
    name = "<img src=x>${q://QID1/x}"
    for arm, wording in {"online": "on Twitter?", "most_liberal": f"with {name}?"}.items():
        page.select_option("#arm", arm)
        answer(page, "I agree to take part", "30", "Twitter")
        assert "politics on Twitter?" in page.inner_text("main")
        answer(page, "Yes", "Moderate", "Rarely", *[name] * (arm == "most_liberal"))
        text = page.inner_text("main")
        assert wording in text and "sincerely" in text and not page.locator("img").count()
        assert text.index("systemic racism") < text.index("America first")
        assert page.locator("input[type=radio]").count() == (4 + 6) * 4
        answer(page, "Might say", "Thanks")
        end = page.inner_text("#end")
        assert end.count("Might say (2)") == 10 and "complete?id=PREVIEW" in end and arm in end


def test_refusal_screening_and_validation(visit):
    page = visit(full_study(), PHONE)
    page.click("#next")
    assert "needs an answer" in page.inner_text(".problem")
    answer(page, "I do not agree to take part")
    assert "no_consent" in page.inner_text("#end")
    page.click("#restart")
    answer(page, "I agree to take part", "old")
    assert "number from 1 to 110" in page.inner_text(".problem")
    answer(page, "17")
    assert "example.org/screened-out" in page.inner_text("#end")


def test_awkward_phrases_show_as_typed_and_right_to_left(visit):
    phrases = [*AWKWARD, "</script><script>alert(1)</script>", "x" * 200]
    content = study_content(survey={"consent": False, "language": "HE"})
    page = visit(content | {"phrases": {"fixed": phrases, "right_anchor": "😀"}}, PHONE)
    assert page.locator("tbody th").all_inner_texts() == phrases
    assert page.locator("#next").bounding_box()["x"] < PHONE / 3
    answer(page, "Would say")
