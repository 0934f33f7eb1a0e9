// What only the served pages do: follow a run as it grows.
"use strict";

const POLL_MS = 1500;
const STATES = { running: "● running", stopped: "■ stopped", finished: "✓ finished", paused: "❚❚ paused", lost: "○ not connected" };
const REASONS = {
  stopped: "The run did not finish, and nothing is running it.",
  paused: "This page is not updated while a menu, a search or a selection is in use.",
  lost: "This page may be out of date. Is knowsim view still running?",
};
const main = document.querySelector("main");
const statusLine = document.getElementById("status");
const problem = document.getElementById("problem");

function complain(message) {
  problem.textContent = message;
  problem.hidden = !message;
}

async function fetchPage(address) {
  const response = await fetch(address);
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  if (!response.ok) throw new Error((page.querySelector("main .notice") ?? page.body).textContent);
  return page;
}

function replaceContents(old, fresh) {
  const keyOf = (details, index) => `${index} ${details.querySelector("summary").textContent}`;
  const wasOpen = new Map([...old.querySelectorAll("details")].map((one, index) => [keyOf(one, index), one.open]));
  const top = scrollY;
  old.replaceChildren(...fresh.childNodes);
  old.querySelectorAll("details").forEach((one, index) => { one.open = wasOpen.get(keyOf(one, index)) ?? one.open; });
  if (typeof drawCharts === "function") drawCharts();
  markSearch();
  scrollTo(0, top);
}

function markSearch() {
  const box = main.querySelector("input[name=q]");
  if (box) markTerms(main, termsOf(box.defaultValue));
}

// The browser gives up on a place or an anchor that is in the part which loads late.
async function finishPage() {
  const [place, rest] = [history.state, main.querySelector("#rest")];
  markSearch();
  startConversation();
  if (rest) replaceContents(rest, (await fetchPage("/rest")).body);
  const { type } = performance.getEntriesByType("navigation")[0];
  if (place && (type === "back_forward" || (type === "reload" && rest))) returnTo(place);
  else if (rest) document.getElementById(location.hash.slice(1))?.scrollIntoView();
}

function showStatus(state, working) {
  statusLine.value = working && state !== "paused" ? `${working}…` : STATES[state];
  statusLine.title = REASONS[state] ?? "";
  statusLine.dataset.state = state;
}

function isInUse() {
  const edited = [...main.querySelectorAll("input[type=search]")].some((box) => box.value !== box.defaultValue);
  return edited || document.activeElement.matches("select") || !getSelection().isCollapsed;
}

async function catchUp() {
  const response = await fetch("/state");
  if (!response.ok) throw new Error("The run cannot be read.");
  const { version, working, run } = await response.json();
  const isBehind = Boolean(main.dataset.version) && main.dataset.version !== version;
  showStatus(isInUse() && (isBehind || (main.dataset.version && run === "running")) ? "paused" : run, working);
  if (!isBehind || isInUse()) return;
  const fresh = (await fetchPage(location.href)).querySelector("main");
  const rest = fresh.querySelector("#rest");
  if (rest) rest.replaceChildren(...(await fetchPage("/rest")).body.childNodes);
  if (isInUse()) return;
  replaceContents(main, fresh);
  main.dataset.version = fresh.dataset.version;
}

async function follow() {
  const began = performance.now();
  if (!document.hidden) await catchUp().catch(() => showStatus("lost"));
  // A large run is refreshed less often, so that watching it leaves time for running it.
  setTimeout(follow, Math.max(POLL_MS, 4 * (performance.now() - began)));
}

document.addEventListener("change", ({ target }) => {
  if (target.matches("[data-submit-on-choice] select")) target.form.requestSubmit();
});
problem.addEventListener("click", () => complain(""));

addEventListener("hashchange", startConversation);
// After Back, a browser puts back what was last chosen, which is what led away from this list.
addEventListener("pageshow", () => main.querySelector("[data-submit-on-choice]")?.reset());

finishPage().catch((error) => complain(error.message)).finally(follow);
