// Text enters the page only as text nodes and attribute values, so a label can never become markup.

export const byId = (id) => document.getElementById(id);

/** An element. `on…` keys are listeners, and `css` holds style properties. */
export function make(tag, { css = {}, ...attributes } = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (value !== false && value != null) element.setAttribute(name, value);
  }
  for (const [name, value] of Object.entries(css)) element.style.setProperty(name, value);
  element.append(...children.flat().filter(Boolean));
  return element;
}

export function download(blob, name) {
  const url = URL.createObjectURL(blob);
  make("a", { href: url, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(url), 60_000);
}

export const figure = (number) => number.toLocaleString("en");
export const photos = (count) => `${figure(count)} ${count === 1 ? "photo" : "photos"}`;
export const fileName = (path) => path?.split(/[/\\]/).at(-1);

/** New children. The keyboard stays on the control with the same `data-key`. */
export function refill(element, ...children) {
  const key = element.contains(document.activeElement) && document.activeElement.dataset.key;
  element.replaceChildren(...children.flat().filter(Boolean));
  if (key) element.querySelector(`[data-key="${CSS.escape(key)}"]`)?.focus({ preventScroll: true });
}

export const percent = (score) => `${Math.round(100 * score)} %`;

// All of them carry white text.
const COLOURS = ["#2563eb", "#d9560b", "#15803d", "#e11d48", "#9333ea", "#0e7f9b", "#a16207", "#c026a3", "#5b6b82", "#5f7d0c"];

/** The attributes that tie an element to objects: their colour, and lighting up together. */
export function tiedTo(ids, css = {}) {
  return { "data-objects": ids.join(" "), css: { "--colour": COLOURS[Math.abs(ids[0]) % COLOURS.length], ...css } };
}

export function lightUp(element) {
  const ids = element?.closest?.("[data-objects]")?.dataset.objects.split(" ") ?? [];
  for (const other of document.querySelectorAll("[data-objects]")) {
    other.classList.toggle("lit", other.dataset.objects.split(" ").some((id) => ids.includes(id)));
  }
}
