"""The survey flow: consent, screening, assignment, the draw of phrases, and the way out."""

from collections.abc import Sequence

from wwys.base.markup import escape
from wwys.study import Study, naming
from wwys.study.survey import Question
from wwys.survey import payloads
from wwys.survey.blocks import Blocks, pipe
from wwys.survey.payloads import Json


def make_flow(study: Study, blocks: Blocks) -> list[Json]:
    """The flow's nodes, still without their ids. Blocks are added as they are reached."""
    survey, phrases = study.survey, study.phrases
    first = _set({naming.SCALE: naming.scale_digest(study.scale)})
    if survey.panel.id:
        first["EmbeddedData"].append(_field(survey.panel.id) | {"Type": "Recipient"})
    flow = [first]
    if survey.consent:
        flow.append(_show(blocks.add("Consent", "consent.html")))
        declined = _chose(blocks.question(naming.CONSENT), [1], "NotSelected")
        flow.append(_leave(study, declined, naming.NO_CONSENT, survey.panel.no_consent))
    for number, run in enumerate(_until_screeners(survey.questions), start=1):
        flow.append(_show(blocks.add(f"Questions {number}", "questions.html", questions=run)))
        for question in run:
            asked = blocks.question(question.name)
            if question.screens:
                failed = _fails(question, asked)
                flow.append(_leave(study, failed, naming.SCREENED_OUT, survey.panel.screened_out))
    flow += _assignment(study, blocks)
    if 0 < phrases.drawn < len(phrases.pool):
        # Not even: Qualtrics evens out by showing the least-shown, which ties draws together.
        flags = [_set({naming.shown_tag(phrase): "1"}) for phrase in phrases.pool]
        flow.append(_randomizer(flags, phrases.drawn, even=False))
    flow.append(_show(blocks.add("What would you say", f"{survey.layout}.html")))
    for tag in ["wwys"] if survey.layout == "matrix" else map(naming.answer_tag, phrases.all):
        blocks.question(tag)
    if survey.after:
        flow.append(_show(blocks.add("Closing", "questions.html", questions=survey.after)))
    return [*flow, _end(study, survey.panel.complete)] if survey.panel.complete else flow


def _assignment(study: Study, blocks: Blocks) -> list[Json]:
    survey = study.survey
    # What each arm does once its name is recorded: ask for a name, and set the wording.
    rest: dict[str, list[Json]] = {}
    for number, (name, context) in enumerate(study.contexts.items(), start=1):
        rest[name], fills = [], {}
        if context.ask_name:
            block = blocks.add(f"Name for context {number}", "name.html", context=context)
            rest[name].append(_show(block))
            fills["name"] = pipe(blocks.question(f"wwys_name_{len(blocks.blocks)}"))
        rest[name].append(_set({naming.WORDING: str(blocks.piped(context.wording, **fills))}))

    def arm(name: str, fields: dict[str, str]) -> Json:
        record = _set({naming.CONTEXT: escape(name)} | fields)
        if len(rest[name]) == 1:
            return record | {"EmbeddedData": record["EmbeddedData"] + rest[name][0]["EmbeddedData"]}
        return {"Type": "Group", "Description": "Context", "Flow": [record, *rest[name]]}

    def within(strata: Sequence[str], cell: tuple[int, ...]) -> list[Json]:
        if not strata:
            fields = {naming.RANDOMIZED: "1"} if survey.eligible else {}
            fields |= {naming.STRATUM: "s" + "_".join(map(str, cell))} if cell else {}
            return [_randomizer([arm(name, fields) for name in study.contexts], 1, even=True)]
        asked = blocks.question(strata[0])
        return [
            _branch(_chose(asked, [i]), within(strata[1:], (*cell, i)))
            for i in range(1, len(asked["Choices"]) + 1)
        ]

    flow, turned_away = within(survey.strata, ()), []
    for name, allowed in survey.eligible.items():
        ids = dict(enumerate(survey.asked[name].choices, start=1))
        asked = blocks.question(name)
        flow = [_branch(_chose(asked, [i for i in ids if ids[i] in allowed]), flow)]
        turned_away += _chose(asked, [i for i in ids if ids[i] not in allowed])
    if turned_away:
        flow.append(_branch(turned_away, [arm(study.control, {naming.RANDOMIZED: "0"})]))
    return flow


def _until_screeners(questions: Sequence[Question]) -> list[list[Question]]:
    """Runs of questions, each ending with a page that screens. The flow acts between blocks."""
    runs: list[list[Question]] = []
    for question in questions:
        if not runs or (not question.same_page and any(q.screens for q in runs[-1])):
            runs.append([])
        runs[-1].append(question)
    return runs


def _fails(question: Question, asked: Json) -> list[Json]:
    if question.at_least is not None:
        test = ("ChoiceTextEntryValue", "LessThan")
        return [payloads.answered(asked["QuestionID"], *test, RightOperand=str(question.at_least))]
    choices = enumerate(question.choices, start=1)
    return _chose(asked, [i for i, label in choices if label not in question.continue_if])


def _chose(asked: Json, ids: Sequence[int], operator: str = "Selected") -> list[Json]:
    return [payloads.answered(asked["QuestionID"], f"SelectableChoice/{i}", operator) for i in ids]


def _field(name: str) -> Json:
    return {
        "Description": name,
        "Type": "Custom",
        "Field": name,
        "VariableType": "String",
        "DataVisibility": [],
        "AnalyzeText": False,
    }


def _set(fields: dict[str, str]) -> Json:
    data = [_field(name) | {"Value": value} for name, value in fields.items()]
    return {"Type": "EmbeddedData", "EmbeddedData": data}


def _show(block: Json) -> Json:
    kind = "Block" if block["Type"] == "Default" else "Standard"
    return {"Type": kind, "ID": block["ID"], "Autofill": []}


def _randomizer(children: list[Json], shown: int, even: bool) -> Json:
    evenly = {"EvenPresentation": True} if even else {}
    return {"Type": "BlockRandomizer", "SubSet": shown, **evenly, "Flow": children}


def _branch(tests: Sequence[Json], flow: list[Json]) -> Json:
    logic = payloads.any_of(tests)
    return {"Type": "Branch", "Description": "New Branch", "BranchLogic": logic, "Flow": flow}


def _leave(study: Study, tests: Sequence[Json], reason: str, url: str | None) -> Json:
    return _branch(tests, [_set({naming.EXIT: reason}), _end(study, url)])


def _end(study: Study, url: str | None) -> Json:
    if not url:
        return {"Type": "EndSurvey"}
    address = url.replace("{id}", f"${{e://Field/{study.survey.panel.id}}}")
    options = {"Advanced": "true", "SurveyTermination": "Redirect", "EOSRedirectURL": address}
    # A custom ending overrides the survey's own options, this one among them.
    options["AnonymizeResponse"] = "Yes"
    return {"Type": "EndSurvey", "EndingType": "Advanced", "Options": options}
