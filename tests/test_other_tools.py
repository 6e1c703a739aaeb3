"""Exports in other languages and from other survey tools, from the file to a drafted study."""

import csv
import json

import numpy as np
import pandas as pd
import pytest
import yaml
from numpy.testing import assert_array_equal

import wwys
from tests.studies import SCALE, make_study

PROMPT = "Would you say: these?"
PART = "Part 2 - Would you say these?"
ABOUT = ["StartDate", "EndDate", "Status", "Progress", "Finished", "ResponseId"]
# Labels; the statuses normal, preview and spam; true and false.
LANGUAGES = {
    "German": (
        "Startdatum|Enddatum|Antworttyp|Fortschritt|Abgeschlossen|Antwort-ID",
        "IP-Adresse|Umfragevorschau|Spam",
        "Wahr|Falsch",
    ),
    "French": (
        "Date de début|Date de fin|Type de réponse|Progression|Terminé|ID de réponse",
        "Adresse IP|Aperçu de l'enquête|Courrier indésirable",
        "VRAI|FAUX",
    ),
    "Polish": (
        "Data rozpoczęcia|Data zakończenia|Typ odpowiedzi|Postęp|Zakończono|Identyfikator",
        "Adres IP|Podgląd ankiety|Spam",
        "PRAWDA|FAŁSZ",
    ),
    "Japanese": (
        "開始日|終了日|回答タイプ|進捗状況|終了|回答ID",
        "IPアドレス|アンケートのプレビュー|スパム",
        "正|誤",
    ),
}


@pytest.fixture
def save(tmp_path):
    def save(rows, **dialect):
        with (tmp_path / "export.csv").open("w", newline="", encoding="utf-8") as file:
            csv.writer(file, **dialect).writerows(rows)
        return tmp_path / "export.csv"

    return save


@pytest.mark.parametrize("import_ids", [True, False])
@pytest.mark.parametrize("language", LANGUAGES)
def test_a_translated_export_reads_as_an_english_one(study, save, language, import_ids):
    export = wwys.simulate(study, 1000).export
    export = export[[*ABOUT, *export.columns[17:]]]
    labels, statuses, truths = (words.split("|") for words in LANGUAGES[language])
    english = ["IP Address", "Survey Preview", "Spam", "True", "False"]
    translated = export.replace(dict(zip(english, [*statuses, *truths], strict=True)))
    translated.iloc[0, : len(ABOUT)] = labels
    translated = translated if import_ids else translated.drop(index=1)
    found = wwys.read_responses(study, save([list(export), *translated.to_numpy().tolist()]))
    clean = wwys.read_responses(study, export)
    assert {"preview", "spam"} < set(clean.exclusions.reason) and clean.lost.flags.unfinished.any()
    pd.testing.assert_frame_equal(found.to_frame(), clean.to_frame())
    pd.testing.assert_frame_equal(found.exclusions, clean.exclusions)
    pd.testing.assert_frame_equal(found.lost.flags, clean.lost.flags)


def test_an_unknown_status_is_refused(study):
    export = wwys.simulate(study, 50).export.replace({"IP Address": "Kawaida"})
    with pytest.raises(wwys.InputError, match='"Kawaida" is not a response status'):
        wwys.read_responses(study, export)


def test_a_first_respondent_with_words_for_numbers_is_no_row_of_labels(frame, study):
    people = frame[:30].assign(respondent=[f"p{i}" for i in range(30)], age="40", rooms="3")
    people.loc[0, ["age", "rooms"]] = "forty", "three"
    assert len(wwys.read_responses(study, people)) == 30


def google_forms(phrases):
    return [["Timestamp", "Group", *(f"{PROMPT} [{p}]" for p in phrases)]]


def two_pages(phrases):
    rows = [f"{PART} ({1 + j // 4}) [{p}]" for j, p in enumerate(phrases)]
    return [["id", "condition", *rows]]


def limesurvey(phrases):
    rows = [f"G01Q02[SQ00{j}]. {PROMPT} [{p}]" for j, p in enumerate(phrases, start=1)]
    return [["id", "condition", *rows]]


def sosci(phrases):
    names = ["CASE", "GROUP", *(f"WS01_0{j}" for j in range(1, len(phrases) + 1)), "TIME001"]
    labels = ["Interview-Nummer (fortlaufend)", "Gruppe", *(f"{PROMPT}: {p}" for p in phrases)]
    return [names, [*labels, "Verweildauer Seite 1"]]


def surveymonkey(phrases):
    upper = ["Respondent ID", "Group", PROMPT, *[""] * (len(phrases) - 1)]
    return [upper, ["", "Response", *phrases]]


def surveymonkey_with_more(phrases):
    upper, lower = surveymonkey(phrases)
    return [[*upper, *(f"Question {i}" for i in range(30))], [*lower, *["Response"] * 30]]


def loop_and_merge(phrases):
    numbers = range(1, len(phrases) + 1)
    known = ["_recordId", "context", *(f"{j}_QID3" for j in numbers)]
    return [
        ["ResponseId", "context", *(f"{j}_Q3" for j in numbers)],
        ["Response ID", "context", *(f"{p} - Would you say [Field-1]?" for p in phrases)],
        [json.dumps({"ImportId": name}) for name in known],
    ]


def loop_without_import_ids(phrases):
    names, labels, _ = loop_and_merge(phrases)
    return [[*names, "Progress"], [*labels, "Progress"]]


def labels_as_header(phrases):
    return [["id", "condition", *(f"{PROMPT} - {p}" for p in phrases)]]


def a_question_a_phrase(phrases):
    return [["id", "condition", *(f'Would you say "{p}"?' for p in phrases)]]


def a_column_a_phrase(phrases):
    return [["id", "condition", *phrases]]


def codes_alone(phrases):
    return [["id", "condition", *(f"Q4_{j}" for j in range(1, len(phrases) + 1))]]


def limesurvey_codes(phrases):
    return [["id", "condition", *(f"Q4[SQ00{j}]" for j in range(1, len(phrases) + 1))]]


WORDED = [
    two_pages,
    *(google_forms, limesurvey, sosci, surveymonkey, surveymonkey_with_more, loop_and_merge),
    *(loop_without_import_ids, labels_as_header, a_question_a_phrase, a_column_a_phrase),
]


def exported(frame, header):
    rows = header(list(frame.columns[2:]))
    further = len(rows[0]) - frame.shape[1]
    return rows + [[*row, *[100 + i] * further] for i, row in enumerate(frame.to_numpy().tolist())]


@pytest.mark.parametrize("header", [*WORDED, codes_alone, limesurvey_codes])
def test_a_drafted_study_reads_its_export(frame, study, save, tmp_path, header):
    file = save(exported(frame[:60], header))
    content = yaml.safe_load(wwys.init(tmp_path / "new", from_export=file).path.read_text())
    phrases = content["phrases"]["fixed"]
    assert len(phrases) == 8 and content["scale"] == SCALE
    assert (tuple(phrases) == study.phrases.all) == (header in WORDED)
    content["phrases"]["right_anchor"] = phrases[0]
    found, clean = wwys.read_responses(content, file), wwys.read_responses(study, frame[:60])
    assert_array_equal(found.answers, clean.answers)
    assert_array_equal(found.context, clean.context)
    assert header is google_forms or list(found.ids) == list(clean.ids)


def test_an_age_group_is_not_drafted_as_the_arms(frame, save, tmp_path):
    rows = exported(frame[:60], a_column_a_phrase)
    rows[0][1] = "Age group"
    draft = wwys.init(tmp_path / "new", from_export=save(rows))
    assert any("No column of arms" in remark for remark in draft.to_check)


def test_an_expanded_surveymonkey_export_is_told_how_to_export(frame, save, tmp_path):
    cells = [(p, answer) for p in frame.columns[2:] for answer in SCALE]
    upper = ["Respondent ID", PROMPT, *[""] * (len(cells) - 1)]
    lower = ["", *(f"{p} - {answer}" for p, answer in cells)]
    rows = [[i, *(a if frame[p][i] == a else "" for p, a in cells)] for i in range(1, 60)]
    with pytest.raises(wwys.InputError, match="Condensed"):
        wwys.init(tmp_path / "new", from_export=save([upper, lower, *rows]))


def test_a_section_for_each_arm(frame, study, save, tmp_path):
    phrases = list(study.phrases.all)
    header = [
        f"2 - Would you say it with a {arm}? [{p}]" for arm in study.contexts for p in phrases
    ]
    cells = [frame[phrases].where(frame.context == arm, "") for arm in study.contexts]
    file = save([header, *np.hstack(cells).tolist()])
    content = yaml.safe_load(wwys.init(tmp_path / "new", from_export=file).path.read_text())
    content["phrases"]["right_anchor"] = phrases[0]
    for each in (make_study(), wwys.load_study(content)):
        found = wwys.read_responses(each, file)
        assert_array_equal(found.context == each.control, frame.context == "friend")
        assert_array_equal(found.answers, wwys.read_responses(study, frame).answers)
