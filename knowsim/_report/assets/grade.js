// Grading by keyboard. A button shows as chosen only once the viewer has saved it.
"use strict";

const gradingPane = document.querySelector(".grading");
const rows = [...document.querySelectorAll(".grade")];
const SECOND_DIGIT_MS = 900;
// A row → the value that it was given and that could not be saved.
const failed = new Map();
let current = rows[0];
let savesGoing = 0;
let leaving = false;
let typed = { digits: "", at: 0 };

const noteOf = (row) => row.querySelector("input");
const valueOf = (row) => failed.has(row) ? failed.get(row) : row.querySelector("[aria-pressed=true]")?.value;
const unsavedRows = () => rows.filter((row) => failed.has(row) || isChanged(noteOf(row)));

function choose(row) {
  current = row;
  typed.digits = "";
  for (const one of rows) one.ariaCurrent = one === row ? "true" : null;
}

// Each row keeps its own complaint until it is saved, so that saving another cannot hide it.
function report(row, why) {
  row.querySelector(".why").textContent = why;
  const first = rows.find((one) => one.querySelector(".why").textContent);
  complain(first ? `${first.ariaLabel}: ${first.querySelector(".why").textContent}` : "");
  document.getElementById("saved").value = first ? "" : "Saved.";
}

async function store(row, value) {
  const [box, note] = [noteOf(row), noteOf(row).value];
  if (value === undefined) {
    if (note.trim()) return report(row, "Not saved. A note is saved with its grade: give one, or clear the note.");
    box.value = box.defaultValue = "";
    return report(row, "");
  }
  try {
    await act("grade", { episode: gradingPane.dataset.episode, criterion: row.dataset.criterion, value, note });
  } catch (error) {
    failed.set(row, value);
    return report(row, `Not saved. ${error.message}`);
  }
  failed.delete(row);
  const typedSince = box.value;
  box.defaultValue = value === null ? "" : note;
  if (typedSince === note) box.value = box.defaultValue;
  for (const button of row.querySelectorAll("button")) button.ariaPressed = String(button.value === value);
  report(row, "");
}

// Saves go one after another, so that the last one given is the last one kept.
function save(row, valueNow = () => valueOf(row)) {
  savesGoing += 1;
  return inTurn(() => store(row, valueNow()).finally(() => { savesGoing -= 1; }));
}

// From here on, keys and clicks would reach a conversation that the person has left, so they do nothing.
async function leave(link, mayAsk = false) {
  if (!link || leaving) return;
  document.activeElement.blur();
  leaving = gradingPane.inert = true;
  await benchQueue;
  for (const row of unsavedRows()) await save(row);
  const [[row], [form]] = [unsavedRows(), unsavedForms()];
  if (row || form) leaving = gradingPane.inert = false;
  if (row) choose(row);
  else if (form) {
    form.closest("details").open = true;
    complain(`Not saved: ${form.dataset.holds}. Choose positive, negative or excluded, or discard it.`);
  }
  if (leaving || mayAsk) location.assign(link.href);
}

function score(digit) {
  const offered = (value) => current.querySelector(`button[value="${value}"]`);
  const both = performance.now() - typed.at < SECOND_DIGIT_MS ? typed.digits + digit : digit;
  const value = offered(both) ? both : digit;
  typed = { digits: value, at: performance.now() };
  if (offered(value)) save(current, () => value);
}

function markSelection() {
  const panel = document.getElementById("marking");
  if (!panel) return;
  const fields = panel.querySelector("form").elements;
  const selected = getSelection().toString().trim();
  panel.open = true;
  if (selected) fields.snippet.value = selected;
  if (selected && current.dataset.criterion) fields.criterion.value = current.dataset.criterion;
  (selected ? fields.function : fields.snippet).focus();
  flagUnsaved();
}

function move(by) {
  choose(rows[(rows.indexOf(current) + by + rows.length) % rows.length]);
  current.scrollIntoView({ block: "nearest" });
}

const KEYS = {
  g: () => save(rows[0], () => "good"),
  b: () => save(rows[0], () => "bad"),
  u: () => save(current, () => null),
  j: () => move(1),
  k: () => move(-1),
  t: () => noteOf(current).focus(),
  m: markSelection,
  n: () => leave(document.getElementById("next")),
  p: () => leave(document.getElementById("previous")),
};

if (gradingPane) {
  // With the episode in the address, reloading or going back shows the same one.
  history.replaceState(null, "", gradingPane.dataset.here);
  choose(current);
  for (const row of rows) {
    row.addEventListener("click", ({ target }) => {
      choose(row);
      if (target.matches("button")) save(row, () => target.value);
    });
    row.addEventListener("change", () => save(row));
  }
  document.getElementById("withdraw").addEventListener("click", KEYS.u);
  document.addEventListener("click", (event) => {
    const link = event.target.closest("a[href^='/']");
    if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    leave(link, !gradingPane.contains(link));
  });
  document.addEventListener("keydown", (event) => {
    if (event.key === "Escape" || (event.key === "Enter" && event.target.matches(".grade input"))) event.target.blur();
    const action = /^\d$/.test(event.key) ? () => score(event.key) : KEYS[event.key.toLowerCase()];
    if (!action || isTyping(event) || event.repeat || leaving) return;
    event.preventDefault();
    action();
  });
  addEventListener("beforeunload", (event) => (savesGoing || unsavedRows().length) && event.preventDefault());
  addEventListener("pageshow", (event) => event.persisted && location.reload());
}
