"use strict";
// Ticks and respellings are kept in the browser, under this page's path and the phrase as it was
// found. So they outlast a reload or a new run of discover, and no other page sees them.
const rows = [...document.querySelectorAll("tbody tr")].map((row) => {
  const spelling = row.querySelector("[type=text]");
  return {
    box: row.querySelector("[type=checkbox]"),
    spelling,
    key: JSON.stringify(["wwys candidates", location.pathname, spelling.defaultValue]),
  };
});
const ticked = () => rows.filter((row) => row.box.checked);

function withStorage(action) {
  try {
    action(localStorage);
  } catch {
    document.getElementById("forgetful").hidden = false;
  }
}

function remember(row) {
  const choice = { keep: row.box.checked, spelling: row.spelling.value };
  withStorage((storage) => storage.setItem(row.key, JSON.stringify(choice)));
}

function recall(row) {
  withStorage((storage) => {
    const choice = JSON.parse(storage.getItem(row.key));
    if (choice) {
      row.box.checked = choice.keep;
      row.spelling.value = choice.spelling;
    }
  });
}

function showTally() {
  const left = ticked().filter((row) => row.box.dataset.side === "left").length;
  const right = ticked().length - left;
  const tally = left + right ? `${left} left and ${right} right.` : "Nothing is ticked.";
  document.getElementById("tally").textContent = tally;
}

function recallAll() {
  rows.forEach(recall);
  showTally();
}

for (const row of rows) {
  row.box.oninput = row.spelling.oninput = () => {
    remember(row);
    showTally();
  };
}
window.onstorage = recallAll; // the same page is open in another tab
recallAll();

document.getElementById("save").onclick = () => {
  const lines = ticked().map((row) => row.spelling.value + "\n");
  const href = URL.createObjectURL(new Blob(lines, { type: "text/plain" }));
  Object.assign(document.createElement("a"), { href, download: "chosen.txt" }).click();
};
