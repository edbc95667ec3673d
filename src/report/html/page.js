"use strict";
const table = document.getElementById("overview");
const sections = document.querySelectorAll("main > details");
const rows = [...table.tBodies].map((body, rank) => ({ body, row: body.rows[0], rank, details: sections[rank] }));
const statuses = new Set(["stable", ...rows.map(({ row }) => row.cells[0].textContent)]);
const SECONDS = { ns: 1e-9, us: 1e-6, ms: 1e-3, s: 1, min: 60, hr: 3600, day: 86400 };

// A figure as a number that compares across units; "3/5" is a share.
function magnitude(text) {
  const share = /^(\d+)\/(\d+)$/.exec(text);
  const [, time, rate] = / (?:(\w+)\/op|ops\/(\w+))$/.exec(text) ?? [];
  const value = share ? share[1] / share[2] : parseFloat(text) * (SECONDS[time] ?? 1) / (SECONDS[rate] ?? 1);
  return Number.isNaN(value) ? -Number.MAX_VALUE : value;
}

for (const head of table.tHead.rows[0].cells) {
  head.addEventListener("click", () => {
    const sign = head.getAttribute("aria-sort") === "ascending" ? -1 : 1;
    for (const other of head.parentNode.cells) other.removeAttribute("aria-sort");
    head.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
    const text = ({ row }) => row.cells[head.cellIndex].textContent;
    const order = [
      (a, b) => a.rank - b.rank,
      (a, b) => text(a).localeCompare(text(b), "en", { numeric: true }),
    ][head.cellIndex] ?? ((a, b) => magnitude(text(a)) - magnitude(text(b)));
    table.append(...[...rows].sort((a, b) => sign * order(a, b)).map(({ body }) => body));
  });
}

// A word that is a result matches only that result, and any of several will do. Every other word must be in the name.
document.getElementById("filter").addEventListener("input", ({ target }) => {
  const words = target.value.toLowerCase().split(/\s+/).filter(Boolean);
  const [wanted, parts] = [true, false].map(isStatus => words.filter(word => statuses.has(word) === isStatus));
  let shown = 0;
  for (const { body, row, details } of rows) {
    const name = details.firstElementChild.textContent.toLowerCase();
    const hasStatus = wanted.length === 0 || wanted.includes(row.cells[0].textContent);
    body.hidden = details.hidden = !(hasStatus && parts.every(part => name.includes(part)));
    shown += !body.hidden;
  }
  const matches = shown > 0 ? `${shown} of ${rows.length}` : "Nothing matches.";
  document.getElementById("matches").textContent = words.length > 0 ? matches : "";
});

function reveal(hash) {
  const details = document.getElementById(hash.slice(1));
  if (details instanceof HTMLDetailsElement) details.open = true;
}

document.addEventListener("click", ({ target }) => {
  reveal(target.hash ?? "");
  if (target.matches(".copy")) {
    // Where the page may not use the clipboard, the text is left selected.
    getSelection().selectAllChildren(target.previousElementSibling);
    navigator.clipboard?.writeText(target.previousElementSibling.textContent).then(() => { target.textContent = "Copied"; }, () => {});
  }
});
addEventListener("hashchange", () => reveal(location.hash));
reveal(location.hash);
