// What the report and the viewer share: marking a search's words, and remembering the reader's place.
"use strict";

// A word, or several in quotes. listing.py reads a search alike.
function termsOf(search) {
  return [...(search ?? "").toLowerCase().matchAll(/"([^"]+)"|([^\s"]+)/g)].slice(0, 20).map((found) => found[1] ?? found[2]);
}

function patternOf(terms) {
  const longestFirst = terms.toSorted((a, b) => b.length - a.length);
  return new RegExp(`(${longestFirst.map((term) => term.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&")).join("|")})`, "iu");
}

function markTerms(root, terms) {
  for (const old of root.querySelectorAll("mark.found")) old.replaceWith(...old.childNodes);
  if (!terms.length) return;
  const pattern = patternOf(terms);
  for (const part of root.querySelectorAll(".conversation :is(h1, .text), .episodes tr:not([hidden]) :is(.subject, .name)")) {
    part.normalize();
    const [walker, nodes] = [document.createTreeWalker(part, NodeFilter.SHOW_TEXT), []];
    while (walker.nextNode()) nodes.push(walker.currentNode);
    for (const node of nodes.filter((one) => pattern.test(one.data))) {
      const mark = (textContent) => Object.assign(document.createElement("mark"), { className: "found", textContent });
      node.replaceWith(...node.data.split(pattern).map((piece, index) => (index % 2 ? mark(piece) : piece)));
    }
  }
}

function shownParts(selector) {
  return [...document.querySelectorAll(`main:not([hidden]) ${selector}`)];
}

// Each entry of the browser's history keeps its own place.
function rememberPlace() {
  const [open, inner] = [shownParts("details").map((one) => one.open), shownParts(".tall .scroll")[0]?.scrollTop];
  history.replaceState({ top: scrollY, inner, open }, "");
}

function returnTo(place) {
  const folds = shownParts("details");
  if (folds.length === place.open.length) folds.forEach((one, index) => { one.open = place.open[index]; });
  shownParts(".tall .scroll")[0]?.scrollTo(0, place.inner);
  scrollTo(0, place.top);
}

for (const name of ["click", "change", "submit", "scrollend"]) document.addEventListener(name, rememberPlace, true);
