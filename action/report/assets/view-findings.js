// The list of findings, and the page of one.
"use strict";

const SEVERITIES = ["critical", "high", "medium", "low"];
const STATUSES = ["new", "regressed", "known", "dismissed", "fixed"];
const STATUS_TONES = { new: "bad", regressed: "bad", known: "neutral", dismissed: "neutral", fixed: "good" };
const CHECK_BADGES = { passed: ["good", "✓ passed"], failed: ["bad", "✗ failed"], not_run: ["neutral", "– not run"] };

function isOpen(finding) {
  return finding.status !== "fixed" && finding.status !== "dismissed";
}

function severityBadge({ severity }) {
  return severity ? badge(severity, severity) : badge("neutral", "withheld");
}

function statusBadges(finding) {
  return h("span.badges",
    badge(STATUS_TONES[finding.status], finding.status),
    finding.introduced && badge("bad", "this change"),
    finding.has_patch && isOpen(finding) && badge("accent", "patch"));
}

function findingTitle(finding) {
  if (finding.pointer) return `Withheld finding ${finding.id}`;
  return [finding.fault, finding.location.function && [" in ", h("code", finding.location.function)]];
}

const FINDING_COLUMNS = [
  {
    title: "Finding",
    kind: "main",
    rank: (finding) => finding.fault ?? "",
    cell: (finding) => [
      link(["finding", finding.id], findingTitle(finding)),
      finding.location && h("div.hint.path", `${finding.location.path}:${finding.location.line} · ${finding.id}`),
    ],
  },
  { title: "Severity", rank: (finding) => SEVERITIES.indexOf(finding.severity ?? "low"), cell: severityBadge },
  { title: "Verdict", rank: (finding) => finding.verdict ?? "", cell: (finding) => words(finding.verdict) },
  { title: "Status", rank: (finding) => STATUSES.indexOf(finding.status), cell: statusBadges },
];

function noFindings() {
  if (app.page.live) return empty("Nothing found so far.", "Findings appear here as they are triaged.");
  if (!app.page.run.executions) return notFuzzed("No findings, but this run did not fuzz.");
  return empty("No open findings.", "That holds only for the code that fuzzing reached. See ",
    link(["coverage"], "what it missed"), prose(", or give it a longer `--time`."));
}

function findingsView() {
  const all = app.page.findings;
  if (!all.length) return [h("h1", "Findings"), card(null, noFindings())];
  const choices = {
    severity: SEVERITIES,
    verdict: [...new Set(all.map((finding) => finding.verdict).filter(Boolean))],
    status: STATUSES,
  };
  const isChosen = (finding, key) => !app.filters.get(key) || app.filters.get(key) === finding[key];
  const shown = searched("finding-search", all, (finding) =>
    [finding.id, finding.fault, finding.cwe, finding.harness, finding.location?.function, finding.location?.path])
    .filter((finding) => Object.keys(choices).every((key) => isChosen(finding, key)));
  return [
    h("h1", "Findings"),
    h("div.filters",
      searchBox("finding-search", "Search by type, function, file or id"),
      Object.entries(choices).map(([key, values]) => choiceBox(key, `Any ${key}`, values)),
      h("span.hint", { role: "status" }, `${number(shown.length)} of ${number(all.length)}`)),
    card(null, shown.length ? table("findings", FINDING_COLUMNS, shown, 100) : noMatch()),
  ];
}

// Below the harness there is only the runtime and libc's start-up.
function ownPart(stack) {
  return stack.slice(0, stack.findLastIndex((frame) => frame.owner !== "system") + 1);
}

function stacksCard({ stack, crash }) {
  return stack.length > 0 && card("Stacks",
    stackList("Crash", ownPart(stack).length ? ownPart(stack) : stack),
    stackList("Freed", ownPart(crash.release)),
    stackList("Allocated", ownPart(crash.allocation)));
}

function stackList(title, stack) {
  const [frames, more] = limited(title, stack, 16);
  return frames.length > 0 && [
    h("h3", title),
    h("ol.stack", frames.map((frame) =>
      h(`li.${frame.owner}`, h("code", frame.function ?? "?"), " ",
        frame.owner === "project" ? place(frame.path, frame.line) : h("span.hint", frame.owner)))),
    more,
  ];
}

function causeCard(finding, { analysis, crash, excerpt, excerpt_line: first }) {
  return card("Root cause",
    h("p", prose(analysis.root_cause ?? crash.message), analysis.author === "model" && [" ", badge("neutral", "written by a model")]),
    excerpt && codeListing(excerpt, first, finding.location.line));
}

function reproduceCard(finding, detail) {
  return card("Reproduce",
    detail.command && [hint("In a checkout of this commit, with no state folder:"), command(detail.command)],
    hint("Where the run's state is:"), command(`fuzzmend reproduce ${finding.id}`),
    detail.input !== undefined && [
      h("h3", `Input, ${count(detail.input_size, "byte")}`),
      detail.input && textListing(detail.input),
    ]);
}

function patchCard({ patch, checks_text: tally }) {
  const columns = [
    { title: "Check", kind: "name", cell: (name) => name },
    { title: "Result", cell: (name) => badge(...CHECK_BADGES[patch.checks[name]]) },
    { title: "Evidence", kind: "wide", cell: (name) => prose(patch.evidence[name]) },
  ];
  return card(["Proposed fix ", badge("medium", "review required")],
    h("p", prose(patch.summary)),
    diffListing(patch.diff ?? ""),
    hint(`Written by a ${patch.author}. ${tally}; checks do not show that a patch is correct.`),
    table("checks", columns, Object.keys(patch.checks)));
}

function impactCard({ location }, { analysis, call_chain: chain, occurrences }) {
  const name = (place) => `${place.function} (${place.path}:${place.line})`;
  const places = [...new Set(occurrences.map(name))].filter((place) => place !== name(location));
  const rows = [
    ["Call chain", chain.length > 0 && chain.map((name, index) => [index > 0 && " → ", h("code", name)])],
    ["The same bug shows in", places.length > 0 && places.map((place, index) => [index > 0 && ", ", h("code", place)])],
    ...["reachability", "exploitability", "attack_scenario"].map((key) => [words(key), analysis[key] && prose(analysis[key])]),
  ];
  return rows.some(([, value]) => value) && card("Reach and impact", facts(rows));
}

function historyList(history) {
  return h("ol.history", history.map((event) =>
    h("li", h("strong", event.what), event.commit && [" at ", h("code", shortCommit(event.commit))],
      h("div.hint", moment(event.time)))));
}

function fileLinks(detail) {
  const paths = [detail.report, detail.reproducer, detail.bundle, detail.patch?.path, detail.target.source, detail.regression_test];
  return h("ul.files", paths.filter(Boolean).map((path) => h("li", h("a", { href: `./${path}` }, path.split("/").at(-1)))));
}

function aboutCard(finding, detail) {
  const overruled = finding.rule_verdict !== finding.verdict && detail?.analysis.author === "model";
  return h("aside.card", facts([
    ["Verdict", [h("strong", words(finding.verdict)), detail && hint(detail.meaning),
      !overruled && detail?.verdict_reason && hint(detail.verdict_reason),
      overruled && hint(`A model gave this verdict; the rules said ${words(finding.rule_verdict)}.`)]],
    ["Duplicate of", finding.duplicate_of && link(["finding", finding.duplicate_of], finding.duplicate_of)],
    ["Dismissed because", finding.dismissal],
    ["Confidence", finding.confidence],
    ["Weakness", finding.cwe],
    ["Introduced", finding.introduced_by
      ? ["by commit ", h("code", shortCommit(finding.introduced_by))]
      : isPresent(finding.introduced) && (finding.introduced ? "by this change" : "before this change")],
    ["Harness", finding.harness && [h("code", finding.harness), detail && ` (${detail.target.origin})`]],
    ["Id", h("code", finding.id)],
    ["History", detail?.history.length > 0 && historyList(detail.history)],
    ["Files", detail && !app.served && fileLinks(detail)],
  ]));
}

function detailCards(finding, detail) {
  return [
    causeCard(finding, detail),
    stacksCard(detail),
    reproduceCard(finding, detail),
    detail.patch && patchCard(detail),
    impactCard(finding, detail),
    detail.test_text && fold("Regression test", codeListing(detail.test_text)),
    detail.harness_text && fold("Harness", codeListing(detail.harness_text)),
    detail.crash.report && fold("Sanitizer's report", textListing(detail.crash.report)),
  ];
}

function findingView(id) {
  const finding = app.page.findings.find((one) => one.id === id);
  const back = h("p.back", link(["findings"], "← All findings"));
  if (!finding) return [back, card(null, empty("This report has no such finding.", "Choose one from the list."))];
  const heading = [
    back,
    h("h1", findingTitle(finding)),
    h("p.subtitle", severityBadge(finding), statusBadges(finding), place(finding.location?.path, finding.location?.line)),
  ];
  if (finding.pointer) return [heading, card(null, h("p", finding.pointer))];
  const detail = Object.hasOwn(app.page.details, id) ? app.page.details[id] : null;
  const leftOut = empty("Its details are left out of this page for size.", "They are in ", h("code", `findings/${id}/report.md`), ".");
  return [heading, h("div.with-aside", h("div", detail ? detailCards(finding, detail) : card(null, leftOut)), aboutCard(finding, detail))];
}
