// Learning and load curves. Each assistant has its own dash and marker as well as its own colour.
"use strict";

const darkScheme = matchMedia("(prefers-color-scheme: dark)");
const PALETTES = {
  light: ["#1f6fbf", "#d55e00", "#008a64", "#b3528b", "#9a7400", "#5c6470", "#7450c4"],
  dark: ["#78b2f2", "#f5995a", "#54c9a3", "#e59ac4", "#e0c35a", "#aeb6c2", "#b59cf2"],
};
const DASHES = [[], [7, 4], [2, 3], [10, 3, 2, 3]];
const MARKERS = ["circle", "rect", "triangle", "rectRot", "crossRot"];

function datasetsOf(line) {
  const palette = PALETTES[darkScheme.matches ? "dark" : "light"];
  const colour = palette[line.style % palette.length];
  const along = (name) => line.points.map((point) => ({ x: point.turn, y: point[name], point }));
  const band = { borderWidth: 0, pointRadius: 0, pointHitRadius: 0, pointHoverRadius: 0, backgroundColor: `${colour}16` };
  return [
    {
      label: line.label, data: along("mean"), borderColor: colour, backgroundColor: colour, borderWidth: 2, clip: 8,
      borderDash: DASHES[line.style % DASHES.length], pointStyle: MARKERS[line.style % MARKERS.length], pointRadius: 3,
    },
    { ...band, data: along("low") },
    { ...band, data: along("high"), fill: "-1" },
  ];
}

function describePoint({ dataset, raw: { point } }) {
  const interval = point.low === null ? "" : ` (${point.low.toFixed(2)} to ${point.high.toFixed(2)})`;
  return `${dataset.label}: ${point.mean.toFixed(2)}${interval}, n = ${point.n}`;
}

function drawCharts() {
  for (const old of Object.values(Chart.instances)) old.destroy();
  const [soft, faint] = darkScheme.matches ? ["#9ca5b4", "#2a2f37"] : ["#5b6575", "#e9ecf0"];
  Object.assign(Chart.defaults, { color: soft, borderColor: faint });
  Chart.defaults.font.family = getComputedStyle(document.body).fontFamily;
  for (const group of document.querySelectorAll("[data-charts]")) {
    const { kind, title, turns, charts } = JSON.parse(group.dataset.charts);
    // One scale for every level, so that the charts can be compared.
    const highest = Math.max(1, ...charts.flatMap((c) => c.lines.flatMap((l) => l.points.map((p) => p.mean))));
    const isCapacity = ({ tick }) => kind === "load" && tick?.value === 1;
    group.querySelectorAll("canvas").forEach((canvas, index) => new Chart(canvas, {
      type: "line",
      data: { datasets: charts[index].lines.flatMap(datasetsOf) },
      options: {
        animation: false,
        maintainAspectRatio: false,
        interaction: { mode: "nearest", axis: "x", intersect: false },
        scales: {
          x: { type: "linear", min: 0, max: turns, ticks: { precision: 0, maxRotation: 0 }, grid: { display: false }, title: { display: true, text: "Turn" } },
          y: {
            suggestedMin: 0, max: kind === "load" ? Math.ceil(highest * 2.2) / 2 : 1, title: { display: true, text: title },
            ticks: { stepSize: kind === "load" ? (highest > 3 ? 1 : 0.5) : 0.2 },
            grid: { color: (line) => (isCapacity(line) ? soft : faint) },
          },
        },
        plugins: {
          legend: { position: "bottom", onClick: null, labels: { usePointStyle: true, boxHeight: 7, filter: (item) => item.text } },
          tooltip: {
            filter: (item) => item.dataset.label,
            callbacks: { title: (items) => (items.length ? `Turn ${items[0].raw.x}` : ""), label: describePoint },
          },
        },
      },
    }));
  }
}

darkScheme.addEventListener("change", drawCharts);
drawCharts();
