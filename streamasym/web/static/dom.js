// Whatever is written into a page goes in as text. The content security policy forbids any other way.

export const byId = (id) => document.getElementById(id);

export function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

// An unchanged text is left alone, so that a screen reader does not say it again.
export function setText(id, text) {
  if (byId(id).textContent !== text) byId(id).textContent = text;
}

export function show(id, visible) {
  byId(id).hidden = !visible;
}

export const cell = (content, className = "") => element("td", { className }, content);

export const sleep = (ms) => new Promise((wake) => setTimeout(wake, ms));
