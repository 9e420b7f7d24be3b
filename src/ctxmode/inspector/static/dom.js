// Elements are built from nodes and text, never from markup, so no message can become part of the page.

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else if (name === "style") Object.entries(value).forEach((each) => node.style.setProperty(...each));
    else if (value !== false && value != null) node.setAttribute(name, value);
  }
  for (const child of children.flat(Infinity)) if (child) node.append(child);
  return node;
}

function builder(create) {
  return (selector, ...children) => {
    const [tag, ...classes] = selector.split(".");
    const attributes = children[0]?.constructor === Object ? children.shift() : {};
    return fill(create(tag), { class: classes.join(" ") || null, ...attributes }, children);
  };
}

/** el("a.chip", {href}, "text", ...). The attributes are optional, and falsy children are left out. */
export const el = builder((tag) => document.createElement(tag));
export const svg = builder((tag) => document.createElementNS("http://www.w3.org/2000/svg", tag));

export const spaced = (parts, gap = " ") => parts.filter(Boolean).flatMap((part, i) => (i ? [gap, part] : [part]));

export function table(headings, rows) {
  const head = el("thead", el("tr", headings.map((text) => el("th", { scope: "col" }, text))));
  const body = el("tbody", rows.map((cells) => el("tr", cells.map((cell) => el("td", cell)))));
  return el("div.scrolls", el("table", head, body));
}

export function pattern(phrase) {
  const words = phrase?.trim() ? phrase.trim().split(/\s+/) : [];
  return words.length ? new RegExp(`(${words.map((w) => w.replace(/[^\w\x80-\uffff]/g, "\\$&")).join("\\s+")})`, "i") : null;
}

/** Text with a phrase marked. */
export function marked(text, phrase) {
  const found = pattern(phrase);
  return found ? text.split(found).map((part, i) => (i % 2 ? el("mark", part) : part)) : text;
}
