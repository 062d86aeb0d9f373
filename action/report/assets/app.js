// Loads the data, from the file or from the dashboard, and shows the view that the address names.
"use strict";

const POLL_MILLISECONDS = { live: 1000, stored: 5000 };

const app = {
  page: null,
  served: false,
  lost: null, // why the dashboard last gave no data
  sourcePaths: new Set(),
  sources: new Map(), // path to its source, to null where there is none, or to undefined while it loads
  filters: new Map(),
  orders: new Map(),
  expansions: new Map(),
};

function views() {
  return [
    { name: "", tab: "Overview", render: overviewView },
    { name: "findings", tab: "Findings", render: findingsView },
    { name: "finding", under: "findings", render: findingView },
    { name: "coverage", tab: "Coverage", render: coverageView },
    { name: "source", under: "coverage", render: sourceView },
    { name: "calls", tab: "Call graph", render: callsView },
    { name: "api", tab: "Public API", render: apiView },
    { name: "campaign", tab: "Campaign", render: campaignView },
  ];
}

function currentRoute() {
  try {
    return location.hash.split("/").slice(1).map(decodeURIComponent);
  } catch {
    return [];
  }
}

function header(current) {
  const { run, findings } = app.page;
  const open = findings.filter(isOpen).length;
  const about = [
    run.number > 0 && `run ${run.number}`,
    run.shard && `shard ${run.shard}`,
    run.commit && `commit ${shortCommit(run.commit)}`,
    run.base && `base ${shortCommit(run.base)}`,
    moment(run.started),
  ];
  const tab = ({ name, tab: label }) =>
    h("a", { href: address(name), "aria-current": name === (current.under ?? current.name) && "page" },
      label, name === "findings" && open > 0 && h("span.count", number(open)));
  return [
    h("div.masthead", h("span.brand", "fuzzmend"), h("strong", run.project), h("span.hint", about.filter(Boolean).join(" · "))),
    h("nav", { "aria-label": "Views" }, views().filter((view) => view.tab).map(tab)),
    h("div", { role: "status" }, app.lost && h("p.note.medium", app.lost)),
  ];
}

function footer() {
  const { omitted } = app.page;
  return [
    omitted.length > 0 && h("p", { id: "omitted" }, h("strong", "Left out of this page: "), omitted.join("; "),
      prose(". `report.json` and `coverage.lcov` have the figures, and `fuzzmend serve` shows the source of every file.")),
    h("p", "The same data as ", h("a", { href: app.served ? "api/report" : "./report.json" }, "JSON"), "."),
  ];
}

function render({ navigated = false } = {}) {
  if (!app.page) return;
  const [name = "", ...parameters] = currentRoute();
  const view = views().find((one) => one.name === name) ?? views()[0];
  const main = document.getElementById("main");
  if (navigated) main.replaceChildren();
  for (const [id, content] of Object.entries({ header: header(view), main: view.render(...parameters), footer: footer() })) {
    morphChildren(document.getElementById(id), h("div", content));
  }
  document.title = [main.querySelector("h1")?.textContent, app.page.run.project, "fuzzmend"].filter(Boolean).join(" · ");
  if (navigated) {
    window.scrollTo(0, 0);
    document.getElementById("target")?.scrollIntoView({ block: "center" });
  }
}

function show(page) {
  const navigated = !app.page;
  linkFunctions(page.functions);
  app.page = page;
  app.sourcePaths = new Set(page.embedded ?? page.files.map((file) => file.path));
  render({ navigated });
}

function embedded(id) {
  return JSON.parse(document.getElementById(id).textContent);
}

async function ask(path) {
  const response = await fetch(path);
  const text = await response.text();
  if (!response.ok) throw new RangeError(JSON.parse(text).error);
  return text;
}

async function loadSource(path) {
  const first = !app.sources.get(path);
  const source = await ask(`api/source?path=${encodeURIComponent(path)}`).then(JSON.parse, () => null);
  app.sources.set(path, source ?? app.sources.get(path) ?? null);
  if (currentRoute()[1] === path) render({ navigated: first });
}

// The file's sources are parsed when one is first wanted, so that it opens quickly.
function sourceOf(path) {
  if (!hasSource(path)) return null;
  if (app.sources.has(path)) return app.sources.get(path);
  if (app.served) {
    app.sources.set(path, undefined);
    loadSource(path);
  } else {
    app.sources = new Map(embedded("page-sources").map((source) => [source.path, source]));
  }
  return app.sources.get(path);
}

// Keeps the source on screen until its new counts arrive, and forgets the others.
function renewSources() {
  const [name, path] = currentRoute();
  const shown = name === "source" && app.sources.get(path);
  app.sources = new Map(shown ? [[path, shown]] : []);
  if (shown) loadSource(path);
}

function explain(failure) {
  app.lost = failure instanceof RangeError
    ? failure.message
    : "The dashboard has stopped, and this is the last that it showed. Open report.html, or run fuzzmend serve.";
  if (app.page) render();
  else document.getElementById("main").replaceChildren(card(null, empty("There is nothing to show yet.", app.lost)));
}

async function poll() {
  for (let last = null; ; ) {
    // A page that nobody sees asks for nothing, and so costs the campaign nothing.
    const text = document.hidden && app.page ? null : await ask("api/page").catch(explain);
    if (text && (text !== last || app.lost)) {
      const reached = app.page?.coverage;
      const page = JSON.parse(text);
      [last, app.lost] = [text, null];
      if (JSON.stringify(reached) !== JSON.stringify(page.coverage)) renewSources();
      show(page);
    }
    const pause = app.page?.live && !app.lost ? POLL_MILLISECONDS.live : POLL_MILLISECONDS.stored;
    await new Promise((resolve) => setTimeout(resolve, pause));
  }
}

const ACTIONS = {
  skip: () => document.getElementById("main").focus(),
  clear: () => app.filters.clear(),
  more: ({ dataset: { key } }) => app.expansions.set(key, (app.expansions.get(key) ?? 0) + 1),
  sort: ({ dataset: { key, title } }) => {
    const order = app.orders.get(key);
    app.orders.set(key, { title, sign: order?.title === title ? -order.sign : 1 });
  },
  // Selecting shows what was copied, and leaves it ready where the clipboard is refused.
  copy: ({ previousSibling: text }) => {
    getSelection().selectAllChildren(text);
    navigator.clipboard?.writeText(text.textContent).catch(() => {});
  },
};

document.addEventListener("DOMContentLoaded", () => {
  document.addEventListener("click", ({ target }) => {
    const button = target.closest("[data-action]");
    if (!button) return;
    ACTIONS[button.dataset.action](button);
    render();
  });
  for (const kind of ["input", "change"]) {
    document.addEventListener(kind, ({ target }) => {
      app.filters.set(target.dataset.filter, target.value);
      render();
    });
  }
  window.addEventListener("hashchange", () => {
    render({ navigated: true });
    document.getElementById("main").focus({ preventScroll: true });
  });
  const page = embedded("page-data");
  app.served = !page;
  if (page) show(page);
  else poll();
});
