"""Text is read right or refused, whichever encoding it was saved in."""

import gzip

import pandas as pd
import pyreadstat
import pytest
import yaml

import wwys
from tests.studies import make_study, study_content
from wwys.tables import ReadOptions, open_table

WORDS = {
    "cp1250": ["żołnierze wyklęci", "Łódź", "mężczyzna"],
    "iso8859-2": ["pražská kavárna", "sluníčkář", "Plzeň"],
    "cp1251": ["пятая колонна", "Москва", "иноагент"],
    "cp1254": ["dış güçler", "kadın", "barış"],
    "gbk": ["绿色税", "开放边界", "公平分配"],
    "cp932": ["自己責任", "言わない", "東京"],
    "mac-roman": ["Überfremdung", "Lügenpresse", "Straße"],
}
WESTERN = [
    ["Süd"],
    ["Wouldn’t say", "I don’t know"],
    ["£20,000 – £29,999", "“woke”", "€50"],
    ["café libre", "naïve élite", "Überfremdung", "peña"],
    ["it’s fine—really"],
    ["Good survey—thanks", "Well…maybe not", "Democrat–leaning"],
    ["left–right", "«oui»", "§ 5"],
    ["São Paulo", "não diria"],
]


def text_of(words):
    return "id,word\n" + "".join(f'{i},"{word}"\n' for i, word in enumerate(words))


def words_in(path, **options):
    with open_table(path, ReadOptions(**options)) as table:
        return list(table.load([1])[1])


@pytest.mark.parametrize("encoding", WORDS)
def test_another_encoding_is_refused_until_it_is_named(tmp_path, encoding):
    (file := tmp_path / "a.csv").write_text(text_of(WORDS[encoding]), encoding)
    with pytest.raises(wwys.InputError, match=r"data\.encoding"):
        words_in(file)
    assert words_in(file, encoding=encoding) == WORDS[encoding]


def test_a_macs_one_accent_is_not_taken_for_a_capital(tmp_path):
    (file := tmp_path / "a.csv").write_text(text_of(["café", "thé", "Québec"]), "mac-roman")
    with pytest.raises(wwys.InputError, match="café"):
        words_in(file)


@pytest.mark.parametrize("words", WESTERN, ids=lambda words: words[0])
def test_windows_western_is_read_and_said(tmp_path, caplog, words):
    (file := tmp_path / "a.csv").write_text(text_of(words), "cp1252")
    assert words_in(file) == words
    assert "a.csv: its text was read as windows-1252" in caplog.text


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"])
@pytest.mark.parametrize("words", [["plain", "words"], WORDS["gbk"]], ids=["ascii", "chinese"])
def test_unicode_outranks_a_stated_encoding(tmp_path, encoding, words):
    (file := tmp_path / "a.csv").write_text(text_of(words), encoding)
    assert words_in(file) == words_in(file, encoding="cp1250") == words


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
@pytest.mark.parametrize("name", ["a.csv", "a.csv.gz"])
def test_the_first_accent_may_come_late(tmp_path, encoding, name):
    content = text_of(["x" * 1000] * 5000 + ["Süd"]).encode(encoding)
    (file := tmp_path / name).write_bytes(gzip.compress(content) if "gz" in name else content)
    assert words_in(file)[-1] == "Süd"


@pytest.mark.parametrize("stray", [b"it\x92s", b"caf\xe9 noir", b"\xff"])
@pytest.mark.parametrize("word", ["Flüchtlinge", "Москва"])
def test_a_stray_byte_is_named_by_its_line(tmp_path, stray, word):
    (file := tmp_path / "a.csv").write_bytes(text_of([word]).encode() + b"1," + stray + b"\n")
    with pytest.raises(wwys.InputError, match="line 3: the byte"):
        words_in(file)


def test_one_null_character_is_only_a_character(tmp_path):
    (file := tmp_path / "a.csv").write_text(text_of(["Süd", "a\0b", "Nord"]), "utf-8")
    assert words_in(file) == ["Süd", "a\0b", "Nord"]


def test_a_workbook_named_as_text_is_told_so(frame, tmp_path):
    frame.to_excel(tmp_path / "a.xlsx")
    with pytest.raises(wwys.InputError, match="Give it its true ending"):
        words_in((tmp_path / "a.xlsx").rename(tmp_path / "a.csv"))


def test_the_study_file_names_the_encoding(frame, tmp_path):
    frame["town"] = (WORDS["cp1250"] * 200)[:400]
    frame.to_csv(file := tmp_path / "a.csv", index=False, encoding="cp1250")
    study = make_study(data={"encoding": "Windows-1250"}, analysis={"by": "town"})
    assert list(wwys.read_responses(study, file).variables.town) == list(frame.town)
    with pytest.raises(wwys.InputError, match=r"data\.encoding.*no encoding"):
        make_study(data={"encoding": "polish"})


@pytest.mark.parametrize("encoding", WORDS)
def test_add_never_saves_gibberish(tmp_path, encoding):
    content = study_content()
    content["phrases"]["fixed"] += WORDS[encoding]
    before = yaml.safe_dump(content, allow_unicode=True).encode(encoding)
    (file := tmp_path / "study.yaml").write_bytes(before)
    with pytest.raises(wwys.InputError, match="Save the study file as UTF-8"):
        wwys.add_phrases(file, ["new phrase"])
    assert file.read_bytes() == before


@pytest.mark.parametrize("used", [False, True])
def test_a_stray_byte_in_an_spss_label_matters_only_if_the_label_is_used(tmp_path, used):
    labels = {"word": {1: "Süd", 2: "it@s"}}
    people = pd.DataFrame({"id": [1, 2], "word": [1, 2 if used else 1]})
    pyreadstat.write_sav(people, str(file := tmp_path / "a.sav"), variable_value_labels=labels)
    file.write_bytes(file.read_bytes().replace(b"it@s", b"it\x92s"))
    if used:
        with pytest.raises(wwys.InputError, match=r'row 2, column "word".*has a byte'):
            words_in(file)
    else:
        with open_table(file) as table:
            assert len(table.load([1])) == 2 and table.value_labels[1]["1"] == "Süd"


@pytest.mark.parametrize("version", [114, 118])
def test_stata_text(tmp_path, version):
    file = tmp_path / "a.dta"
    pd.DataFrame({"word": WESTERN[3]}).to_stata(file, version=version)
    assert words_in(file) == WESTERN[3]
    if version == 114:  # Stata 13 and earlier keep the computer's own encoding
        polish = [word.encode("cp1250").decode("latin-1") for word in WORDS["cp1250"]]
        pd.DataFrame({"word": polish}).to_stata(file, version=version)
        with pytest.raises(wwys.InputError, match=r"data\.encoding"):
            words_in(file)
        assert words_in(file, encoding="cp1250") == WORDS["cp1250"]


@pytest.mark.parametrize("word", ["weiß", "compañero", "económico"])
def test_a_macs_one_letter_is_not_read_as_punctuation(tmp_path, word):
    (file := tmp_path / "a.csv").write_text(text_of([word]), "mac-roman")
    with pytest.raises(wwys.InputError, match=word):
        words_in(file)
