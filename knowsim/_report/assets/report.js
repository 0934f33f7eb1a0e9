// Opens the conversations that the report carries, and filters their list. The address holds all of that.
"use strict";

const AROUND_A_MATCH = 70;
const report = document.getElementById("report");
const opened = document.getElementById("opened");
const filters = report.querySelector(".filters");
const rows = [...report.querySelectorAll("[data-facets]")].map((row) => {
  const link = row.querySelector("a");
  return { row, link, address: link.hash, facets: JSON.parse(row.dataset.facets), template: document.getElementById(link.hash.slice(1)) };
});
let listAddress = "#conversations";

function saidIn(entry) {
  entry.said ??= [...entry.template.content.querySelectorAll(".text, .notice.bad")].map((part) => ({
    turn: part.closest(".round")?.querySelector(".turn").dataset.turn, text: part.textContent, lower: part.textContent.toLowerCase(),
  }));
  return entry.said;
}

function hasAll(entry, terms) {
  const names = entry.template.dataset.names.toLowerCase();
  return terms.every((term) => names.includes(term) || saidIn(entry).some(({ lower }) => lower.includes(term)));
}

function showMatch(entry, terms, search) {
  const count = ({ lower }) => terms.filter((term) => lower.includes(term)).length;
  const best = terms.length ? saidIn(entry).filter(count).sort((a, b) => count(b) - count(a))[0] : null;
  const at = best?.text.search(patternOf(terms));
  const [start, end] = [Math.max(0, at - AROUND_A_MATCH), at + AROUND_A_MATCH * 1.2];
  entry.row.querySelector(".excerpt").textContent = best ? `${start ? "…" : ""}${best.text.slice(start, end)}${end < best.text.length ? "…" : ""}` : "";
  entry.link.href = entry.address + (best?.turn ? `/turn-${best.turn}` : "") + (terms.length ? `?${new URLSearchParams({ q: search })}` : "");
}

function sortRows(order) {
  const [, direction, metric] = /^(\w+)\.(.*)$/s.exec(order) ?? [];
  const place = ({ row }) => {
    const value = [...row.cells].find((cell) => cell.dataset.metric === metric)?.dataset.value;
    // Episodes with no value come last in both directions.
    return value === undefined ? Number.MAX_VALUE : direction === "high" ? -value : Number(value);
  };
  report.querySelector(".episodes tbody").append(...rows.toSorted((a, b) => place(a) - place(b)).map(({ row }) => row));
}

function filterRows() {
  const { q, order, ...wanted } = Object.fromEntries(new FormData(filters));
  const terms = termsOf(q);
  for (const entry of rows) {
    // An episode that lacks a score is complete too, as in every count.
    const has = (name, value) => entry.facets[name] === value || (name === "status" && value === "complete" && entry.facets.status === "unscored");
    entry.row.hidden = !(Object.entries(wanted).every(([name, value]) => !value || has(name, value)) && hasAll(entry, terms));
    if (!entry.row.hidden) showMatch(entry, terms, q);
  }
  sortRows(order);
  markTerms(report, terms);
  filters.querySelector("output").value = `${rows.filter(({ row }) => !row.hidden).length} of ${rows.length}`;
}

function setFilters(query) {
  filters.reset();
  for (const [name, value] of new URLSearchParams(query)) {
    if (filters.elements.namedItem(name)) filters.elements.namedItem(name).value = value;
  }
  filterRows();
}

function route() {
  const place = history.state;
  const [path, query] = location.hash.slice(1).split("?");
  const targets = path.split("/").map((name) => document.getElementById(name));
  const templates = targets.filter((target) => target instanceof HTMLTemplateElement).slice(0, 2);
  opened.replaceChildren(...templates.map(({ content }, index) => (index ? content.querySelector("article") : content).cloneNode(true)));
  opened.hidden = !templates.length;
  report.hidden = !opened.hidden;
  document.getElementById("missing").hidden = !(opened.hidden && path.startsWith("c-"));
  if (templates.length) {
    opened.querySelector("[data-list]").href = listAddress;
    scrollTo(0, 0);
    startConversation();
  } else {
    listAddress = path === "conversations" ? location.hash : "#conversations";
    setFilters(query);
    if (targets[0]) targets[0].scrollIntoView();
    else scrollTo(0, 0);
  }
  if (place && !path.includes("/turn-")) returnTo(place);
}

filters.addEventListener("input", () => {
  filterRows();
  listAddress = `#conversations?${new URLSearchParams([...new FormData(filters)].filter(([, value]) => value))}`;
  history.replaceState(history.state, "", listAddress);
});
filters.addEventListener("submit", (event) => event.preventDefault());
history.scrollRestoration = "manual";
// Unlike hashchange, this comes before a scroll can file the old place under the new address.
addEventListener("popstate", route);
filterRows();
route();
