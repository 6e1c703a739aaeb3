"use strict";
// Walks the QSF's flow as Qualtrics would. It knows nothing of the study file.
const qsf = JSON.parse(document.getElementById("qsf").textContent);
const payloads = (kind) => qsf.SurveyElements.filter((e) => e.Element === kind).map((e) => e.Payload);
const questions = Object.fromEntries(payloads("SQ").map((q) => [q.QuestionID, q]));
const blocks = Object.fromEntries(payloads("BL")[0].map((b) => [b.ID, b]));
const page = document.getElementById("page");
const arm = document.getElementById("arm");
let fields, answers, pages;

function make(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}
const escaped = (text) => make("span", { textContent: text }).innerHTML;
const plain = (html) => make("span", { innerHTML: html.replaceAll("<br>", " ") }).textContent;

function shuffled(items) {
  const left = [...items];
  return items.map(() => left.splice(Math.floor(Math.random() * left.length), 1)[0]);
}

function ordered(ids, rule) {
  if (!rule) return ids;
  const drawn = shuffled(rule.Advanced.RandomizeAll);
  return rule.Advanced.FixedOrder.map((slot) => (slot === "{~Randomized~}" ? drawn.pop() : slot));
}

function piped(html) {
  return html.replace(/\$\{(?:e:\/\/Field\/([^}]+)|q:\/\/(QID\d+)\/[^}]+)\}/g, (_, field, id) => {
    if (field) return fields[field] ?? "";
    if (!answers[id]) return "";
    return questions[id].Choices ? questions[id].Choices[answers[id]].Display : escaped(answers[id]);
  });
}

function holds(logic) {
  if (!logic) return true;
  return Object.values(logic[0]).some((test) => {
    const answer = answers[test.QuestionID];
    switch (test.Operator) {
      case "NotEmpty": return Boolean(fields[test.LeftOperand]);
      case "Selected": return answer === test.LeftOperand.split("/").pop();
      case "NotSelected": return answer !== test.LeftOperand.split("/").pop();
      case "LessThan": return Number(answer) < Number(test.RightOperand);
      default: return false;
    }
  });
}

const setsArm = (node) =>
  node.EmbeddedData?.some((f) => f.Field === arm.dataset.field && f.Value === arm.value) ||
  node.Flow?.some(setsArm);

// Yields each page's questions. Returns the node that ends the survey, if one does.
function* walk(nodes) {
  for (const node of nodes) {
    let children = holds(node.BranchLogic) ? node.Flow ?? [] : [];
    if (node.Type === "EndSurvey") return node;
    if (node.Type === "BlockRandomizer") {
      const wanted = children.filter(setsArm);
      children = wanted.length ? wanted : shuffled(children).slice(0, node.SubSet);
    }
    for (const field of node.EmbeddedData ?? []) fields[field.Field] = piped(field.Value ?? "PREVIEW");
    if (node.ID) yield* pagesOf(blocks[node.ID]);
    const end = yield* walk(children);
    if (end) return end;
  }
}

function* pagesOf(block) {
  let shown = [];
  const ids = ordered(block.BlockElements.map((e) => e.QuestionID), block.Options.Randomization);
  for (const question of [...ids.map((id) => questions[id]), undefined]) {
    if (!question) {
      if (shown.length) yield shown;
      shown = [];
    } else if (question.QuestionType !== "Timing" && holds(question.DisplayLogic)) {
      shown.push(question);
    }
  }
}

const words = (tag, html, properties) => make(tag, { innerHTML: piped(html), ...properties });
const radio = (name, value, option) =>
  make("label", { className: "choice" }, make("input", { type: "radio", name, value }), words("span", option.Display));

function inputs(q) {
  const id = q.QuestionID;
  if (q.QuestionType === "MC") return q.ChoiceOrder.map((i) => radio(id, i, q.Choices[i]));
  if (q.QuestionType === "TE") return [make("input", { type: "text", name: id, autocomplete: "off", ariaLabel: q.QuestionDescription })];
  if (q.QuestionType !== "Matrix") return [];
  const head = make("tr", {}, make("td"), ...q.AnswerOrder.map((k) => words("th", q.Answers[k].Display, { scope: "col" })));
  const rows = ordered(q.ChoiceOrder, q.Randomization)
    .filter((i) => holds(q.Choices[i].DisplayLogic))
    .map((i) => make("tr", {}, make("th", { scope: "row" }, words("bdi", q.Choices[i].Display)),
      ...q.AnswerOrder.map((k) => make("td", {}, radio(`${id}_${i}`, k, q.Answers[k])))));
  return [make("table", { className: "matrix" }, make("thead", {}, head), make("tbody", {}, ...rows))];
}

function problem(q, box, given, askedOnce) {
  const { ForceResponse: force, ValidNumber: range } = q.Validation.Settings;
  const values = [...box.querySelectorAll("input")].map((input) => (given.get(input.name) ?? "").trim());
  if (values.includes("") && force === "ON") return "This question needs an answer.";
  if (values.includes("") && force === "RequestResponse" && !askedOnce) return "Something is unanswered. Answer it, or go on again to skip it.";
  if (range && values[0] && !(Number(values[0]) >= range.Min && Number(values[0]) <= range.Max)) return `This needs a number from ${range.Min} to ${range.Max}.`;
}

function showPage(shown) {
  const boxes = shown.map((q) => make("section", { className: "question" }, words("div", q.QuestionText, { className: "text" }), ...inputs(q)));
  const form = make("form", {}, ...boxes, words("button", payloads("SO")[0].NextButton, { id: "next" }));
  let askedOnce = false;
  form.onsubmit = (event) => {
    event.preventDefault();
    const given = new FormData(form);
    form.querySelectorAll(".problem").forEach((old) => old.remove());
    shown.forEach((q, i) => {
      const text = problem(q, boxes[i], given, askedOnce);
      if (text) boxes[i].firstChild.after(make("p", { className: "problem", role: "alert", lang: "en", dir: "ltr" }, text));
    });
    askedOnce = true;
    const first = form.querySelector(".problem");
    if (first) return first.parentNode.scrollIntoView();
    for (const [name, value] of given) if (value.trim()) answers[name] = value.trim();
    advance();
  };
  page.replaceChildren(form);
}

function showEnd(node) {
  const recorded = Object.entries(fields).map(([name, value]) => [name, plain(value)]);
  for (const [name, value] of Object.entries(answers)) {
    const [id, row] = name.split("_");
    const q = questions[id], options = q.Answers ?? q.Choices;
    recorded.push([row ? q.ChoiceDataExportTags[row] : q.DataExportTag, options ? `${plain(options[value].Display)} (${q.RecodeValues[value]})` : value]);
  }
  const url = node?.Options?.EOSRedirectURL;
  const missed = arm.value && fields[arm.dataset.field] !== arm.value;
  page.replaceChildren(make("div", { id: "end", lang: "en", dir: "ltr" },
    make("h2", {}, "End of the survey"),
    make("p", {}, url ? `The respondent would now go to ${piped(url)}` : "Qualtrics would now show its closing message."),
    make("p", {}, missed ? "With these answers, nobody reaches the context that you chose. " : "", "The export would hold:"),
    make("table", { id: "recorded" }, ...recorded.map(([name, value]) => make("tr", {}, make("th", {}, name), make("td", {}, make("bdi", {}, value)))))));
}

function advance() {
  const step = pages.next();
  (step.done ? showEnd : showPage)(step.value);
  page.focus();
  window.scrollTo(0, 0);
}

function start() {
  fields = {};
  answers = {};
  pages = walk(payloads("FL")[0].Flow);
  advance();
}
arm.onchange = document.getElementById("restart").onclick = start;
start();
