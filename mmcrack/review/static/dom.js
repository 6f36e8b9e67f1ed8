// Small helpers for the page. Text only ever goes in as text, never as markup.

export const byId = (id) => document.getElementById(id);

export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

export function svgElement(tag, attributes = {}, ...children) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.append(...children);
  return made;
}

let toastTimer;

export function toast(message) {
  Object.assign(byId("toast"), { textContent: message, hidden: false });
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => (byId("toast").hidden = true), 2500 + 40 * message.length);
}

/** Show a dialog, and resolve to whether it was confirmed. */
export function ask(id) {
  const dialog = byId(id);
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((done) => dialog.addEventListener("close", () => done(dialog.returnValue === "ok"), { once: true }));
}

/** The number in a field: null if it is empty, and NaN if it is no number or could be read in two ways. */
export function numberIn(id) {
  const text = byId(id).value.trim();
  if (/^[1-9]\d{0,2},\d{3}$/.test(text)) return NaN;
  return text ? Number(text.replace(",", ".")) : null;
}

export function figure(value) {
  return value >= 100 ? Math.round(value).toLocaleString("en") : value.toFixed(value >= 3 ? 1 : 2);
}

export const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
