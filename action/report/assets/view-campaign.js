// The campaign: harnesses, crashes by round, the rounds' notes, and what time and tokens went on.
"use strict";

const MOST_HEAT_ROUNDS = 24;

function speed(harness) {
  return harness.executions_per_second || (harness.seconds ? harness.executions / harness.seconds : 0);
}

function harnessCell(harness) {
  const name = h("code", harness.name);
  const [first, ...others] = harness.entry_points;
  return [
    harness.source && !app.served ? h("a", { href: `./${harness.source}` }, name) : name,
    h("div.hint", harness.origin, first && `: ${clip(first, 50)}`, others.length > 0 && ` and ${number(others.length)} more`),
  ];
}

function harnessTable(step) {
  return table("harnesses", [
    { title: "Harness", kind: "main", rank: (harness) => harness.name, cell: harnessCell },
    { title: "Status", cell: (harness) => (harness.retired ? `retired: ${harness.retired}` : harness.activity) },
    { title: "Executions", kind: "number", rank: (harness) => -harness.executions, cell: (harness) => number(harness.executions) },
    { title: "Per second", kind: "number", rank: (harness) => -speed(harness), cell: (harness) => number(speed(harness)) },
    { title: "Corpus", kind: "number", cell: ({ corpus }) => [`${number(corpus.saved)} saved`, h("div.hint", `${number(corpus.restored)} restored`)] },
    { title: "Lines", rank: (harness) => -share(harness.coverage.lines), cell: (harness) => meter(harness.coverage.lines) },
  ], app.page.harnesses, step);
}

function heatCell(round) {
  if (!round) return h("td");
  const level = round.crashes && Math.min(3, `${round.crashes}`.length);
  const title = `Round ${round.number}, in run ${round.run}: ${count(round.crashes, "crashing input")}`;
  return h(`td.heat-${level}`, { title }, SHORT_NUMBERS.format(round.crashes));
}

function heatmap() {
  const byHarness = [...groupBy(app.page.rounds, (round) => round.harness)]
    .map(([name, rounds]) => [name, rounds.slice(-MOST_HEAT_ROUNDS)]);
  const [shown, more] = limited("heatmap", byHarness, 16);
  const numbers = [...new Set(shown.flatMap(([, rounds]) => rounds.map((round) => round.number)))].sort((one, other) => one - other);
  return [
    hint("Crashing inputs in each harness's latest rounds. Many inputs can be one bug."),
    h("div.scroller", { tabindex: 0 }, h("table.heatmap",
      h("thead", h("tr", h("th", { scope: "col" }, "Round"), numbers.map((value) => h("th", { scope: "col" }, value)))),
      h("tbody", shown.map(([name, rounds]) => h("tr",
        h("th", { scope: "row" }, h("code", name)),
        numbers.map((value) => heatCell(rounds.findLast((round) => round.number === value)))))))),
    more,
  ];
}

function timeline() {
  const [rounds, more] = limited("timeline", [...app.page.rounds].reverse(), 8);
  return [
    h("ol.timeline", rounds.map((round) => h("li",
      h("div", h("code", round.harness), ` round ${round.number}`, h("span.hint", ` · run ${round.run} · ${moment(round.time)}`)),
      round.note && h("div", prose(round.note)),
      hint(`${count(round.executions, "execution")} in ${duration(round.seconds)}, corpus of ${number(round.corpus)}, ${percent(round.coverage.lines)} of lines`)))),
    more,
  ];
}

function expenses(title, list) {
  const total = sum(list, (expense) => expense.seconds);
  return total > 0 && [
    h("h3", title),
    h("table.expenses", h("tbody", list.filter(({ seconds }) => seconds >= 0.05).map(({ name, seconds }) =>
      h("tr", h("th", { scope: "row" }, name), h("td", bar((100 * seconds) / total)), h("td.number", duration(seconds)))))),
  ];
}

function spendingCard() {
  const { time, usage, run } = app.page;
  return card("Time and tokens",
    h("p", `The run took ${duration(run.seconds.total)}, of which the build took ${duration(run.seconds.build)}.`),
    expenses("Wall clock", time.stages),
    expenses("All cores", time.cores),
    h("h3", "Model"),
    usage.requests > 0
      ? h("p", h("code", usage.model), ` (${usage.provider}): ${count(usage.requests, "request")}, ${count(usage.input_tokens, "token")} in`,
        ` (${number(usage.cached_tokens)} cached) and ${number(usage.output_tokens)} out.`)
      : hint(prose("None was used. `--llm-provider` lets one write harnesses and patches.")));
}

function campaignView() {
  const { harnesses, rounds } = app.page;
  const noRounds = () => !rounds.length && notFuzzed("No round has ended yet.");
  return [
    h("h1", "Campaign"),
    card("Harnesses", harnesses.length ? harnessTable(25) : notFuzzed("No harness is running.")),
    card("Crashes by harness and round", noRounds() || withheldNotice("crash counts and notes") || heatmap()),
    h("div.pair", card("Timeline", noRounds() || timeline()), spendingCard()),
  ];
}
