// Opens the conversations that the report carries, and filters their list.
"use strict";

const report = document.getElementById("report");
const opened = document.getElementById("opened");
const filters = report.querySelector(".filters");
let leftAt = 0;

function route() {
  const target = document.getElementById(location.hash.slice(1));
  const isConversation = target instanceof HTMLTemplateElement;
  const wasOpen = report.hidden;
  if (!wasOpen) leftAt = scrollY;
  opened.replaceChildren(...(isConversation ? [target.content.cloneNode(true)] : []));
  opened.hidden = !isConversation;
  report.hidden = isConversation;
  if (isConversation) {
    scrollTo(0, 0);
    startConversation();
  } else if (wasOpen && target) target.scrollIntoView();
  else if (wasOpen) scrollTo(0, leftAt);
}

function says(row, words) {
  const { content } = document.getElementById(row.querySelector("a").hash.slice(1));
  return [row, ...content.querySelectorAll(".text")].some((part) => part.textContent.toLowerCase().includes(words));
}

function filterRows() {
  const { q, ...wanted } = Object.fromEntries(new FormData(filters));
  const words = q.trim().toLowerCase();
  const rows = [...report.querySelectorAll("[data-facets]")];
  for (const row of rows) {
    const facets = JSON.parse(row.dataset.facets);
    const fits = Object.entries(wanted).every(([name, value]) => !value || facets[name] === value);
    row.hidden = !(fits && (!words || says(row, words)));
  }
  filters.querySelector("output").value = `${rows.filter((row) => !row.hidden).length} of ${rows.length}`;
}

addEventListener("hashchange", route);
filters.addEventListener("input", filterRows);
filters.addEventListener("submit", (event) => event.preventDefault());
filterRows();
route();
