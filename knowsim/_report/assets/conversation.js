// Steps through a conversation: the graph, the load and the transcript follow one turn.
"use strict";

function isTyping(event) {
  const field = event.target.closest("input:not([type=range]), textarea, select");
  return Boolean(field) || event.ctrlKey || event.metaKey || event.altKey;
}

function showTurn(wanted, scroll) {
  const panel = document.querySelector(".learner");
  const turn = panel ? Math.max(0, Math.min(wanted, Number(panel.dataset.turns))) : wanted;
  for (const section of document.querySelectorAll(".turn")) {
    const current = Number(section.dataset.turn) === turn;
    section.ariaCurrent = current ? "step" : null;
    if (current && scroll) section.scrollIntoView({ block: "nearest" });
  }
  if (!panel) return;
  panel.querySelector("input").value = turn;
  panel.querySelector("[data-when]").textContent = turn ? `after turn ${turn} of ${panel.dataset.turns}` : "at the start";
  for (const moment of panel.querySelectorAll("[data-moment]")) moment.hidden = Number(moment.dataset.moment) !== turn;
  for (const unit of panel.querySelectorAll(".unit")) {
    for (const [name, steps] of Object.entries(JSON.parse(unit.dataset.track))) unit.dataset[name] = steps[turn];
  }
}

function stepBy(change) {
  showTurn(Number(document.querySelector(".stepper input").value) + change, true);
}

function startConversation() {
  const asked = /^#turn-(\d+)$/.exec(location.hash);
  if (asked) showTurn(Number(asked[1]), true);
  else if (document.querySelector(".learner")) showTurn(0, false);
}

document.addEventListener("click", ({ target }) => {
  const [step, cited, turn] = ["[data-step]", "[data-go]", ".tracked .turn"].map((one) => target.closest(one));
  if (target.dataset.jump) document.querySelector(target.dataset.jump)?.scrollIntoView();
  else if (step) stepBy(Number(step.dataset.step));
  else if (cited) showTurn(Number(cited.dataset.go), true);
  else if (turn) showTurn(Number(turn.dataset.turn), false);
});

document.addEventListener("input", ({ target }) => {
  if (target.matches(".stepper input")) showTurn(Number(target.value), true);
});

document.addEventListener("keydown", (event) => {
  if (event.key === "Enter" && event.target.matches("[data-go], [data-jump]")) event.target.click();
  const change = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
  if (!change || isTyping(event) || !document.querySelector(".stepper")) return;
  event.preventDefault();
  stepBy(change);
});

document.addEventListener("mouseover", ({ target }) => {
  const unit = target.closest(".unit")?.dataset.unit;
  for (const edge of document.querySelectorAll(".edge")) {
    edge.classList.toggle("near", edge.dataset.from === unit || edge.dataset.to === unit);
  }
});

startConversation();
