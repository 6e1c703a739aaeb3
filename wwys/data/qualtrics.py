"""Qualtrics's own columns: which they are, and what they say in any language."""

import re

import numpy as np
import pandas as pd

from wwys.base.text import letters, match_key, number, quoted
from wwys.data.no_answer import means_no_answer
from wwys.numerics.arrays import Bools, Floats
from wwys.tables import Table
from wwys.tables.table import is_blank
from wwys.tables.truth import truth_value

PREVIEW, TEST, SPAM = "preview", "test response", "spam"

#: By role, the letters of a column's name, label or ImportId, in any of the layouts.
_ABOUT = {
    "id": "responseid recordid antwortid idderéponse idderespuesta iddaresposta idrisposta",
    "start": "startdate startdatum datededébut fechadeinicio datadeinício datadiinizio begindatum",
    "end": "enddate enddatum datedefin fechadefinalización datadetérmino datadifine einddatum",
    "recorded": "recordeddate",
    "status": "status responsetype antworttyp typederéponse tipoderespuesta tipoderesposta "
    "tipodirisposta antwoordtype",
    "progress": "progress fortschritt progression progreso progresso voortgang",
    "duration": "durationinseconds duration dauerinsekunden duréeensecondes duraciónensegundos "
    "duraçãoemsegundos duratainsecondi duurinseconden",
    "finished": "finished abgeschlossen fertiggestellt terminé finalizado concluído voltooid",
    "channel": "distributionchannel verteilerkanal canaldedistribution canaldedistribución "
    "canaldedistribuição canaledidistribuzione distributiekanaal",
    "address": "ipaddress",
}
_ROLE = {name: role for role, names in _ABOUT.items() for name in names.split()}

# Status is a sum of codes. An export of choice text has words for it, in the account's language.
_PREVIEW_CODE, _TEST_CODE, _SPAM_CODE = 1, 2, 8
_STATUS_WORDS = {
    _PREVIEW_CODE: "preview|vorschau|aperçu|pr[ée]via|anteprima|visuali[sz]a|voorbeeld|podgląd|"
    "förhands|forhånds|esikatselu|náhled|önizleme|просмотр|プレビュー|预览|預覽|미리|معاينة|מקדימה",
    _TEST_CODE: "test|prueba|prova|essai|тест|テスト|测试|測試|테스트",
    _SPAM_CODE: "spam|no deseado|indésirable|pourriel|indesiderat|lixo|roskaposti|skräppost|"
    "søppelpost|спам|スパム|迷惑|垃圾|스팸",
    0: r"(?<![a-z])ip(?![a-z])|^normal$|^ex$|import|offline|hors ligne|sin conexión",
}


def role_of(text: str) -> str | None:
    """Which of Qualtrics's own columns a name or label stands for, if any."""
    return _ROLE.get(letters(text)) if len(text) < 40 else None


def about_columns(table: Table) -> dict[str, int]:
    """Where Qualtrics's own columns are, by role. Empty if the table is no Qualtrics export."""
    found: dict[str, int] = {}
    for i, name in enumerate(table.names):
        known = table.import_ids[i] if table.import_ids else ""
        # A question may be tagged "status", but its ImportId says that it is a question.
        if role := role_of(known or name):
            found.setdefault(role, i)
    telling = {"id", "start", "end", "channel"} & set(found)
    return found if table.import_ids or len(telling) >= 2 or (telling and len(found) >= 3) else {}


def layout_name(table: Table) -> str:
    about = about_columns(table)
    if not (table.import_ids or {"status", "channel", "finished", "progress"} & set(about)):
        return "a plain table"
    if any(re.fullmatch(r"responseId|QID\d+-\d+", known) for known in table.import_ids):
        return "a Qualtrics export (legacy, three header rows)"
    if table.import_ids:
        return "a Qualtrics export (current layout)"
    if "ResponseSet" in table.names:
        return "a Qualtrics export (legacy, two header rows)"
    return f"a Qualtrics export ({'without ImportIds' if table.labels else 'one header row'})"


def unreal_rows(table: Table, frame: pd.DataFrame) -> dict[str, Bools]:
    """Previews, test responses and spam."""
    about = about_columns(table)
    status = np.zeros(len(frame), dtype=int)
    if "channel" in about:
        channel = frame[about["channel"]]
        codes = {"preview": _PREVIEW_CODE, "test": _TEST_CODE}
        by_text = [codes.get(match_key(text), 0) for text in channel.cat.categories]
        status = np.array(by_text)[channel.cat.codes]
    if "status" in about:
        column = frame[about["status"]]
        said = _statuses(table, about, column)
        unknown = np.isnan(said) & (status == 0)
        if unknown.any():
            first = unknown.argmax()
            raise table.mistake(column.index[first], column.name, _odd_status(column.iloc[first]))
        status |= np.nan_to_num(said).astype(int)
    is_preview = status & _PREVIEW_CODE > 0
    is_test = (status & _TEST_CODE > 0) & ~is_preview
    is_spam = (status & _SPAM_CODE > 0) & ~is_preview & ~is_test
    return {PREVIEW: is_preview, TEST: is_test, SPAM: is_spam}


def unfinished_rows(table: Table, frame: pd.DataFrame) -> Bools | None:
    """Who left before the end, if the export says. Progress speaks for a word that is unknown."""
    about = about_columns(table)
    if "finished" not in about:
        return None
    column = frame[about["finished"]]
    # Rows that were pasted into an export have nothing here, and count as finished.
    texts = column.cat.categories
    by_text = [True if means_no_answer(text) else truth_value(text) for text in texts]
    finished = np.array(by_text, float)[column.cat.codes]
    if "progress" in about:
        progress = frame[about["progress"]]
        percent = np.array([*map(number, progress.cat.categories)], float)[progress.cat.codes]
        finished = np.where(np.isnan(finished) & ~np.isnan(percent), percent >= 100, finished)
    if np.isnan(finished).any():
        first = np.isnan(finished).argmax()
        problem = f"{quoted(column.iloc[first])} is neither true nor false. Write it as 1 or 0."
        raise table.mistake(column.index[first], column.name, problem)
    return finished == 0


def _statuses(table: Table, about: dict[str, int], column: pd.Series) -> Floats:
    """Each row's code, or NaN if it is unknown. Other tools' columns called status give zeros."""
    codes = np.array([*map(_status_code, column.cat.categories)], float)[column.cat.codes]
    if table.import_ids or {"channel", "finished"} & set(about):
        return codes
    has_normal_response = ((codes == 0) & ~is_blank(column)).any()
    has_only_its_words = not (column.str.fullmatch(r"\d+").any() or np.isnan(codes).any())
    is_like_qualtrics = "id" in about and (has_normal_response or has_only_its_words)
    return codes if is_like_qualtrics else np.zeros(len(codes))


def _status_code(text: str) -> float | None:
    if means_no_answer(text):
        return 0
    code = number(text, decimal_comma=True)
    if code is not None:
        return code if code in range(64) else None
    found = [code for code, words in _STATUS_WORDS.items() if re.search(words, text.lower())]
    return sum(found) if found and not _is_heading(text) else None


def _is_heading(text: str) -> bool:
    return role_of(text) == "status" or "importid" in text.lower()


def _odd_status(text: str) -> str:
    if _is_heading(text):
        return "this is a header row among the responses. Remove it."
    return (
        f"{quoted(text)} is not a response status that wwys knows, so previews cannot be told "
        "from respondents. Export numeric values, or write the status in English."
    )
