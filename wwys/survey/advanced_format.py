"""``survey.txt``: the question blocks in Qualtrics's Advanced Format."""

from wwys.base.templates import environment
from wwys.study import naming
from wwys.survey.columns import PIPE
from wwys.survey.payloads import Json
from wwys.survey.qsf import blocks_of, fields_of, questions_of

LIMITS = (
    "survey.txt holds the questions alone. Its format cannot carry the randomizer, the draw and "
    "order of phrases, branches and screeners, piped answers, forced responses, timing, row export "
    "tags or redirects. Import survey.qsf to get the whole design."
)
_KINDS = {
    "MC": "MC:SingleAnswer:Vertical",
    "Matrix": "Matrix:SingleAnswer",
    "TE": "TE:SingleLine",
    "DB": "DB",
}


def advanced_format(qsf: Json) -> str:
    questions = questions_of(qsf)
    tags = {f"q://{qid}": question["DataExportTag"] for qid, question in questions.items()}

    def entry(question: Json) -> Json:
        codes = question.get("RecodeValues", {})
        # An import gives questions new ids, so an answer is piped from a field of its name.
        text = PIPE.sub(
            lambda pipe: f"${{e://Field/{tags.get(pipe[1], pipe[2])}}}", question["QuestionText"]
        )
        options = {}
        for noun in ("Choice", "Answer"):
            if listed := question.get(f"{noun}s"):
                coded = noun == "Answer" or "Answers" not in question
                options[noun] = [(coded and codes[i], o["Display"]) for i, o in listed.items()]
        kind = _KINDS[question["QuestionType"]]
        return {"kind": kind, "tag": question["DataExportTag"], "text": text, "options": options}

    blocks = []
    for block in blocks_of(qsf).values():
        items = [questions.get(item.get("QuestionID")) for item in block["BlockElements"]]
        kept = [q and entry(q) for q in items if not q or q["QuestionType"] in _KINDS]
        blocks.append({"name": block["Description"], "questions": kept})
    fields = {naming.SCALE: fields_of(qsf)[naming.SCALE][0], naming.CONTEXT: "", naming.WORDING: ""}
    return environment().get_template("survey/survey.txt").render(blocks=blocks, fields=fields)
