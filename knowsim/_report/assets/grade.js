// Grading by keyboard. A button shows as chosen only once the viewer has saved it.
"use strict";

const gradingPane = document.querySelector(".grading");
const rows = [...document.querySelectorAll(".grade")];
const SECOND_DIGIT_MS = 900;
let current = rows[0];
let saving = Promise.resolve(true);
let typed = { digits: "", at: 0 };

function choose(row) {
  current = row;
  typed.digits = "";
  for (const one of rows) one.ariaCurrent = one === row ? "true" : null;
}

// Saves go one after another, so that the last one given is the last one kept.
function save(row, valueNow) {
  saving = saving.then(async () => {
    const [value, note, saved] = [valueNow(), row.querySelector("input").value, document.getElementById("saved")];
    if (value === undefined) {
      if (note) complain("A note is saved with its grade. Give a grade too, or clear the note.");
      return !note;
    }
    try {
      saved.value = await post("grade", { episode: gradingPane.dataset.episode, criterion: row.dataset.criterion, value, note });
    } catch (error) {
      saved.value = "";
      complain(`Not saved. ${error.message}`);
      return false;
    }
    complain("");
    for (const button of row.querySelectorAll("button")) button.ariaPressed = String(button.value === value);
    return true;
  });
}

async function leave(go) {
  document.activeElement.blur();
  const saved = await saving;
  saving = Promise.resolve(true);
  if (saved) go();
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
  if (current.dataset.criterion) fields.criterion.value = current.dataset.criterion;
  (selected ? fields.function : fields.snippet).focus();
}

const move = (by) => choose(rows[(rows.indexOf(current) + by + rows.length) % rows.length]);
const KEYS = {
  g: () => save(rows[0], () => "good"),
  b: () => save(rows[0], () => "bad"),
  u: () => save(current, () => null),
  j: () => move(1),
  k: () => move(-1),
  t: () => current.querySelector("input").focus(),
  m: markSelection,
  n: () => leave(() => location.assign(document.getElementById("next").href)),
  p: () => leave(() => history.back()),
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
    row.addEventListener("change", () => save(row, () => row.querySelector("[aria-pressed=true]")?.value));
  }
  document.getElementById("next").addEventListener("click", (event) => {
    event.preventDefault();
    KEYS.n();
  });
  document.addEventListener("keydown", (event) => {
    if (event.key === "Escape" || (event.key === "Enter" && event.target.matches(".grade input"))) event.target.blur();
    const action = /^\d$/.test(event.key) ? () => score(event.key) : KEYS[event.key.toLowerCase()];
    if (!action || isTyping(event) || event.repeat) return;
    event.preventDefault();
    action();
  });
}
