"""The QSF file as a whole: putting one together, and finding things in one."""

import json
import uuid
from collections.abc import Iterator
from itertools import count
from typing import Any

from wwys.base.markup import escape
from wwys.study import Study, naming
from wwys.survey.blocks import Blocks
from wwys.survey.flow import make_flow
from wwys.survey.payloads import Json, caption

#: Qualtrics records an unfinished response this long after its last activity, and no sooner.
EXPIRY_HOURS = 4

_NEVER = "0000-00-00 00:00:00"
_MADE = "2025-01-01 00:00:00"  # fixed, so that one study file always gives one survey file
_SCORING: Json = {
    "ScoringCategories": [],
    "ScoringCategoryGroups": [],
    "ScoringSummaryCategory": None,
    "ScoringSummaryAfterQuestions": 0,
    "ScoringSummaryAfterSurvey": 0,
    "DefaultScoringCategory": None,
    "AutoScoringCategory": None,
}
_OPTIONS: Json = {
    "BackButton": "false",  # going back could change an answer that assignment rests on
    "SaveAndContinue": "true",
    "SurveyProtection": "PublicSurvey",
    "BallotBoxStuffingPrevention": "false",
    "NoIndex": "Yes",
    "SecureResponseFiles": "true",
    "SurveyExpiration": "None",
    "SurveyTermination": "DefaultMessage",
    "Header": "",
    "Footer": "",
    "ProgressBarDisplay": "None",
    "PartialData": f"+{EXPIRY_HOURS} hour",
    "PartialDataCloseAfter": "LastActivity",
    "ValidationMessage": "",
    "PreviousButton": "",
    "SurveyMetaDescription": "",
    "SkinLibrary": "qualtrics",
    "SkinType": "templated",
    "Skin": {"brandingId": None, "templateId": "*base", "overrides": None},
    "NewScoring": 1,
    "AnonymizeResponse": "Yes",  # no IP addresses or coordinates are collected
}


def make_qsf(study: Study) -> Json:
    blocks = Blocks(study)
    numbers = count(1)
    root = _numbered({"Type": "Root", "Flow": make_flow(study, blocks)}, numbers)
    root["Properties"] = {"Count": next(numbers) - 1}
    key = naming.digest(study.title, *study.phrases.all, length=32)
    survey, responses, owner = f"SV_{key[:15]}", f"RS_{key[15:30]}", "UR_" + "0" * 15
    trash = {"Type": "Trash", "Description": "Trash / Unused Questions", "ID": f"BL_{key[5:20]}"}
    # The page's title is not the study's, which could give the hypothesis away.
    text = study.survey.strings
    options = _OPTIONS | {"NextButton": escape(text["next"]), "SurveyTitle": caption(text["title"])}
    link = {"PreviewType": "Brand", "PreviewID": str(uuid.UUID(key, version=4))}

    def element(kind: str, name: str, payload: Any, second: Any = None, third: Any = None) -> Json:
        return {
            "SurveyID": survey,
            "Element": kind,
            "PrimaryAttribute": name,
            "SecondaryAttribute": second,
            "TertiaryAttribute": third,
            "Payload": payload,
        }

    return {
        "SurveyEntry": {
            "SurveyID": survey,
            "SurveyName": caption(study.title) or "What Would You Say?",
            "SurveyDescription": None,
            "SurveyOwnerID": owner,
            "SurveyBrandID": "qualtrics",
            "DivisionID": None,
            "SurveyLanguage": study.survey.language,
            "SurveyActiveResponseSet": responses,
            "SurveyStatus": "Inactive",
            "SurveyStartDate": _NEVER,
            "SurveyExpirationDate": _NEVER,
            "SurveyCreationDate": _MADE,
            "CreatorID": owner,
            "LastModified": _MADE,
            "LastAccessed": _NEVER,
            "LastActivated": _NEVER,
            "Deleted": None,
        },
        "SurveyElements": [
            element("BL", "Survey Blocks", [*blocks.blocks, trash]),
            element("FL", "Survey Flow", root),
            element("PL", "Preview Link", link),
            element(
                "PROJ", "CORE", {"ProjectCategory": "CORE", "SchemaVersion": "1.1.0"}, None, "1.1.0"
            ),
            element("QC", "Survey Question Count", None, str(len(blocks.questions))),
            element("RS", responses, None, "Default Response Set"),
            element("SCO", "Scoring", _SCORING),
            element("SO", "Survey Options", options),
            *(
                element("SQ", question["QuestionID"], question, question["QuestionDescription"])
                for question in blocks.questions.values()
            ),
            element(
                "STAT", "Survey Statistics", {"MobileCompatible": True, "ID": "Survey Statistics"}
            ),
        ],
    }


def _numbered(node: Json, numbers: Iterator[int]) -> Json:
    """A copy of a flow with an id on each node."""
    copy = {"Type": node["Type"], "FlowID": f"FL_{next(numbers)}"} | node
    if "Flow" in node:
        copy["Flow"] = [_numbered(child, numbers) for child in node["Flow"]]
    return copy


def dumps(qsf: Json) -> str:
    """As Qualtrics writes it: one line of ASCII."""
    return json.dumps(qsf, separators=(",", ":")).replace("/", "\\/")


def payloads_of(qsf: Json, kind: str) -> list[Any]:
    return [element["Payload"] for element in qsf["SurveyElements"] if element["Element"] == kind]


def questions_of(qsf: Json) -> dict[str, Json]:
    return {question["QuestionID"]: question for question in payloads_of(qsf, "SQ")}


def blocks_of(qsf: Json) -> dict[str, Json]:
    return {block["ID"]: block for block in payloads_of(qsf, "BL")[0] if block["Type"] != "Trash"}


def fields_of(qsf: Json) -> dict[str, list[str]]:
    """Each embedded field, in the flow's order, with the values that it can be given."""
    fields: dict[str, list[str]] = {}
    waiting = payloads_of(qsf, "FL")
    while waiting:
        node = waiting.pop()
        waiting += reversed(node.get("Flow", []))
        for field in node.get("EmbeddedData", []):
            values = fields.setdefault(field["Field"], [])
            values += [field["Value"]] if field.get("Value", None) not in (None, *values) else []
    return fields
