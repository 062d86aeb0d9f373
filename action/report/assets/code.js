// Listings of C and C++, and diffs.
"use strict";

const KEYWORDS =
  "auto bool break case catch char class const constexpr continue default delete do double else enum extern " +
  "false float for goto if inline int long namespace new nullptr operator private protected public return " +
  "short signed sizeof static struct switch template this throw true try typedef typename union unsigned " +
  "using virtual void volatile while";

const TOKEN_KINDS = [
  ["comment", String.raw`//.*|/\*[^]*?(?:\*/|$(?![^]))`],
  ["string", String.raw`"(?:[^"\\\n]|\\.)*"?|'(?:[^'\\\n]|\\.){1,4}'`],
  ["keyword", String.raw`^[ \t]*#[ \t]*\w+|\b(?:${KEYWORDS.replaceAll(" ", "|")})\b`],
  ["literal", String.raw`\b\d[\w.]*`],
];
const TOKENS = new RegExp(TOKEN_KINDS.map(([, pattern]) => `(${pattern})`).join("|"), "gm");
const LONGEST_LINE = 1000;

// For each line of `text`, a list of [kind, text].
function tokenise(text) {
  const lines = [[]];
  const add = (kind, piece) =>
    piece.split("\n").forEach((part, index) => {
      if (index > 0) lines.push([]);
      if (part) lines.at(-1).push([kind, part]);
    });
  const source = text.replace(/\n$/, "").split("\n").map((line) => clip(line, LONGEST_LINE)).join("\n");
  let end = 0;
  for (const match of source.matchAll(TOKENS)) {
    add(null, source.slice(end, match.index));
    add(TOKEN_KINDS[match.slice(1).findIndex(isPresent)][0], match[0]);
    end = match.index + match[0].length;
  }
  add(null, source.slice(end));
  return lines;
}

function highlighted(tokens) {
  return tokens.map(([kind, text]) => (kind ? h(`span.${kind}`, text) : text));
}

function listing(rows) {
  return h("div.listing", { tabindex: 0 }, h("div.lines", rows));
}

function listingRow(tone, gutters, content, attributes = {}) {
  return h(`div.row.${tone}`, attributes, gutters.map((text) => h("span.gutter", text)), h("code", content));
}

function codeListing(text, firstLine = 1, markedLine = 0) {
  return listing(tokenise(text).map((tokens, index) => {
    const line = firstLine + index;
    return line === markedLine
      ? listingRow("marked", [`▶ ${line}`], highlighted(tokens))
      : listingRow("plain", [line], highlighted(tokens));
  }));
}

function diffListing(diff) {
  const lines = diff.replace(/\n$/, "").split("\n");
  const namesFile = (index) => lines[index]?.startsWith("--- ") && lines[index + 1]?.startsWith("+++ ");
  const tones = { "+": "added", "-": "removed", " ": "plain" };
  return listing(lines.map((line, index) => {
    const tone = !namesFile(index) && !namesFile(index - 1) && tones[line[0]];
    return tone
      ? listingRow(tone, [], [line[0], highlighted(tokenise(line.slice(1))[0])])
      : listingRow("heading", [], line);
  }));
}

function textListing(text) {
  return h("pre.listing", { tabindex: 0 }, text.trimEnd());
}
