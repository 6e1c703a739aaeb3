"""Questions and logic as a QSF file holds them. Text comes in as HTML, and labels as plain text."""

from collections.abc import Mapping, Sequence
from typing import Any

from wwys.base.markup import escape, plain

Json = dict[str, Any]

SHUFFLED = "{~Randomized~}"


def _question(qid: str, tag: str, text: str, kind: str, selector: str, **more: Any) -> Json:
    return {
        "QuestionText": text,
        "DefaultChoices": False,
        "DataExportTag": tag,
        "QuestionID": qid,
        "QuestionType": kind,
        "Selector": selector,
        "DataVisibility": {"Private": False, "Hidden": False},
        "Configuration": {"QuestionDescriptionOption": "UseText"} | more.pop("Configuration", {}),
        "QuestionDescription": caption(plain(text)) or tag,
        "GradingData": [],
        "Language": [],
        "NextChoiceId": len(more.get("Choices", ())) + 1,
        "NextAnswerId": len(more.get("Answers", ())) + 1,
    } | more


def caption(text: str) -> str:
    """A short name for lists and titles, free of anything that could be markup."""
    return " ".join(text.translate(str.maketrans("", "", "<>${}[]&")).split())[:100]


def _validation(force: str, **more: Any) -> Json:
    """``force`` is ``ON``, ``OFF`` or ``RequestResponse``, which asks once and lets people skip."""
    kind = "ON" if force == "OFF" else force
    return {"Settings": {"ForceResponse": force, "ForceResponseType": kind, "Type": "None"} | more}


def _options(noun: str, labels: Sequence[str]) -> Json:
    options = {str(i): {"Display": escape(label)} for i, label in enumerate(labels, start=1)}
    return {f"{noun}s": options, f"{noun}Order": list(options)}


def _numbered(values: Sequence[object]) -> dict[str, str]:
    return {str(i): str(value) for i, value in enumerate(values, start=1)}


def description(qid: str, tag: str, text: str) -> Json:
    return _question(
        qid, tag, text, "DB", "TB", ChoiceOrder=[], Validation={"Settings": {"Type": "None"}}
    )


def timing(qid: str, tag: str) -> Json:
    clocks = _options("Choice", ["First Click", "Last Click", "Page Submit", "Click Count"])
    limits = {"MinSeconds": "0", "MaxSeconds": "0"}
    return _question(
        qid, tag, "Timing", "Timing", "PageTimer", Choices=clocks["Choices"], Configuration=limits
    )


def choice(qid: str, tag: str, text: str, recodes: Mapping[str, int], force: str) -> Json:
    return _question(
        qid,
        tag,
        text,
        "MC",
        "SAVR",
        SubSelector="TX",
        **_options("Choice", list(recodes)),
        RecodeValues=_numbered(list(recodes.values())),
        Validation=_validation(force),
    )


def text_entry(
    qid: str, tag: str, text: str, force: str, number: tuple[int, int] | None = None
) -> Json:
    rule: Json = {}
    if number:
        limits = {"Min": str(number[0]), "Max": str(number[1]), "NumDecimals": ""}
        rule = {"Type": "ContentType", "ContentType": "ValidNumber", "ValidNumber": limits}
    return _question(
        qid,
        tag,
        text,
        "TE",
        "SL",
        SearchSource={"AllowFreeResponse": "false"},
        Validation=_validation(force, **rule),
    )


def matrix(
    qid: str, tag: str, text: str, rows: Mapping[str, str], recodes: Mapping[str, int]
) -> Json:
    """``rows`` maps each row's label to its export tag."""
    return _question(
        qid,
        tag,
        text,
        "Matrix",
        "Likert",
        SubSelector="SingleAnswer",
        Configuration={
            "TextPosition": "inline",
            "ChoiceColumnWidth": 25,
            "RepeatHeaders": "none",
            "WhiteSpace": "OFF",
            "MobileFirst": True,
        },
        **_options("Choice", list(rows)),
        **_options("Answer", list(recodes)),
        RecodeValues=_numbered(list(recodes.values())),
        ChoiceDataExportTags=_numbered(list(rows.values())),
        Validation=_validation("RequestResponse"),
    )


def shuffling(ids: Sequence[str], shuffled: Sequence[str]) -> Json:
    """Advanced randomization: ``shuffled`` trade places, and the rest of ``ids`` stay put."""
    moving = set(shuffled)
    return {
        "FixedOrder": [SHUFFLED if item in moving else item for item in ids],
        "RandomizeAll": list(shuffled),
        "RandomSubSet": [],
        "Undisplayed": [],
        "TotalRandSubset": 0,
    }


def is_set(field: str) -> Json:
    return {"LogicType": "EmbeddedField", "LeftOperand": field, "Operator": "NotEmpty"}


def answered(qid: str, locator: str, operator: str, **more: str) -> Json:
    """A test of the answer to a question, such as ``SelectableChoice/2`` being ``Selected``."""
    return {
        "LogicType": "Question",
        "QuestionID": qid,
        "QuestionIsInLoop": "no",
        "ChoiceLocator": f"q://{qid}/{locator}",
        "Operator": operator,
        "QuestionIDFromLocator": qid,
        "LeftOperand": f"q://{qid}/{locator}",
    } | more


def any_of(tests: Sequence[Json]) -> Json:
    group: Json = {}
    for i, test in enumerate(tests):
        caption = (
            f'<span class="ConjDesc">{"Or" if i else "If"}</span> '
            f'<span class="LeftOpDesc">{test["LeftOperand"].removeprefix("q://")}</span> '
            f'<span class="OpDesc">{test["Operator"]}</span> {test.get("RightOperand", "")}'
        )
        group[str(i)] = test | {"Type": "Expression", "Description": caption}
        group[str(i)] |= {"Conjuction": "Or"} if i else {}  # Qualtrics's spelling
    return {"0": group | {"Type": "If"}, "Type": "BooleanExpression"}


def shown_if(field: str) -> Json:
    return {"DisplayLogic": any_of([is_set(field)]) | {"inPage": False}}
