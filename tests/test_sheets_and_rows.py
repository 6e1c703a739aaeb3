"""Which column and sheet are taken, and that every row is accounted for."""

import zipfile

import numpy as np
import pandas as pd
import psutil
import pyarrow as pa
import pyreadstat
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pyarrow import parquet

import wwys
from tests.studies import make_study, write_study
from wwys.tables import delimited, open_table, opening


@pytest.mark.parametrize(
    ("wanted", "there"),
    [("Q1_1", "Q11"), ("Q11", "Q1_1"), ("Q1 1", "Q11"), ("Q1.1", "Q1_1"), ("pid_7", "pid7")],
)
def test_a_near_miss_is_suggested_and_not_taken(frame, wanted, there):
    with pytest.raises(wwys.InputError, match=f'no column "{wanted}".*Did you mean "{there}"'):
        wwys.read_responses(make_study(analysis={"covariates": wanted}), frame.assign(**{there: 1}))


@pytest.mark.parametrize("there", ["PARTY ID", "party.id", "party_id", " party  id"])
def test_a_name_is_found_as_r_and_stata_respell_it(frame, there):
    study = make_study(analysis={"covariates": "party id"})
    assert wwys.read_responses(study, frame.assign(**{there: 3})).variables["party id"][0] == 3


@pytest.fixture
def workbook(tmp_path):
    def workbook(hidden=(), **sheets):
        with pd.ExcelWriter(tmp_path / "a.xlsx") as book:
            for name, rows in sheets.items():
                rows.to_excel(book, sheet_name=name, index=False)
                book.sheets[name].sheet_state = "hidden" if name in hidden else "visible"
        return tmp_path / "a.xlsx"

    return workbook


def test_a_hidden_sheet_is_not_read(frame, study, workbook):
    file = workbook(["raw"], clean=frame[:80], raw=frame[:100].assign(comment="x"))
    found = wwys.read_responses(study, file)
    assert len(found) == wwys.inspect(file).responses == 80
    assert found.notes == ('a.xlsx: the sheet "clean" was read.',)


def test_the_sheet_with_the_studys_columns_is_taken(frame, study, workbook):
    log = pd.DataFrame({"time": range(3000), "event": "click"})
    means = frame[:200].drop(columns=["context", "respondent"])
    assert len(wwys.read_responses(study, workbook(log=log, data=frame[:30], means=means))) == 30


def test_two_such_sheets_need_the_users_word(frame, study, workbook):
    file = workbook(raw=frame[:50].assign(comment="x"), clean=frame[:30])
    with pytest.raises(wwys.InputError, match=r'"raw", "clean".*data\.sheet'):
        wwys.read_responses(study, file)
    assert len(wwys.read_responses(make_study(data={"sheet": "Clean"}), file)) == 30
    assert wwys.inspect(file, sheet="clean").responses == 30
    with pytest.raises(wwys.InputError, match='no sheet "tidy"'):
        wwys.inspect(file, sheet="tidy")


def test_a_sheet_for_a_file_without_sheets_is_refused(frame):
    with pytest.raises(wwys.InputError, match="no file is a workbook"):
        wwys.inspect(frame, sheet="clean")


def test_a_row_with_only_unused_cells_is_counted(frame, study, tmp_path):
    people = frame[:30].drop(columns=["respondent", "context"]).assign(age=40)
    people.loc[:4, list(study.phrases.all)] = None
    (tmp_path / "a.csv").write_text(people.to_csv(index=False) + ",,,,,,,,\n\n")
    found = wwys.read_responses(study, tmp_path / "a.csv", for_effects=False)
    assert len(found) == 25
    assert found.exclusions.values.tolist() == [["answered no phrase", "", 5]]


@pytest.mark.parametrize("wide_rows", [slice(2, 3), slice(2, None)], ids=["one", "most"])
@pytest.mark.parametrize("spare", [8, 40])
def test_a_wide_row_never_becomes_the_header(frame, tmp_path, wide_rows, spare):
    lines = frame[:20].to_csv(index=False).splitlines()
    lines[wide_rows] = [line + ",x" * spare for line in lines[wide_rows]]
    (tmp_path / "a.csv").write_text("\n".join(lines))
    with pytest.raises(wwys.InputError, match=f"row 3 has {10 + spare} cells under a header of 10"):
        wwys.inspect(tmp_path / "a.csv")


def test_a_long_cell(tmp_path):
    posts = pd.DataFrame({"author": ["a", "b"], "text": ["so, " * 200_000, "short"]})
    posts.to_csv(tmp_path / "a.csv", index=False)
    with open_table(tmp_path / "a.csv") as table:
        assert list(table.load([1])[1]) == list(posts.text)


def test_stray_quotation_marks_do_not_swallow_posts(tmp_path):
    lines = ["author\ttext", "a\tfirst", 'b\t"an opening', "c\tthird", 'd\ta closing"', "e\tlast"]
    (tmp_path / "a.tsv").write_text("\n".join(lines))
    with pytest.raises(wwys.InputError, match="row 3 has a quotation mark"):
        wwys.inspect(tmp_path / "a.tsv")


@pytest.mark.parametrize("separator", ",\t")
@pytest.mark.parametrize("closed_in", [6, 30])
def test_nor_do_they_swallow_rows_in_an_unused_column(frame, study, tmp_path, separator, closed_in):
    people = frame[:40].copy()
    people.insert(2, "comment", "none")
    lines = people.to_csv(index=False, sep=separator).splitlines()
    lines[5] = lines[5].replace("none", '"so they say')
    lines[closed_in] = lines[closed_in].replace("none", '6" tall')
    (tmp_path / "a.csv").write_text("\n".join(lines))
    with pytest.raises(wwys.InputError, match="row 6 has a quotation mark"):
        wwys.read_responses(study, tmp_path / "a.csv")


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("after", [["3,a,z"], ['3,a,6" tall', "4,b,z"]])
def test_nor_does_one_swallow_a_single_row(tmp_path, line_end, after):
    lines = ["id,group,note", "1,a,x", '2,b,"y', *after, ""]
    (tmp_path / "a.csv").write_text(line_end.join(lines), newline="")
    with pytest.raises(wwys.InputError, match="row 3 has a quotation mark"):
        wwys.inspect(tmp_path / "a.csv")


def test_a_comment_of_two_lines_with_commas_is_only_a_comment(frame, study, tmp_path):
    frame[:9].assign(comment="I like\n" + "this, " * 10).to_csv(tmp_path / "a.csv", index=False)
    assert len(wwys.read_responses(study, tmp_path / "a.csv")) == 9


def test_a_first_row_with_gaps_is_no_second_header(frame, study, tmp_path):
    people = frame[:30].assign(a="x", b="y")
    people.insert(0, "note", ["", *["seen"] * 29])
    people.rename(columns={"a": "", "b": ""}).to_csv(tmp_path / "a.csv", index=False)
    assert len(wwys.read_responses(study, tmp_path / "a.csv")) == 30


@pytest.mark.parametrize("status", [[1, 2, 3, 4], ["Complete", "Partial"] * 2])
def test_another_tools_status_drops_nobody(frame, study, status):
    people = frame[:4].assign(start_date="2025-01-01", end_date="2025-01-02", status=status)
    assert len(wwys.read_responses(study, people)) == 4


def test_add_takes_only_the_rows_that_are_marked(tmp_path):
    study = write_study(tmp_path / "study.yaml")
    (file := tmp_path / "a.csv").write_text("phrase,keep\na b,NA\n'@c,x\nd e,FALSCH\nf g,-\n")
    assert wwys.add_phrases(study, from_file=file) == ["@c"]
    file.write_text("phrase,keep\na b,maybe\n")
    with pytest.raises(wwys.InputError, match='"maybe" is unclear'):
        wwys.add_phrases(study, from_file=file)


@given(st.lists(st.integers(1, 6), min_size=1, max_size=60))
def test_short_and_padded_rows_keep_their_place(tmp_path_factory, widths):
    rows = [[str(i), "b", "c", "d", "", ""][:width] for i, width in enumerate([4] * 40 + widths)]
    file = tmp_path_factory.getbasetemp() / "uneven.csv"
    file.write_text("w,x,y,z\n" + "\n".join(map(",".join, rows)))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(delimited, "CORPUS_BLOCK", 64)
        with open_table(file, corpus=True) as table:
            found = table.load([0, 2])
    assert list(found.index) == list(range(2, len(rows) + 2))
    assert found.to_numpy().tolist() == [[row[0], [*row, "", ""][2]] for row in rows]


def test_a_zipped_parquet_file_is_closed_before_it_is_deleted(frame, tmp_path):
    """Windows cannot delete an open file."""
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.writestr("a.parquet", frame.to_parquet())
    with open_table(tmp_path / "a.zip") as table:
        assert table.top() and len(table.load([0])) == 400
        assert not [file for file in psutil.Process().open_files() if "a.parquet" in file.path]


def many_rows(path):
    parquet.write_table(pa.table({"a": np.zeros(300_000), "b": np.zeros(300_000)}), path)


def one_long_text(path):
    cells = pa.DictionaryArray.from_arrays(np.zeros(2000, np.int32), ["x" * 5000])
    parquet.write_table(pa.table({"a": cells, "b": cells}), path, store_schema=False)


def compressed_spss(path):
    wide = pd.DataFrame({"a": ["x" * 250] * 20_000, "b": 1})
    pyreadstat.write_sav(wide, str(path), compress=True)


@pytest.mark.parametrize(
    ("name", "write"),
    [("a.parquet", many_rows), ("a.parquet", one_long_text), ("a.zsav", compressed_spss)],
)
def test_a_small_file_that_expands_too_far_is_refused(tmp_path, monkeypatch, name, write):
    monkeypatch.setattr(opening, "MAX_BYTES", 2**22)
    write(tmp_path / name)
    assert (tmp_path / name).stat().st_size < 2**18
    with pytest.raises(wwys.InputError, match="expands to over 4 MB"):
        wwys.inspect(tmp_path / name)


@pytest.mark.parametrize("separator", [",", "\t", ", "])
@pytest.mark.parametrize("closed_later", [False, True])
def test_uneven_rows_do_not_hide_a_stray_quote(frame, study, tmp_path, separator, closed_later):
    lines = frame[:40].assign(comment="none").to_csv(index=False, sep="|").splitlines()
    lines[10] = lines[10].replace("|none", separator.rstrip(" ") + '"hello')
    lines[20] = lines[20].removesuffix("|none")
    if closed_later:
        lines[30] = lines[30].replace("none", '6" tall')
    (tmp_path / "a.csv").write_text("\n".join(lines).replace("|", separator))
    with pytest.raises(wwys.InputError, match="row 11 has a quotation mark"):
        wwys.read_responses(study, tmp_path / "a.csv")


@pytest.mark.parametrize("text", ["We raised $10,000 today.\nThank you", "Austin, TX\n" * 12])
@pytest.mark.parametrize("name", ["a.csv", "a.csv.gz"])
def test_a_rightly_quoted_last_cell_may_look_like_rows(tmp_path, text, name):
    pd.DataFrame({"author": ["a", "b"], "text": ["a", text]}).to_csv(tmp_path / name, index=False)
    with open_table(tmp_path / name) as table:
        assert list(table.load([1])[1].str.strip()) == ["a", text.strip()]


def test_a_space_after_a_quoted_cell_swallows_nothing(tmp_path):
    (tmp_path / "a.csv").write_text('id,note\n1,"a, b\nc"\n2,"x" \n3,y\n')
    with open_table(tmp_path / "a.csv") as table:
        assert list(table.load([0])[0]) == ["1", "2", "3"]
