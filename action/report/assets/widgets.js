// The pieces that several views use.
"use strict";

function address(...parts) {
  return `#/${parts.map(encodeURIComponent).join("/")}`;
}

function link(parts, ...content) {
  return h("a", { href: address(...parts) }, content);
}

function card(title, ...content) {
  return h("section.card", title && h("h2", title), content);
}

function hint(...content) {
  return h("p.hint", content);
}

function empty(what, ...advice) {
  return h("div.empty", h("strong", what), h("p", advice));
}

function fold(title, ...content) {
  return h("details.card", h("summary", title), content);
}

// Words in `backticks` become code, and so do --options, which no line break splits.
function prose(text) {
  const kinds = [(part) => part, (part) => h("code", part), (part) => h("code.option", part)];
  return (text ?? "").split(/`([^`]+)`|(?<!\S)(--[a-z][a-z-]{1,30})/).map((part, index) => part && kinds[index % 3](part));
}

function badge(tone, ...content) {
  return h(`span.badge.${tone}`, content);
}

function facts(pairs) {
  const present = pairs.filter(([, value]) => value);
  return h("dl.facts", present.map(([name, value]) => h("div", h("dt", name), h("dd", value))));
}

function bar(percentage) {
  return h("svg.bar", { "aria-hidden": "true" },
    h("rect.track", { width: "100%", height: "100%" }),
    h("rect.fill", { width: `${Math.min(100, percentage)}%`, height: "100%" }));
}

function meter(counted) {
  const title = `${number(counted.covered)} of ${number(counted.total)}`;
  return h("span.meter", { title }, bar(share(counted)), h("span", percent(counted)));
}

function hasSource(path) {
  return app.sourcePaths.has(path);
}

function place(path, line) {
  if (!path) return null;
  const label = h("span.path", line > 0 ? `${path}:${line}` : path);
  return hasSource(path) ? link(line > 0 ? ["source", path, line] : ["source", path], label) : label;
}

function command(text) {
  return h("div.command", h("pre", { tabindex: 0 }, text.trimEnd()), h("button", { "data-action": "copy" }, "Copy"));
}

// Shows the first of many items, and a button for more.
function limited(key, items, step) {
  const most = step * 4 ** (app.expansions.get(key) ?? 0);
  const rest = items.length - most;
  const button = h("button.more", { "data-action": "more", "data-key": key }, `Show more (${number(rest)} left)`);
  return [items.slice(0, most), rest > 0 && button];
}

function sorted(key, columns, rows) {
  const order = app.orders.get(key);
  const rank = columns.find((column) => column.title === order?.title)?.rank;
  if (!rank) return rows;
  const compare = (left, right) => (typeof left === "string" ? left.localeCompare(right) : left - right);
  return [...rows].sort((left, right) => order.sign * compare(rank(left), rank(right)));
}

function columnHeader(key, { title, rank, kind = "plain" }) {
  const order = app.orders.get(key);
  const sign = order?.title === title ? order.sign : 0;
  const arrow = h("span.arrow", { "aria-hidden": "true" }, ["▼", "↕", "▲"][sign + 1]);
  const button = h("button", { "data-action": "sort", "data-key": key, "data-title": title }, title, arrow);
  return h(`th.${kind}`, { scope: "col", "aria-sort": ["descending", null, "ascending"][sign + 1] },
    rank ? button : title);
}

// A column is {title, cell(row), rank(row) to sort by, kind}. On a narrow screen, rows stack.
function table(key, columns, rows, step = 50) {
  const [shown, more] = limited(key, sorted(key, columns, rows), step);
  const cell = (row, column) => h(`td.${column.kind ?? "plain"}`, { "data-title": column.title }, column.cell(row));
  return [
    h("table.list", { id: key },
      h("thead", h("tr", columns.map((column) => columnHeader(key, column)))),
      h("tbody", shown.map((row) => h("tr", columns.map((column) => cell(row, column)))))),
    more,
  ];
}

function searchBox(key, label) {
  const value = app.filters.get(key) ?? "";
  return h("input", { type: "search", id: key, "data-filter": key, placeholder: label, "aria-label": label, value });
}

function choiceBox(key, label, choices) {
  const option = (value, text) => h("option", { value, selected: app.filters.get(key) === value }, text);
  return h("select", { id: key, "data-filter": key, "aria-label": label },
    option("", label), choices.map((choice) => option(choice, words(choice))));
}

// The items whose texts hold every word that was typed into a search box.
function searched(key, items, textsOf) {
  const terms = (app.filters.get(key) ?? "").toLowerCase().split(/\s+/);
  return items.filter((item) => {
    const text = textsOf(item).join(" ").toLowerCase();
    return terms.every((term) => text.includes(term));
  });
}

function noMatch() {
  return empty("Nothing matches.", h("button", { "data-action": "clear" }, "Clear the filters"));
}

function withheldNotice(what) {
  return app.page.findings.some((finding) => finding.pointer) &&
    empty(`This public copy leaves out ${what}.`,
      "They could point at a withheld finding. Run fuzzmend on your own machine to see them.");
}
