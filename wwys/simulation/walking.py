"""Many respondents going through a QSF at once, as Qualtrics would take them through it."""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

from wwys.numerics.arrays import Bools, Ints
from wwys.survey.columns import PIPE
from wwys.survey.payloads import Json
from wwys.survey.qsf import blocks_of, payloads_of, questions_of

Texts = NDArray[np.object_]
#: Given a question, a matrix row's id (or None) and who sees it, their answers: a choice's id,
#: typed text, or "" for a skip.
Respond = Callable[["Walk", Json, str | None, Ints], Texts]


class Walk:
    """After ``run``, each respondent's fields and answers. ``""`` is not set, or not answered."""

    def __init__(
        self,
        qsf: Json,
        n: int,
        rng: np.random.Generator,
        respond: Respond,
        leaves: Callable[["Walk", Sequence[Json]], Bools],
        link: dict[str, Texts],
    ) -> None:
        """``leaves`` says who closes the browser at a page. ``link`` has the URL's fields."""
        self._qsf, self._rng, self._respond, self._leaves = qsf, rng, respond, leaves
        self._questions, self._blocks = questions_of(qsf), blocks_of(qsf)
        self.n = n
        self.fields = dict(link)
        self.answers: dict[str, Texts] = {}  #: by ImportId
        self.active = np.ones(n, dtype=bool)
        self.finished = np.ones(n, dtype=bool)
        self.seen = np.zeros(n, dtype=int)  #: questions and matrix rows

    def run(self) -> "Walk":
        self._flow(payloads_of(self._qsf, "FL"), np.ones(self.n, dtype=bool))
        return self

    def field(self, name: str) -> Texts:
        return self.fields.setdefault(name, np.full(self.n, "", dtype=object))

    def answer(self, import_id: str) -> Texts:
        return self.answers.setdefault(import_id, np.full(self.n, "", dtype=object))

    def _flow(self, nodes: Sequence[Json], reached: Bools) -> None:
        for node in nodes:
            here = reached & self.active & self._holds(node.get("BranchLogic"))
            if node["Type"] == "EndSurvey":
                self.active &= ~here
            elif node["Type"] == "BlockRandomizer":
                for child, drawn in zip(node["Flow"], self._draw(node, here).T, strict=True):
                    self._flow([child], drawn)
            elif "ID" in node:
                self._block(self._blocks[node["ID"]], here)
            else:
                for field in node.get("EmbeddedData", []):
                    if "Value" in field:
                        self.field(field["Field"])[here] = self._piped(field["Value"], here)
                self._flow(node.get("Flow", []), here)

    def _draw(self, node: Json, here: Bools) -> Bools:
        """(respondents, children). An even randomizer deals out each round before the next."""
        count, children = int(here.sum()), len(node["Flow"])
        drawn = np.zeros((self.n, children), dtype=bool)
        places = self._rng.permuted(np.tile(np.arange(children), (count, 1)), axis=1)
        if node.get("EvenPresentation") and node["SubSet"] == 1:
            drawn[here, places.ravel()[:count]] = True
        else:
            drawn[here] = places < node["SubSet"]
        return drawn

    def _block(self, block: Json, here: Bools) -> None:
        pages: list[list[Json]] = [[]]
        for element in block["BlockElements"]:
            if element["Type"] == "Page Break":
                pages.append([])
            else:
                pages[-1].append(self._questions[element["QuestionID"]])
        for page in pages:
            gone = here & self.active & self._leaves(self, page)
            self.active &= ~gone
            self.finished &= ~gone
            for question in page:
                shown = here & self.active & self._holds(question.get("DisplayLogic"))
                self._ask(question, shown)

    def _ask(self, question: Json, shown: Bools) -> None:
        qid, kind = question["QuestionID"], question["QuestionType"]
        items: dict[str, tuple[str | None, Bools]] = {qid: (None, shown)} if kind != "DB" else {}
        if kind == "Matrix":
            items = {
                f"{qid}_{row}": (row, shown & self._holds(item.get("DisplayLogic")))
                for row, item in question["Choices"].items()
            }
        for key, (row, sees) in items.items():
            self.answer(key)[sees] = self._respond(self, question, row, np.flatnonzero(sees))
            self.seen += sees

    def _holds(self, logic: Json | None) -> Bools:
        if logic is None:
            return np.ones(self.n, dtype=bool)
        return np.logical_or.reduce(
            [self._test(t) for key, t in logic["0"].items() if key != "Type"]
        )

    def _test(self, test: Json) -> Bools:
        if test["LogicType"] == "EmbeddedField":
            return self.field(test["LeftOperand"]) != ""
        given = self.answer(test["QuestionID"])
        if test["Operator"] == "LessThan":
            return np.where(given == "", "nan", given).astype(float) < float(test["RightOperand"])
        return (given == test["LeftOperand"].rpartition("/")[2]) == (test["Operator"] == "Selected")

    def _piped(self, value: str, here: Bools) -> Texts | str:
        literal, *rest = PIPE.split(value)
        text: Texts | str = literal
        for source, name, after in zip(rest[::3], rest[1::3], rest[2::3], strict=True):
            question = self._questions.get(source.removeprefix("q://"))
            fill = (self.answer(question["QuestionID"]) if question else self.field(name))[here]
            if question and "Choices" in question:
                shown = {i: item["Display"] for i, item in question["Choices"].items()}
                fill = np.array([shown.get(i, "") for i in fill], dtype=object)
            text = text + fill + after
        return text
