"""``candidates.html`` in a real browser."""

import pandas as pd
import pytest

import wwys

PHRASES = {"living wage": "left", "death tax": "right", 'the "swamp" <b>': "right"}


def write_page(table, phrases):
    numbers = ["coefficient", "stability", "log_odds", "n_authors_left", "n_authors_right"]
    texts = ["variants", "example_1", "example_2", "example_3"]
    found = pd.DataFrame({"phrase": phrases, "side": [PHRASES[phrase] for phrase in phrases]})
    found = found.assign(**dict.fromkeys(numbers, 1), **dict.fromkeys(texts, ""))
    left_out = pd.DataFrame({"phrase": [], "reason": []})
    wwys.Discovery(found, left_out, pd.DataFrame(), 0.1, ()).save(table)
    return table.with_suffix(".html").as_uri()


def choices(page):
    """Each row's spelling, and whether it is ticked."""
    return [
        (row.locator("[type=text]").input_value(), row.locator("[type=checkbox]").is_checked())
        for row in page.locator("tbody tr").all()
    ]


@pytest.fixture
def page(browser):
    context = browser.new_context(offline=True)
    page, faults = context.new_page(), []
    page.set_default_timeout(10_000)
    page.on("pageerror", lambda error: faults.append(error))
    yield page
    context.close()
    assert not faults


@pytest.fixture
def reviewed(page, tmp_path):
    """The page, with two phrases ticked and one respelt. The cursor is still in the spelling."""
    page.goto(write_page(tmp_path / "candidates.csv", list(PHRASES)))
    page.get_by_label("Keep living wage").check()
    page.get_by_label("Keep the").check()
    page.get_by_label("Spelling").nth(2).fill("the Swamp")
    return page


def test_ticks_and_respellings_outlast_a_reload(reviewed):
    reviewed.reload()
    assert choices(reviewed) == [("living wage", True), ("death tax", False), ("the Swamp", True)]
    assert reviewed.inner_text("#tally") == "1 left and 1 right."
    with reviewed.expect_download() as download:
        reviewed.click("#save")
    assert download.value.path().read_text() == "living wage\nthe Swamp\n"

    reviewed.get_by_label("Keep living wage").uncheck()
    reviewed.reload()
    assert choices(reviewed)[0] == ("living wage", False)


def test_choices_follow_their_phrases_into_the_next_run(reviewed, tmp_path):
    write_page(tmp_path / "candidates.csv", ['the "swamp" <b>', "death tax"])
    reviewed.reload()
    assert choices(reviewed) == [("the Swamp", True), ("death tax", False)]


def test_another_page_has_choices_of_its_own(reviewed, tmp_path):
    first = reviewed.url
    reviewed.goto(write_page(tmp_path / "other" / "candidates.csv", list(PHRASES)))
    assert choices(reviewed) == [(phrase, False) for phrase in PHRASES]
    reviewed.get_by_label("Keep death tax").check()
    reviewed.goto(first)
    assert [is_ticked for _, is_ticked in choices(reviewed)] == [True, False, True]


def test_a_browser_that_keeps_nothing_says_so(page, tmp_path):
    page.add_init_script("Storage.prototype.setItem = () => { throw new Error('refused'); };")
    page.goto(write_page(tmp_path / "candidates.csv", list(PHRASES)))
    assert page.is_hidden("#forgetful")
    page.get_by_label("Keep death tax").check()
    assert page.is_visible("#forgetful")
    assert page.inner_text("#tally") == "0 left and 1 right."
