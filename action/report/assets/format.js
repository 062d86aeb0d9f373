// Figures and words.
"use strict";

const NUMBERS = new Intl.NumberFormat("en-US");
const SHORT_NUMBERS = new Intl.NumberFormat("en-US", { notation: "compact", maximumSignificantDigits: 3 });

function number(value) {
  return NUMBERS.format(Math.round(value));
}

function shortNumber(value) {
  return value < 100000 ? number(value) : SHORT_NUMBERS.format(value);
}

function count(value, noun, plural = `${noun}s`) {
  return `${number(value)} ${value === 1 ? noun : plural}`;
}

// Rounded down to a tenth, so that 100% means all.
function share({ covered, total }) {
  return total > 0 ? Math.floor((1000 * covered) / total) / 10 : 0;
}

function percent(counted) {
  return counted.total > 0 ? `${share(counted).toFixed(1)}%` : "–";
}

function duration(seconds) {
  const whole = Math.round(seconds);
  if (seconds < 9.95) return `${seconds.toFixed(1)} s`;
  if (whole < 60) return `${whole} s`;
  if (whole < 3600) return `${Math.floor(whole / 60)} min ${whole % 60} s`;
  return `${Math.floor(whole / 3600)} h ${Math.floor(whole / 60) % 60} min`;
}

function moment(time) {
  return (time ?? "").replace(/^(\d{4}-\d\d-\d\d)T(\d\d:\d\d).*Z$/, "$1 $2 UTC");
}

function words(name) {
  return name === "oom" ? "out of memory" : (name ?? "").replaceAll("_", " ");
}

function shortCommit(commit) {
  return commit.slice(0, 10);
}

function clip(text, length) {
  return text.length > length ? `${text.slice(0, length - 1)}…` : text;
}

function sum(items, amount) {
  return items.reduce((total, item) => total + amount(item), 0);
}

function groupBy(items, keyOf) {
  const groups = new Map();
  for (const item of items) {
    const key = keyOf(item);
    if (!groups.has(key)) groups.set(key, []);
    groups.get(key).push(item);
  }
  return groups;
}
