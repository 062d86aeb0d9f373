// Builds and updates elements. Data only ever becomes a text node or an attribute's value.
"use strict";

const SVG_TAGS = new Set(["svg", "g", "line", "rect", "circle", "path", "text", "title"]);

// h("td.number", {title: "…"}, children…). Null, false and empty children are left out.
function h(selector, ...content) {
  const [tag, ...classes] = selector.split(".");
  const element = SVG_TAGS.has(tag)
    ? document.createElementNS("http://www.w3.org/2000/svg", tag)
    : document.createElement(tag);
  if (classes.length) element.setAttribute("class", classes.join(" "));
  const attributes = content[0]?.constructor === Object ? content.shift() : {};
  for (const [name, value] of Object.entries(attributes)) {
    if (isPresent(value)) element.setAttribute(name, value === true ? "" : value);
  }
  for (const child of content.flat(Infinity)) {
    if (isPresent(child) && child !== "") element.append(child);
  }
  return element;
}

function isPresent(value) {
  return value !== null && value !== undefined && value !== false;
}

// Makes the children of `shown` like those of `wanted`, keeping focus, selection and open folds.
function morphChildren(shown, wanted) {
  const old = [...shown.childNodes];
  const fresh = [...wanted.childNodes];
  fresh.forEach((node, index) => (old[index] ? morph(old[index], node) : shown.append(node)));
  old.slice(fresh.length).forEach((node) => node.remove());
}

function morph(shown, wanted) {
  if (shown.nodeName !== wanted.nodeName) {
    shown.replaceWith(wanted);
  } else if (shown.nodeType === Node.TEXT_NODE) {
    if (shown.data !== wanted.data) shown.data = wanted.data;
  } else {
    const value = wanted.value;
    for (const name of shown.getAttributeNames()) {
      if (name !== "open" && !wanted.hasAttribute(name)) shown.removeAttribute(name);
    }
    for (const { name, value: text } of wanted.attributes) {
      if (shown.getAttribute(name) !== text) shown.setAttribute(name, text);
    }
    morphChildren(shown, wanted);
    if (shown.matches("input, select") && shown.value !== value) shown.value = value;
  }
}
