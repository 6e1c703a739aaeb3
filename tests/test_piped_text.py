"""A template may show ``wording`` and piped answers, and may do nothing else with them."""

import pytest

import wwys
from tests.studies import write_study
from wwys.survey.qsf import questions_of

PIPE = "${e://Field/wwys_wording}"
MATRIX = "{% call phrase_matrix() %}{{ text.prompt | piped(context=wording) }}{% endcall %}"
PARTS = {
    "_tests.html": "{% if wording == 'x' %}a{% endif %}",
    "_macros.html": (
        "{% macro bold(words) %}<b>{{ words }}</b>{% endmacro %}"
        "{% macro pick(words) %}{{ 'a' if 'friend' in words else 'b' }}{% endmacro %}"
    ),
}


def shown(folder, body):
    """The text of a page whose template has this body."""
    (folder / "templates").mkdir()
    page = '{% call description("page") %}\n' + body + "{% endcall %}" + MATRIX
    for name, text in (PARTS | {"matrix.html": page}).items():
        (folder / "templates" / name).write_text(text, encoding="utf-8")
    survey = {"templates": "templates", "questions": [{"name": "town", "text": "Where?"}]}
    questions = questions_of(wwys.build(write_study(folder / "study.yaml", survey=survey)).qsf)
    return next(q["QuestionText"] for q in questions.values() if q["DataExportTag"] == "page")


@pytest.mark.parametrize(
    "body",
    [
        "{% if wording == 'with a friend' %}a{% else %}b{% endif %}",
        "{% if false %}{% elif 'with a friend' != wording %}a{% endif %}",
        "{{ 'a' if 'friend' in wording else 'b' }}",
        "{{ wording in ['with a friend'] }}",
        "{{ 'with a friend' in [wording] }}",
        "{% if wording %}a{% endif %}",
        "{{ wording or 'a' }}",
        "{{ not wording }}",
        "{{ wording is eq('a') }}",
        "{{ wording[5:] }}",
        "{{ wording[0] }}",
        "{{ wording.startswith('with') }}",
        "{{ 'with a friend'.startswith(wording) }}",
        "{{ {'with a friend': 'a'}.get(wording, 'b') }}",
        "{{ {'with a friend': 'a'}[wording] }}",
        "{{ wording | upper }}",
        "{{ wording | length }}",
        "{{ wording | replace('with', 'to') }}",
        "{{ wording | piped }}",
        "{{ '%s' | format(wording) }}",
        "{{ '%s' % wording }}",
        "{{ [wording] | select('eq', 'a') | list }}",
        "{% for letter in wording %}a{% endfor %}",
        "{% for each in ['a'] if wording %}a{% endfor %}",
        "{% filter capitalize %}{{ wording }}{% endfilter %}",
        "{% set words | upper %}{{ wording }}{% endset %}{{ words }}",
        "{% set words = wording %}{{ words == 'a' }}",
        "{% set words %}Said {{ wording }}{% endset %}{{ 'friend' in words }}",
        "{{ (wording ~ '!') == 'a' }}",
        "{{ wording | string | trim == 'a' }}",
        "{{ 'friend' in text.prompt | piped(context=wording) }}",
        "{{ '{town}' | piped == 'Leeds' }}",
    ],
)
def test_looking_into_piped_text_is_refused(tmp_path, body):
    with pytest.raises(wwys.InputError, match=r"matrix\.html, line 2.*under contexts"):
        shown(tmp_path, body)


@pytest.mark.parametrize(
    ("body", "file"),
    [
        ("{% include '_tests.html' %}", "_tests.html"),
        ("{% import '_macros.html' as parts %}{{ parts.pick(wording) }}", "_macros.html"),
    ],
)
def test_the_refusal_names_the_included_file(tmp_path, body, file):
    with pytest.raises(wwys.InputError, match=f"{file}, line 1"):
        shown(tmp_path, body)


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("{{ wording }}", PIPE),
        ("{{ wording | safe | trim }}", PIPE),
        ("{{ 'Said ' ~ wording }}", f"Said {PIPE}"),
        ("{{ ['Said', wording] | join(' ') }}", f"Said {PIPE}"),
        ("{{ 'Said X' | replace('X', wording) }}", f"Said {PIPE}"),
        ("{% set words %}Said {{ wording }}{% endset %}{{ words }}", f"Said {PIPE}"),
        ("{% for each in [wording] %}{{ each }}{% endfor %}", PIPE),
        ("{% import '_macros.html' as parts %}{{ parts.bold(wording) }}", f"<b>{PIPE}</b>"),
        ("{{ wording if phrases | length > 2 else 'a' }}", PIPE),
        ("{% filter upper %}{{ title[:1] }} b{% endfilter %}", "A B"),
        ("{{ 'In {town}' | piped }}", "In ${q://QID2/ChoiceTextEntryValue}"),
    ],
)
def test_showing_piped_text_is_allowed(tmp_path, body, expected):
    assert shown(tmp_path, body) == expected
