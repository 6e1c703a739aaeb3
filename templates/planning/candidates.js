"use strict";
const ticked = () => [...document.querySelectorAll("input:checked")];
document.onchange = () => {
  const left = ticked().filter((box) => box.dataset.side === "left").length;
  document.getElementById("tally").textContent = `${left} left and ${ticked().length - left} right.`;
};
document.getElementById("save").onclick = () => {
  const lines = ticked().map((box) => box.closest("tr").querySelector("[type=text]").value + "\n");
  const href = URL.createObjectURL(new Blob(lines, { type: "text/plain" }));
  Object.assign(document.createElement("a"), { href, download: "chosen.txt" }).click();
};
