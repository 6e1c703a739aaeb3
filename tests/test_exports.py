"""Qualtrics exports and vendors' files, real and simulated."""

import csv
import json
import re
import zipfile

import numpy as np
import pandas as pd
import pyreadstat
import pytest
import yaml
from numpy.testing import assert_array_equal

import wwys
from tests.studies import EXAMPLES, SCALE, make_study, study_content
from tests.test_survey import full_study
from wwys.base.markup import plain
from wwys.cli import main
from wwys.survey.qsf import questions_of

# Responses, and the number of rows in each matrix.
REAL = {
    "api_download.zip": (15, []),
    "current_labels_previews_unfinished.csv": (50, [2, 6, 3]),
    "dummy_enhancement.csv": (40, [2, 2, 6, 6]),
    "ego_network.csv": (5, [5, 2, 2, 2, 2, 2]),  # forms, which export as matrices do
    "excel_numeric.xlsx": (10, [7, 26]),
    "intuition.csv": (40, [20, 19, 7, 10]),
    "minimalism.csv": (40, [12]),
    "one_header_row_minus99.csv": (40, []),
    "single_answer_matrix_legacy2.csv": (5, [3] * 5),
    "single_answer_matrix_legacy3.csv": (5, [3] * 5),
    "spss_native.sav": (3, [11, 3, 18]),
    "utf16_tab_separated.txt": (31, [6, 3]),
}


@pytest.mark.parametrize("name", REAL)
def test_real_exports(shared, name, capsys):
    assert main(["inspect", str(shared / "qualtrics/exports" / name), "--json"]) == 0
    found = json.loads(capsys.readouterr().out)
    assert (found["responses"], [len(m["rows"]) for m in found["matrices"]]) == REAL[name]
    survey = shared / "qualtrics/qsf" / (re.sub(r"(_legacy3)?\..*", "", name) + ".qsf")
    for matrix in found["matrices"] if survey.exists() else []:
        question = questions_of(json.loads(survey.read_text()))[matrix["id"].partition("#")[0]]
        rows = [plain(question["Choices"][str(i)]["Display"]) for i in question["ChoiceOrder"]]
        assert [row.split() for row in matrix["rows"]] == [row.split() for row in rows]


def test_the_vendors_file_gives_the_same_answers_and_effects(tess, tess_analysis):
    study = yaml.safe_load((tess / "study.yaml").read_text())
    study["analysis"]["covariates"] = ["age", "ideology", "party_id"]
    pairs = [(study, tess / "responses.csv"), (EXAMPLES / "tess-vendor.yaml", tess / "vendor.sav")]
    clean, vendor = (wwys.read_responses(*pair) for pair in pairs)
    assert_array_equal(vendor.answers, clean.answers)
    assert list(vendor.ids) == list(clean.ids) and vendor.exclusions.n.sum() == 300
    first, second = (wwys.analyze(*p, calibration=tess_analysis.calibration) for p in pairs)
    pd.testing.assert_frame_equal(first.effects, second.effects)


STUDY = full_study()


@pytest.fixture(scope="module")
def exports():
    return {numeric: wwys.simulate(STUDY, 300, numeric=numeric).export for numeric in (False, True)}


def typed(rows):
    """As a spreadsheet or statistics package holds them: numbers as numbers."""
    return rows.astype(object).map(lambda v: float(v) if re.fullmatch(r"[\d.]+", v) else v or None)


def save_labelled(export, path):
    rows = typed(export[2:]).infer_objects().rename(columns=lambda name: re.sub(r"\W", "_", name))
    rows = rows.fillna({name: "" for name in rows if rows[name].dtype != float})
    write = pyreadstat.write_sav if path.suffix == ".sav" else pyreadstat.write_dta
    write(rows, str(path), column_labels=[label[:70] for label in export.iloc[0]])


def save_zip(export, path):
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("My survey.csv", export.to_csv(index=False))
        archive.writestr("__MACOSX/._My survey.csv", "x")


def save_legacy(export, path, rows):
    old = export.rename(
        columns=lambda name: re.sub("^say_", "wwys_say_", name) if rows == 3 else name
    )
    old.iloc[1] = old.iloc[1].str.replace('"', "'").str.replace(r"(\d)_(\d)", r"\1-\2", regex=True)
    if rows == 2:
        first = ["ResponseId", "Status", "StartDate", "EndDate", "Finished"]
        old = old.drop(index=1)[first + [name for name in old if name not in first]]
        old.iloc[0, :5], old.columns = first, [f"V{i}" for i in range(1, 6)] + list(old)[5:]
    old.to_csv(path, index=False, encoding="utf-8-sig")


def save_from_excel(export, path):
    saved = export.replace({"True": "TRUE", "False": "FALSE"}).assign(**{"": "", "added": "added"})
    saved.loc[2:, "StartDate"] = pd.to_datetime(saved.StartDate[2:]).dt.strftime("%d.%m.%Y %H:%M")
    path.write_text("My export\n\n" + saved.to_csv(index=False, sep=";") + ";;;\n", "cp1252")


SAVINGS = {
    "a.tsv": lambda e, path: e.to_csv(path, sep="\t", index=False, encoding="utf-16"),
    "a.xlsx": lambda e, path: typed(e.drop(index=1)).to_excel(path, index=False),
    "titled.XLSX": lambda e, path: e.to_excel(
        path, index=False, startrow=3, startcol=1, engine="openpyxl"
    ),
    "a.sav": save_labelled,
    "a.dta": save_labelled,
    "a.parquet": lambda e, path: e.to_parquet(path),
    "typed.parquet": lambda e, path: typed(e[2:]).infer_objects().to_parquet(path),
    "a.zip": save_zip,
    "legacy3.csv": lambda e, path: save_legacy(e, path, 3),
    "legacy2.csv": lambda e, path: save_legacy(e, path, 2),
    "one header.csv": lambda e, path: e[2:].to_csv(path, index=False),
    "no labels.csv": lambda e, path: e[1:].to_csv(path, index=False),
    "excel.csv": save_from_excel,
    "minus 99.csv": lambda e, path: e.assign(
        say_patriot=e.say_patriot.mask((e.show_patriot == "1") & (e.say_patriot == ""), "-99")
    ).to_csv(path, index=False),
}


@pytest.mark.parametrize("numeric", [False, True])
@pytest.mark.parametrize("name", SAVINGS)
def test_an_export_reads_alike_however_it_is_saved(exports, tmp_path, name, numeric):
    SAVINGS[name](exports[numeric].copy(), tmp_path / name)
    found, clean = (wwys.read_responses(STUDY, d) for d in (tmp_path / name, exports[False]))
    pd.testing.assert_frame_equal(found.to_frame(), clean.to_frame())
    pd.testing.assert_frame_equal(found.exclusions, clean.exclusions)
    pd.testing.assert_frame_equal(found.flags, clean.flags, check_like=True)
    assert wwys.inspect(tmp_path / name).responses == 300


@pytest.mark.parametrize("name", ["a.xlsx", "a.sav", "a.parquet", "a.zip"])
def test_a_file_cut_short_is_refused(exports, tmp_path, name):
    SAVINGS[name](exports[False], path := tmp_path / name)
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    with pytest.raises(wwys.InputError, match="could not be read"):
        wwys.read_responses(STUDY, path)


def test_two_tables_in_one_file_are_refused(exports, tmp_path):
    with (
        pd.ExcelWriter(tmp_path / "a.xlsx") as book,
        zipfile.ZipFile(tmp_path / "a.zip", "w") as archive,
    ):
        for name in ("wave 1", "wave 2"):
            exports[False][:9].to_excel(book, sheet_name=name, index=False)
            archive.writestr(f"{name}.csv", "a,b\n1,2")
    for name in ("a.xlsx", "a.zip"):
        with pytest.raises(wwys.InputError, match="wave 2"):
            wwys.inspect(tmp_path / name)


def test_numbers_are_refused_once_the_scale_has_changed(exports):
    content = STUDY.model_dump() | {"scale": SCALE[::-1]}
    with pytest.raises(wwys.InputError, match="bare number"):
        wwys.read_responses(content, exports[True])


def by_hand(frame, arms=None, prompt="Would you say\nthese - or not?"):
    """An export of a survey made in the editor, with the faults that such surveys have."""
    phrases = list(frame.columns[2:])
    columns = [
        ("ResponseId", "Response ID", "_recordId", "R_" + frame.respondent.astype(str)),
        ("Status", "Response Type", "status", "IP Address"),
        *(("Q1_1", f"Do you know it? - {p}", f"QID4_{j}", "Yes") for j, p in enumerate(phrases)),
    ]
    for qid, (arm, wording) in enumerate((arms or {None: ""}).items(), start=7):
        for j, phrase in reversed(list(enumerate(phrases))):
            # The tag is shared, one row has a tag of its own, and no suffix is its row's id.
            name = "left 2" if j == 2 else f"Q1_{len(phrases) - j}"
            answers = frame[phrase].where(frame.context == arm) if arm else frame[phrase]
            columns.append((name, f"{prompt} {wording} - {phrase}", f"QID{qid}_{99 + j}", answers))
    columns += [] if arms else [("condition", "condition", "condition", frame.context)]
    head = [[name, label, json.dumps({"ImportId": known})] for name, label, known, _ in columns]
    cells = pd.DataFrame({i: column[3] for i, column in enumerate(columns)}).fillna("")
    return [*map(list, zip(*head, strict=True)), *cells.to_numpy().tolist()]


@pytest.fixture
def save(tmp_path):
    def save(rows):
        with (tmp_path / "export.csv").open("w", newline="", encoding="utf-8") as file:
            csv.writer(file).writerows(rows)
        return tmp_path / "export.csv"

    return save


ARMS = {"friend": "with a friend", "stranger": "with a stranger"}
ONE_MATRIX = {"context": "condition"}


@pytest.mark.parametrize("header_rows", [2, 3])
@pytest.mark.parametrize("arms", [None, ARMS])
def test_phrases_are_found_by_their_row_labels(frame, save, study, arms, header_rows):
    frame.loc[:350, "left 8"] = None  # a column must not be typed from its first, blank rows
    rows = by_hand(frame, arms)
    del rows[header_rows:3]
    found = wwys.read_responses(make_study(data={} if arms else ONE_MATRIX), save(rows))
    clean = wwys.read_responses(study, frame)
    assert_array_equal(found.answers, clean.answers)
    assert_array_equal(found.context, clean.context)


def test_na_is_an_answer_and_minus_99_is_not(frame, save):
    frame.loc[0, "right 1"] = "-99"
    scale = ["None", "NA", SCALE[2]]
    file = save(by_hand(frame.replace(dict(zip(SCALE, scale, strict=True)))))
    found = wwys.read_responses(make_study(scale=scale, data=ONE_MATRIX), file)
    assert list(found.answers[:, 0]) == [-1, *frame["right 1"][1:].map(SCALE.index)]


def test_answer_ids_are_not_scale_positions(frame, save, study):
    ids = dict(zip(SCALE, (3, 1, 2), strict=True))
    file = save(by_hand(frame.replace(ids)))
    with pytest.raises(wwys.InputError, match="may be an answer's id"):
        wwys.read_responses(make_study(data=ONE_MATRIX | {"matrices": "QID7"}), file)
    coded = make_study(data=ONE_MATRIX | {"codes": {code: label for label, code in ids.items()}})
    assert_array_equal(
        wwys.read_responses(coded, file).answers, wwys.read_responses(study, frame).answers
    )


def test_two_answers_to_a_phrase_need_a_choice_of_matrix(frame, save):
    rows = [[SCALE[0] if cell == "Yes" else cell for cell in row] for row in by_hand(frame)]
    with pytest.raises(wwys.InputError, match=r"data\.matrices"):
        wwys.read_responses(make_study(data=ONE_MATRIX), save(rows))
    assert (
        len(wwys.read_responses(make_study(data=ONE_MATRIX | {"matrices": ["QID7"]}), save(rows)))
        == 400
    )


@pytest.mark.parametrize("arms", [None, ARMS])
def test_a_draft_from_an_export_reads_that_export(frame, save, study, tmp_path, arms):
    file = save(by_hand(frame.rename(columns={"right 1": "America first"}), arms))
    drafted = wwys.load_study(wwys.init(tmp_path / "new", from_export=file).path)
    assert list(drafted.scale) == SCALE and drafted.phrases.right_anchor == "America first"
    found, clean = wwys.read_responses(drafted, file), wwys.read_responses(study, frame)
    assert_array_equal(found.answers[:, ::-1], clean.answers)
    assert_array_equal(found.context == drafted.control, clean.context == "friend")


def test_a_draft_leaves_numbers_and_the_anchor_to_the_researcher(frame, save, tmp_path):
    draft = wwys.init(
        tmp_path / "new",
        from_export=save(by_hand(frame.replace(dict(zip(SCALE, (3, 1, 2), strict=True))))),
    )
    assert "CHECK: Fill in phrases.right_anchor" in draft.path.read_text()
    with pytest.raises(wwys.InputError, match="scale is missing"):
        wwys.load_study(draft.path)


def test_long_files(frame):
    study = make_study(analysis={"covariates": "age"})
    frame["age"] = np.arange(400)
    long = frame.melt(["respondent", "context", "age"], var_name="Phrase", value_name="Answer")
    pd.testing.assert_frame_equal(
        *(wwys.read_responses(study, d).to_frame() for d in (long, frame))
    )
    for column, value, message in [
        ("Phrase", "left 2", "row 401.*answered it before"),
        ("Phrase", "rihgt 1", 'row 1.*Did you mean "right 1"'),
        ("age", 7, "row 401.*differs from the same respondent's row 1"),
        ("Answer", "Perhaps", "row 1.*not an answer"),
    ]:
        spoilt = long.copy()
        spoilt.loc[1, column] = value
        with pytest.raises(wwys.InputError, match=message):
            wwys.read_responses(study, spoilt)


def test_value_labels_outrank_numbers(frame, study, tmp_path):
    codes = dict(zip(SCALE, (3, 2, 1), strict=True))
    coded = frame.replace(codes).rename(columns=lambda name: name.replace(" ", "_")).infer_objects()
    labels = {name: {code: label for label, code in codes.items()} for name in coded.columns[2:]}
    pyreadstat.write_sav(coded, str(file := tmp_path / "a.sav"), variable_value_labels=labels)
    assert_array_equal(*(wwys.read_responses(study, data).answers for data in (file, frame)))
    with pytest.raises(wwys.InputError, match="labels 1 as"):
        wwys.read_responses(study_content(data={"codes": {1: SCALE[0]}}), file)


def test_one_arms_matrix_is_never_dropped_in_silence(frame, save, study):
    rows = by_hand(frame, ARMS)
    coded = [
        [*row[:-8], *(cell if i < 3 else cell and "7" for cell in row[-8:])]
        for i, row in enumerate(rows)
    ]
    with pytest.raises(wwys.InputError, match="bare number"):
        wwys.read_responses(study, save(coded))
    rows[1][-1] += "s"
    with pytest.raises(wwys.InputError, match='QID8 has no row "right 1"'):
        wwys.read_responses(study, save(rows))
