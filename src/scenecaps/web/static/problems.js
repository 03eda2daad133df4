// The messages at the foot. Each has a source, whose next success takes it away.
// One that `lasts` tells of a state. Any other tells of an act, and goes with the next edit, move or failure.

import { byId, make } from "./dom.js";

const shown = new Map();
const textOf = (source) => shown.get(source)?.element.firstChild.textContent;

export function showProblem(error, source, { lasts = Boolean(error.source) } = {}) {
  source = error.source ?? source ?? error.message;
  if (textOf(source) === error.message) return;
  clearProblem(source);
  if (!lasts) clearPassing();
  const dismiss = make("button", { "aria-label": "Dismiss", onclick: () => clearProblem(source) }, "×");
  shown.set(source, { lasts, element: make("p", { role: "alert" }, make("span", {}, error.message), dismiss) });
  byId("problems").append(shown.get(source).element);
}

export function clearProblem(source) {
  shown.get(source)?.element.remove();
  shown.delete(source);
}

export function clearPassing() {
  for (const [source, { lasts }] of shown) if (!lasts) clearProblem(source);
}

/** Refused files share one message. It lasts until `letRefusalsPass`, since a person works on while the rest are read. */
export function showRefusal(error) {
  if (error.source) return showProblem(error);
  showProblem(new Error([textOf("files"), error.message].filter(Boolean).join("\n")), "files", { lasts: true });
}

export function letRefusalsPass() {
  if (shown.has("files")) shown.get("files").lasts = false;
}

/** Resolves to whether the work succeeded. */
export async function attempt(source, work, options) {
  try {
    await work();
    clearProblem(source);
    return true;
  } catch (error) {
    showProblem(error, source, options);
    return false;
  }
}
