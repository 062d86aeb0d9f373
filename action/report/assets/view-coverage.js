// Coverage: its trend, the guards in its way, the files, and the annotated source of one.
"use strict";

const WINDOW_LINES = 1000;

const GAP_COLUMNS = [
  {
    title: "Guard",
    kind: "main",
    cell: (gap) => [h("code", gap.guard), h("div.hint", place(gap.path, gap.line), gap.function && ` in ${gap.function}`)],
  },
  { title: "Lines behind it", kind: "number", rank: (gap) => -gap.lines_behind, cell: (gap) => number(gap.lines_behind) },
  { title: "Tried", kind: "wide", cell: (gap) => (gap.action ? prose(gap.action) : h("span.hint", "nothing yet")) },
];

const FILE_COLUMNS = [
  { title: "File", kind: "main", rank: (file) => file.path, cell: (file) => place(file.path) },
  { title: "Lines", rank: (file) => share(file.lines), cell: (file) => meter(file.lines) },
  { title: "Branches", rank: (file) => share(file.branches), cell: (file) => meter(file.branches) },
  { title: "Lines missed", kind: "number", rank: (file) => -missedLines(file), cell: (file) => number(missedLines(file)) },
];

function missedLines(file) {
  return file.lines.total - file.lines.covered;
}

function lineRanges(lines) {
  const ranges = [];
  for (const line of lines) {
    if (ranges.at(-1)?.[1] === line - 1) ranges.at(-1)[1] = line;
    else ranges.push([line, line]);
  }
  return ranges.map(([first, last]) => (first === last ? first : `${first}–${last}`)).join(", ");
}

function filesCard() {
  const { files } = app.page;
  if (!files.length) return card("Files", withheldNotice("the lines reached in each file") || notFuzzed("Coverage was not measured."));
  const shown = searched("file-search", files, (file) => [file.path]).sort((one, other) => missedLines(other) - missedLines(one));
  return card("Files",
    files.length > 10 && h("div.filters", searchBox("file-search", "Search by path")),
    shown.length ? table("files", FILE_COLUMNS, shown) : noMatch());
}

function coverageView() {
  const { gaps, unreached } = app.page;
  return [
    h("h1", "Coverage"),
    h("div.pair", card("Lines reached by round", roundsChart()), card("Coverage by run", runsChart())),
    unreached.length > 0 && card("Changed lines that no input reached",
      h("ul", unreached.map((file) => h("li", place(file.path, file.lines[0]), ` (${lineRanges(file.lines)})`)))),
    gaps.length > 0 && card("Top blocking guards",
      hint("Inputs reach these conditions but never get past them. A seed file or a dictionary token that does opens the code behind."),
      table("gaps", GAP_COLUMNS, gaps, 8)),
    filesCard(),
  ];
}

// What there is to say below each line of a file, by its number.
function annotations(path) {
  const findings = app.page.findings.filter((finding) => isOpen(finding) && finding.location?.path === path);
  const gaps = app.page.gaps.filter((gap) => gap.path === path);
  return groupBy([
    ...findings.map((finding) => ({
      line: finding.location.line,
      note: h("div.note.bad", "Finding: ", link(["finding", finding.id], finding.fault)),
    })),
    ...gaps.map((gap) => ({
      line: gap.line,
      note: h("div.note.medium", `Blocking guard: ${count(gap.lines_behind, "line")} behind `, h("code", gap.guard)),
    })),
  ], (annotation) => annotation.line);
}

function annotatedRows(source, first, last, target) {
  const hits = new Map(source.lines.map((line, index) => [line, source.line_hits[index]]));
  const partial = new Set(source.branch_lines.filter((_, index) => source.branch_hits[index] === 0));
  const notes = annotations(source.path);
  return source.tokens.slice(first - 1, last).map((tokens, index) => {
    const line = first + index;
    const runs = hits.get(line);
    const [tone, mark] =
      runs === undefined ? ["plain", ""]
      : runs === 0 ? ["missed", "✗"]
      : partial.has(line) ? ["partial", `${SHORT_NUMBERS.format(runs)} ◐`]
      : ["reached", `${SHORT_NUMBERS.format(runs)} ✓`];
    return [
      listingRow(tone, [line, mark], highlighted(tokens), { id: line === target && "target" }),
      notes.get(line)?.map((annotation) => annotation.note),
    ];
  });
}

function sourceListing(source, target) {
  source.tokens ??= tokenise(source.text);
  const total = source.tokens.length;
  const first = Math.max(1, Math.min(target - WINDOW_LINES / 2, total - WINDOW_LINES + 1));
  const last = Math.min(total, first + WINDOW_LINES - 1);
  const pager = total > WINDOW_LINES && h("p.pager",
    first > 1 && link(["source", source.path, first - 1], "↑ Earlier lines"),
    h("span.hint", `Lines ${number(first)} to ${number(last)} of ${number(total)}`),
    last < total && link(["source", source.path, last + 1], "↓ Later lines"));
  return [pager, listing(annotatedRows(source, first, last, target)), pager && pager.cloneNode(true)];
}

function sourceView(path = "", line = "") {
  const file = app.page.files.find((one) => one.path === path);
  const source = sourceOf(path);
  const missing = empty("This file's source is not here.", app.served
    ? prose("Start `fuzzmend serve` with `--source` naming the checkout.")
    : prose("`fuzzmend serve` shows every file."));
  return [
    h("p.back", link(["coverage"], "← All files")),
    h("h1.path", path),
    h("p.subtitle",
      file && h("span", `${percent(file.lines)} of lines, ${percent(file.branches)} of branches`),
      h("span.badges", badge("good", "✓ reached"), badge("medium", "◐ a branch never taken"), badge("bad", "✗ never reached"))),
    source ? sourceListing(source, Number.parseInt(line, 10) || 0) : card(null, source === null ? missing : hint("Loading…")),
  ];
}
