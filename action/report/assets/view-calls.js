// The call graph around one function, and the public functions that fuzzing does not touch.
"use strict";

const NODE = { width: 200, height: 30, across: 250, down: 38 };
const MOST_IN_COLUMN = 14;
const MOST_FOLLOWED = 200;
const ENTRY_COLUMN = { title: "Function", kind: "main", rank: (entry) => entry.function ?? "", cell: entryCell };

function isReached(node) {
  return node.covered > 0;
}

// Turns positions into nodes. Those past the end of the list were left out for size.
function linkFunctions(functions) {
  for (const node of functions) node.callers = [];
  for (const node of functions) {
    node.callees = node.calls.map((index) => functions[index]).filter(Boolean);
    for (const callee of node.callees) callee.callers.push(node);
  }
}

function functionAddress(node) {
  return ["calls", node.name, node.path, node.line];
}

// A reached public function that calls the most others says the most about the project.
function firstFunction() {
  const entries = new Set(app.page.harnesses.flatMap((harness) => harness.entry_points));
  const score = (node) =>
    (isReached(node) + node.public + entries.has(node.name)) * 1e6 + sum(node.callees, (callee) => 1 + callee.callees.length);
  return app.page.functions.reduce((best, node) => (score(node) > score(best) ? node : best));
}

// Callers, the function, its callees and theirs. No function is drawn twice.
function graphColumns(centre) {
  const drawn = new Set([centre]);
  const column = (title, nodes) => {
    const fresh = [...new Set(nodes)].filter((node) => !drawn.has(node));
    const shown = fresh.slice(0, MOST_IN_COLUMN);
    shown.forEach((node) => drawn.add(node));
    return { title, nodes: shown, rest: fresh.length - shown.length };
  };
  const callees = column("Calls", centre.callees);
  const callers = column("Called by", centre.callers);
  const further = column("Which call", callees.nodes.flatMap((node) => node.callees));
  return [callers, { title: "Function", nodes: [centre], rest: 0 }, callees, further].filter(({ nodes }) => nodes.length);
}

function drawNode(node, { x, y }, isCentre) {
  const anchor = document.createElementNS("http://www.w3.org/2000/svg", "a");
  anchor.setAttribute("href", address(...functionAddress(node)));
  anchor.append(h(`g.node.${isReached(node) ? "reached" : "missed"}${isCentre ? ".centre" : ""}`,
    h("title", `${node.name} (${node.path}:${node.line}): ${node.covered} of ${count(node.total, "line")} reached`),
    h("rect", { x, y, width: NODE.width, height: NODE.height, rx: 6 }),
    h("text", { x: x + 9, y: y + 19 }, `${isReached(node) ? "●" : "○"} ${clip(node.name, 23)}`)));
  return anchor;
}

function drawEdge(from, to, callee) {
  const [x1, y1, x2, y2] = [from.x + NODE.width, from.y + NODE.height / 2, to.x, to.y + NODE.height / 2];
  const middle = (x1 + x2) / 2;
  return h(`path.edge.${isReached(callee) ? "reached" : "missed"}`, { d: `M${x1} ${y1}C${middle} ${y1} ${middle} ${y2} ${x2} ${y2}` });
}

function callGraph(centre) {
  const columns = graphColumns(centre);
  const rows = Math.max(...columns.map(({ nodes }) => nodes.length));
  const spots = new Map(columns.flatMap(({ nodes }, across) => nodes.map((node, down) =>
    [node, { across, x: 2 + across * NODE.across, y: 26 + (down + (rows - nodes.length) / 2) * NODE.down }])));
  const edges = [...spots].flatMap(([node, from]) => node.callees
    .filter((callee) => spots.get(callee)?.across === from.across + 1)
    .map((callee) => drawEdge(from, spots.get(callee), callee)));
  const size = { width: (columns.length - 1) * NODE.across + NODE.width + 4, height: 26 + rows * NODE.down };
  return h("div.graph", h("svg", size,
    columns.map(({ title, rest }, across) => h("text.label", { x: 2 + across * NODE.across, y: 13 }, title, rest > 0 && ` (${rest} more not drawn)`)),
    edges,
    [...spots].map(([node, spot]) => drawNode(node, spot, node === centre))));
}

function reachBadge(node) {
  if (isReached(node)) return badge("good", "● reached");
  return node.callers.some(isReached) ? badge("medium", "○ one call away") : badge("neutral", "○ not reached");
}

const FUNCTION_COLUMNS = [
  {
    title: "Function",
    kind: "main",
    rank: (node) => node.name,
    cell: (node) => [link(functionAddress(node), h("code", node.name)), h("div.hint.path", `${node.path}:${node.line}`)],
  },
  { title: "Reach", rank: (node) => 2 * isReached(node) - node.callers.some(isReached), cell: reachBadge },
  { title: "Lines", rank: share, cell: meter },
  { title: "Lines missed", kind: "number", rank: (node) => node.covered - node.total, cell: (node) => number(node.total - node.covered) },
];

function callsView(name, path, line) {
  const { functions } = app.page;
  if (!functions.length) {
    return [h("h1", "Call graph"), card(null, withheldNotice("the functions reached") ||
      empty("The project's functions were not read.", prose("Run `fuzzmend run --verbose` to see why.")))];
  }
  const centre = functions.find((node) => node.name === name && node.path === path && `${node.line}` === line) ?? firstFunction();
  const shown = searched("function-search", functions, (node) => [node.name, node.path])
    .sort((one, other) => other.total - other.covered - (one.total - one.covered));
  return [
    h("h1", "Call graph"),
    h("p.subtitle", `Fuzzing reached ${number(functions.filter(isReached).length)} of ${count(functions.length, "function")}.`),
    card(h("code", centre.name),
      hint(place(centre.path, centre.line), " · ● reached, ○ not reached. Choose a function to centre on it."),
      callGraph(centre)),
    card("Functions", h("div.filters", searchBox("function-search", "Search by name or file")),
      shown.length ? table("functions", FUNCTION_COLUMNS, shown, 20) : noMatch()),
  ];
}

// No harness calls them, and no input got to them through another function.
function untouchedFunctions() {
  const reached = new Set(app.page.functions.filter(isReached).map((node) => node.name));
  return app.page.entry_points.filter((entry) => !entry.harness && !reached.has(entry.function));
}

// The lines of a function and of the unreached ones that it leads to: what a harness for it could gain.
function linesBehind(start) {
  const seen = new Set([start]);
  for (const node of seen) {
    if (seen.size > MOST_FOLLOWED) break;
    node.callees.filter((callee) => !isReached(callee)).forEach((callee) => seen.add(callee));
  }
  return sum([...seen], (node) => node.total - node.covered);
}

function untouchedTable(entries) {
  const nodes = groupBy(app.page.functions, (node) => node.name);
  const rows = entries
    .map((entry) => ({ ...entry, behind: nodes.has(entry.function) ? linesBehind(nodes.get(entry.function)[0]) : 0 }))
    .sort((one, other) => other.behind - one.behind);
  return [
    hint(prose("Those with the most code behind them come first. Name one with `--pin-entry-point`, or call it from a harness of your own.")),
    table("untouched", [
      ENTRY_COLUMN,
      { title: "Lines behind it", kind: "number", rank: (entry) => -entry.behind, cell: (entry) => entry.behind > 0 && number(entry.behind) },
      { title: "Why", kind: "wide", cell: (entry) => prose(entry.note) },
    ], rows, 15),
  ];
}

function entryCell(entry) {
  return [h("code", entry.signature ?? entry.function), h("div.hint", place(entry.path, entry.line))];
}

function apiView() {
  const all = app.page.entry_points;
  if (!all.length) {
    return [h("h1", "Public API"), card(null, empty("No public function was considered.",
      prose("Run with `--generate auto`, and check that the project installs or includes its headers.")))];
  }
  const untouched = new Set(untouchedFunctions());
  const shown = searched("api-search", all, (entry) => [entry.function, entry.path, entry.harness]);
  const [missed, touched] = [shown.filter((entry) => untouched.has(entry)), shown.filter((entry) => !untouched.has(entry))];
  const caller = (entry) => (entry.harness ? h("code", entry.harness) : h("span.hint", "seen in coverage"));
  return [
    h("h1", "Public API"),
    h("p.subtitle", `Harnesses reach ${number(all.length - untouched.size)} of ${count(all.length, "public function")}.`),
    h("div.filters", searchBox("api-search", "Search by name, file or harness")),
    !shown.length && card(null, noMatch()),
    missed.length > 0 && card("No harness touches these", untouchedTable(missed)),
    touched.length > 0 && card("Fuzzed", table("touched", [ENTRY_COLUMN, { title: "Harness", cell: caller }], touched, 25)),
  ];
}
