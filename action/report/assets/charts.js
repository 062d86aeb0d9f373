// Line charts. Positions are percentages, so that a chart fits any width and its text keeps its size.
"use strict";

const MOST_SERIES = 6;
const MOST_POINTS = 80;

function niceStep(span, steps) {
  const power = 10 ** Math.floor(Math.log10(span / steps));
  return Math.max(1, power * [1, 2, 5, 10].find((factor) => factor * power * steps >= span));
}

function ticks(low, high, step) {
  const first = Math.ceil(low / step);
  return Array.from({ length: Math.floor(high / step) - first + 1 }, (_, index) => (first + index) * step);
}

function thinned(points) {
  const stride = Math.ceil(points.length / MOST_POINTS);
  return points.filter((_, index) => index % stride === 0 || index === points.length - 1);
}

function drawSeries({ name, points }, index, x, y, unit) {
  const shown = thinned(points);
  const dotted = shown.length > 25 ? shown.slice(-1) : shown;
  return h(`g.series.series-${index}`,
    shown.slice(1).map((point, before) =>
      h("line", { x1: x(shown[before].x), y1: y(shown[before].y), x2: x(point.x), y2: y(point.y) })),
    dotted.map((point) =>
      h("circle", { cx: x(point.x), cy: y(point.y), r: 3 },
        h("title", `${name}, ${unit} ${point.x}: ${point.y.toFixed(1)}%`))));
}

function legend(series) {
  return h("ul.legend", series.map(({ name, points }, index) =>
    h("li",
      h(`svg.series.series-${index}`, { "aria-hidden": "true" }, h("line", { x1: 0, x2: "100%", y1: "50%", y2: "50%" })),
      h("span", name), h("strong", `${points.at(-1).y.toFixed(1)}%`))));
}

// Each of `series` is {name, points: [{x, y}]}, where x counts a `unit` and y is a percentage.
function lineChart(series, unit) {
  const points = series.flatMap((one) => one.points);
  const left = Math.min(...points.map((point) => point.x));
  const right = Math.max(...points.map((point) => point.x));
  const highest = Math.max(1, ...points.map((point) => point.y));
  const step = niceStep(highest, 5);
  const top = Math.ceil(highest / step) * step;
  const x = (value) => `${right > left ? (100 * (value - left)) / (right - left) : 50}%`;
  const y = (value) => `${100 - (100 * value) / top}%`;
  return h("figure.chart",
    h("svg", { role: "img", "aria-label": `Coverage by ${unit}. The list below has the latest figures.` },
      ticks(0, top, step).map((value) => [
        h("line.grid", { x1: 0, x2: "100%", y1: y(value), y2: y(value) }),
        h("text", { x: -8, y: y(value), dy: 4, "text-anchor": "end" }, `${value}%`),
      ]),
      ticks(left, right, niceStep(Math.max(1, right - left), 6)).map((value) =>
        h("text", { x: x(value), y: "100%", dy: 18, "text-anchor": "middle" }, value)),
      h("text", { x: "50%", y: "100%", dy: 34, "text-anchor": "middle" }, unit),
      series.map((one, index) => drawSeries(one, index, x, y, unit))),
    legend(series));
}

function roundsChart() {
  const measured = app.page.rounds.filter((round) => round.coverage.lines.total > 0);
  const series = [...groupBy(measured, (round) => round.harness)]
    .map(([name, rounds]) => ({ name, points: rounds.map((round) => ({ x: round.number, y: share(round.coverage.lines) })) }))
    .sort((one, other) => other.points.at(-1).y - one.points.at(-1).y);
  if (!series.length) return notFuzzed("No round has been measured yet.");
  return [
    lineChart(series.slice(0, MOST_SERIES), "round"),
    series.length > MOST_SERIES && hint(`The ${MOST_SERIES} of ${series.length} harnesses that reach the most lines.`),
  ];
}

function measuredRuns() {
  const { earlier_runs: earlier, run, coverage } = app.page;
  return [...earlier.filter((one) => one.number < run.number), { ...run, coverage }]
    .filter((one) => one.coverage.lines.total > 0);
}

function runsChart() {
  const runs = measuredRuns();
  if (runs.length < 2) {
    return empty("A trend needs two runs.", "Run fuzzmend again with the same state, and it goes on from the saved corpus.");
  }
  const series = (name) => ({ name, points: runs.map((run) => ({ x: run.number, y: share(run.coverage[name]) })) });
  return lineChart([series("lines"), series("branches")], "run");
}

function notFuzzed(what) {
  return empty(what, app.page.live
    ? "This page updates itself when the first round ends."
    : prose("Run `fuzzmend run` without `--no-fuzz`, or with a longer `--time`."));
}
