// Steps through a conversation, or two side by side: the address, the graphs and the transcripts follow one turn.
"use strict";

let currentTurn = 0;

function isTyping(event) {
  const field = event.target.closest("input:not([type=range]), textarea, select");
  return Boolean(field) || event.ctrlKey || event.metaKey || event.altKey;
}

// The viewer has "#turn-3". The report has "#c-ID/turn-3", and keeps a search after a "?".
function atTurn(address, turn) {
  const url = new URL(address);
  const [path, ...query] = url.hash.slice(1).split("?");
  const parts = path.split("/").filter((part) => part && !part.startsWith("turn-"));
  url.hash = [[...parts, ...(turn ? [`turn-${turn}`] : [])].join("/"), ...query].join("?");
  return url.href;
}

function showState(state, wanted) {
  const turn = Math.min(wanted, Number(state.dataset.turns));
  state.querySelector("[data-when]").textContent = turn ? `after turn ${turn} of ${state.dataset.turns}` : "at the start";
  for (const moment of state.querySelectorAll("[data-moment]")) moment.hidden = Number(moment.dataset.moment) !== turn;
  for (const unit of state.querySelectorAll(".unit")) {
    for (const [name, steps] of Object.entries(JSON.parse(unit.dataset.track))) unit.dataset[name] = steps[turn];
  }
}

function showTurn(wanted, scroll) {
  const sections = [...document.querySelectorAll(".conversation .turn")];
  const last = Math.max(0, ...sections.map((section) => Number(section.dataset.turn)));
  currentTurn = Math.max(0, Math.min(wanted, last));
  for (const section of sections) section.ariaCurrent = Number(section.dataset.turn) === currentTurn ? "step" : null;
  for (const state of document.querySelectorAll(".state")) showState(state, currentTurn);
  for (const stepper of document.querySelectorAll(".stepper")) {
    Object.assign(stepper.querySelector("input"), { max: last, value: currentTurn });
    stepper.querySelector("output").value = `${currentTurn} / ${last}`;
  }
  for (const link of document.querySelectorAll("[data-same-turn]")) link.href = atTurn(link.href, currentTurn);
  if (scroll) (sections.find((section) => section.ariaCurrent) ?? sections[0])?.scrollIntoView();
  history.replaceState(history.state, "", atTurn(location.href, currentTurn));
}

function element(className, ...children) {
  const made = Object.assign(document.createElement("div"), { className });
  made.append(...children);
  return made;
}

// Deals two conversations out into rows, so that each turn stands beside its counterpart.
function setSideBySide(articles) {
  const across = (cellOf) => element("across", ...articles.map((article) => element("side", ...cellOf(article))));
  const named = (article, tag) => Object.assign(document.createElement(tag), { className: "whose", textContent: article.dataset.assistant });
  for (const article of articles) {
    for (const heading of article.querySelectorAll(".turn > h4")) heading.append(named(article, "span"));
    article.querySelector(".state h3 > span")?.replaceWith(named(article, "span"));
    article.querySelector(".jumps").remove();
  }
  const title = articles.map((article) => article.querySelector("h1"));
  for (const one of title) one.remove();
  const top = across((article) => article.querySelectorAll(":scope > :is(header, .notice, .hint)"));
  const count = Math.max(...articles.map((article) => article.querySelectorAll(".round").length));
  const rounds = Array.from({ length: count }, () => across((article) => [article.querySelector(".round") ?? ""]));
  const ends = across((article) => article.querySelectorAll(".transcript > *"));
  const dock = articles.map((article) => article.querySelector(".learner")).find(Boolean);
  dock?.append(across((article) => [article.querySelector(".state") ?? ""]));
  const turns = element("turns", ...rounds, ends, dock ?? "");
  const rest = across((article) => [named(article, "h2"), ...article.querySelectorAll(":scope > :not(.columns)")]);
  articles[0].replaceWith(element(`conversation pair${dock ? " tracked" : ""}`, title[0], top, turns, rest));
  articles[1].remove();
}

function startConversation() {
  const articles = [...document.querySelectorAll("article.conversation")];
  if (articles.length === 2) setSideBySide(articles);
  const shown = document.querySelector(".conversation");
  if (!shown) return;
  for (const link of shown.querySelectorAll("a[data-go]")) link.href = atTurn(location.href, link.dataset.go);
  markTerms(shown.parentElement, termsOf(new URLSearchParams(location.search || location.hash.split("?")[1]).get("q")));
  const asked = Number(/[#/]turn-(\d+)/.exec(location.hash)?.[1] ?? 0);
  showTurn(asked, asked > 0);
}

document.addEventListener("click", (event) => {
  const { target } = event;
  const [step, cited, turn] = ["[data-step]", "[data-go]", ".conversation .turn"].map((one) => target.closest(one));
  if (event.ctrlKey || event.metaKey || event.shiftKey) return;
  if (cited) event.preventDefault();
  if (target.dataset.jump) document.querySelector(target.dataset.jump)?.scrollIntoView();
  else if (target.matches("[data-unfold]")) target.ariaExpanded = target.ariaExpanded !== "true";
  else if (step) showTurn(currentTurn + Number(step.dataset.step), true);
  else if (cited) showTurn(Number(cited.dataset.go), !turn);
  else if (turn) showTurn(Number(turn.dataset.turn), false);
});

document.addEventListener("input", ({ target }) => {
  if (target.matches(".stepper input")) showTurn(Number(target.value), true);
});

document.addEventListener("keydown", (event) => {
  if (event.key === "Enter" && event.target.matches("[data-jump]")) event.target.click();
  const change = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
  if (!change || isTyping(event) || !document.querySelector(".conversation")) return;
  event.preventDefault();
  showTurn(currentTurn + change, true);
});

document.addEventListener("mouseover", ({ target }) => {
  const unit = target.closest(".unit")?.dataset.unit;
  for (const edge of document.querySelectorAll(".edge")) {
    edge.classList.toggle("near", edge.dataset.from === unit || edge.dataset.to === unit);
  }
});
