// The first page: how the run ended, whether fuzzing gets anywhere, and what to do next.
"use strict";

function outcome() {
  const { run, live } = app.page;
  if (live) return { tone: "accent", mark: "●", word: app.lost ? "Stopped" : "Running" };
  if (!run.started) return { tone: "neutral", mark: "○", word: "No run has ended yet" };
  if (run.failed) return { tone: "bad", mark: "✗", word: "Failed" };
  return run.incomplete ? { tone: "medium", mark: "!", word: "Could not tell" } : { tone: "good", mark: "✓", word: "Passed" };
}

function story() {
  const { run, harnesses, coverage, live } = app.page;
  if (!run.executions) return live ? "Harnesses are being built and tried." : "Nothing was fuzzed.";
  const reach = coverage.lines.total ? ` and reached ${percent(coverage.lines)} of the project's lines` : "";
  return `${count(harnesses.length, "harness", "harnesses")} ran ${count(run.executions, "input")}${reach}${live ? " so far" : ""}.`;
}

function outcomeBanner() {
  const { tone, mark, word } = outcome();
  const { run, live } = app.page;
  return h(`section.outcome.${tone}`,
    h("span.mark", { "aria-hidden": "true" }, mark),
    h("div", h("h1", word), !live && h("p", prose(run.reason)), hint(story())));
}

function tile(id, label, value, ...detail) {
  return h("div.tile", h("div.hint", label), h("div.value", { id }, value), detail);
}

function coverageTile(label, kind) {
  const counted = app.page.coverage[kind];
  const before = measuredRuns().filter((run) => run.number < app.page.run.number).at(-1)?.coverage[kind];
  const gain = before && counted.covered - before.covered;
  const trend = before && hint(gain ? `${gain > 0 ? "+" : "−"}${number(Math.abs(gain))} since the last run` : "as in the last run");
  return tile(kind, label, percent(counted),
    counted.total > 0 ? [hint(`${number(counted.covered)} of ${number(counted.total)}`), trend, bar(share(counted))] : hint("not measured"));
}

function tiles() {
  const { findings, run } = app.page;
  const byStatus = groupBy(findings, (finding) => finding.status);
  const tally = STATUSES.filter((status) => byStatus.has(status)).map((status) => `${byStatus.get(status).length} ${status}`);
  return h("div.tiles",
    tile("open-findings", "Open findings", number(findings.filter(isOpen).length), hint(tally.join(", ") || "none found")),
    coverageTile("Lines reached", "lines"),
    coverageTile("Branches taken", "branches"),
    tile("executions", "Executions", shortNumber(run.executions), hint(`in a run of ${duration(run.seconds.total)}`)));
}

function nextSteps() {
  const { findings, gaps, unreached } = app.page;
  const open = findings.filter((finding) => isOpen(finding) && !finding.pointer);
  const first = open.find((finding) => app.page.run.failing.includes(finding.id)) ?? open[0];
  const patched = open.filter((finding) => finding.has_patch);
  const withheld = findings.find((finding) => isOpen(finding) && finding.pointer);
  const missed = sum(unreached, (file) => file.lines.length);
  const untouched = untouchedFunctions().length;
  return [
    first && ["Start with ", link(["finding", first.id], findingTitle(first)), "."],
    withheld && `A finding is withheld. ${withheld.pointer}`,
    patched.length > 0 && ["Review ", link(["finding", patched[0].id], count(patched.length, "proposed patch", "proposed patches")), "."],
    missed > 0 && ["Test the ", link(["coverage"], count(missed, "changed line")), " that no input reached."],
    gaps.length > 0 && ["No input passes the guard at ", place(gaps[0].path, gaps[0].line),
      `, which hides ${count(gaps[0].lines_behind, "line")}. A seed or another harness may.`],
    untouched > 0 && ["Look at the ", link(["api"], count(untouched, "public function")), " that no harness reaches."],
    !app.page.live && prose("Run again with the same state, or a longer `--time`. Each run goes on from the saved corpus."),
  ].filter(Boolean);
}

function overviewView() {
  const { findings, warnings, harnesses } = app.page;
  const open = findings.filter(isOpen);
  const steps = nextSteps();
  const byRun = !app.page.live && measuredRuns().length > 2;
  return [
    outcomeBanner(),
    tiles(),
    warnings.length > 0 && card("Warnings", h("ul.warnings", warnings.map((warning) => h("li", prose(warning))))),
    card("Open findings", open.length ? table("open", FINDING_COLUMNS, open, 5) : noFindings()),
    h("div.pair",
      byRun ? card("Coverage by run", runsChart()) : card("Lines reached by round", roundsChart()),
      card("What to do next", steps.length ? h("ol.steps", steps.map((step) => h("li", step))) : hint("Let it run."))),
    harnesses.length > 0 && card("Harnesses", harnessTable(8)),
  ];
}
