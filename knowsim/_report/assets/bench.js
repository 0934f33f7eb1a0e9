// The workbench's forms and tasks. A page is redrawn in place, so what was typed in other forms stays.
"use strict";

const TASK_POLL_MS = 400;
const bench = document.querySelector("main");
const alreadySent = new WeakSet();
let benchQueue = Promise.resolve();

async function act(action, fields) {
  const request = { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(fields), keepalive: true };
  const response = await fetch(`/do/${action}`, request).catch(() => {
    throw new Error("The viewer cannot be reached. Is knowsim view still running?");
  });
  const isJson = response.headers.get("Content-Type")?.includes("json");
  const answer = isJson ? await response.json() : { error: await response.text() };
  if (!response.ok) throw new Error(answer.error);
  return answer.message;
}

function isChanged(field) {
  if (field.type === "checkbox") return field.checked !== field.defaultChecked;
  if (field.options) return field.selectedIndex !== Math.max(0, [...field.options].findIndex((one) => one.defaultSelected));
  return field.matches("input, textarea") && field.value !== field.defaultValue;
}

const changedFields = (form) => [...form.elements].filter(isChanged);
const unsavedForms = () => [...bench.querySelectorAll("form[data-holds]")].filter((form) => changedFields(form).length);

function flagUnsaved() {
  const unsaved = unsavedForms();
  for (const form of bench.querySelectorAll("form[data-holds]")) form.classList.toggle("unsaved", unsaved.includes(form));
}

// A form's `id` is its field of that name, if it has one.
const formNamed = (form, page) => page.querySelector(`form[id="${CSS.escape(form.getAttribute("id"))}"]`);
const twinOf = (field, form) => [...(form?.elements ?? [])].find((one) => one.name && one.name === field.name && (field.type !== "checkbox" || one.value === field.value));

async function redraw(sent) {
  const fresh = (await fetchPage(location.href)).querySelector("main");
  const [top, focused, keeping] = [scrollY, document.activeElement, unsavedForms().filter((form) => form !== sent)];
  const lost = keeping.find((form) => !formNamed(form, fresh));
  if (lost) throw new Error(`The rubric has changed, and no longer has a place for ${lost.dataset.holds}. Copy what you need, then reload.`);
  for (const one of bench.querySelectorAll("details[id]")) {
    const twin = fresh.querySelector(`details[id="${CSS.escape(one.id)}"]`);
    if (twin) twin.open = one.open && !(sent && "closes" in sent.dataset && one.contains(sent));
  }
  const typed = keeping.flatMap((form) => changedFields(form).map((field) => [field, twinOf(field, formNamed(form, fresh))]));
  const refocus = focused.form && twinOf(focused, formNamed(focused.form, fresh));
  bench.replaceChildren(...fresh.childNodes);
  for (const [field, twin] of typed) if (twin) Object.assign(twin, field.type === "checkbox" ? { checked: field.checked } : { value: field.value });
  refocus?.focus({ preventScroll: true });
  flagUnsaved();
  scrollTo(0, top);
}

function announce(message) {
  document.getElementById("done")?.remove();
  if (!message) return;
  const note = Object.assign(document.createElement("p"), { id: "done", className: "notice done", role: "status", textContent: message });
  document.body.append(note);
  setTimeout(() => note.remove(), 4000);
}

function refusal(form, fields) {
  if (form.dataset.act === "mark" && !fields.kind) return "Choose positive, negative or excluded.";
  const others = unsavedForms().filter((one) => one !== form && one.dataset.act === "edit");
  if (form.dataset.act !== "freeze" || !others.length) return "";
  for (const one of others) one.closest("details").open = true;
  return `Save or discard ${others.map((one) => one.dataset.holds).join(" and ")} before you freeze.`;
}

async function send(form, button) {
  const data = new FormData(form, button);
  const fields = Object.fromEntries(data);
  for (const { name } of form.querySelectorAll("[data-list]")) fields[name] = data.getAll(name);
  const stays = "stay" in form.dataset;
  let message;
  try {
    const why = refusal(form, fields);
    if (why) throw new Error(why);
    message = await act(button?.dataset.act ?? form.dataset.act, fields);
  } catch (error) {
    announce("");
    // The file may have changed elsewhere, and then the next try must start from what it holds now.
    if (error.message.includes("has changed since")) await redraw();
    throw new Error(`Not done. ${error.message}`);
  }
  complain("");
  if (stays) {
    form.reset();
    form.querySelector("output").textContent = message;
    document.activeElement.blur();
  } else if (form.dataset.then) {
    location.assign(form.dataset.then);
  } else {
    alreadySent.add(form);
    await redraw(form);
    announce(message);
  }
}

function inTurn(step) {
  benchQueue = benchQueue.then(step).catch((error) => complain(error.message));
  return benchQueue;
}

async function followTask() {
  const panel = document.getElementById("working");
  const task = panel && await fetch("/task").then((answer) => answer.json()).catch(() => null);
  if (task?.working) {
    panel.querySelector("output").value = task.words;
    if (task.total) Object.assign(panel.querySelector("progress"), { max: task.total, value: task.done });
  } else if (task) {
    await inTurn(() => redraw().catch((error) => { panel.remove(); throw error; }));
  }
  setTimeout(followTask, TASK_POLL_MS);
}

bench.addEventListener("submit", (event) => {
  const form = event.target;
  if (!form.dataset.act) return;
  event.preventDefault();
  inTurn(() => {
    // The page may have been redrawn meanwhile: after this very form, as on a double click, or after another.
    if (form.isConnected) return send(form, event.submitter);
    if (alreadySent.has(form)) return;
    const twin = formNamed(form, bench) ?? form;
    return send(twin, [...twin.querySelectorAll("button")].find((one) => one.textContent === event.submitter?.textContent));
  });
});
bench.addEventListener("change", ({ target }) => {
  if (target.matches("form[data-on-choice] :is(select, [type=checkbox])")) target.form.requestSubmit();
  if (!target.matches("#versions select")) return;
  history.replaceState(null, "", `?${new URLSearchParams(new FormData(target.form))}`);
  inTurn(redraw);
});
bench.addEventListener("input", flagUnsaved);
bench.addEventListener("reset", () => setTimeout(flagUnsaved));
addEventListener("beforeunload", (event) => unsavedForms().length && event.preventDefault());
followTask();
