// The messages at the top. Each has a source, whose next success takes it away.

import { byId, make } from "./dom.js";

const shown = new Map();

export function showProblem(error, source) {
  source = error.source ?? source ?? error.message;
  if (shown.get(source)?.firstChild.textContent === error.message) return;
  clearProblem(source);
  const dismiss = make("button", { "aria-label": "Dismiss", onclick: () => clearProblem(source) }, "×");
  shown.set(source, make("p", { role: "alert" }, make("span", {}, error.message), dismiss));
  byId("problems").append(shown.get(source));
}

export function clearProblem(source) {
  shown.get(source)?.remove();
  shown.delete(source);
}

/** Resolves to whether the work succeeded. */
export async function attempt(source, work) {
  try {
    await work();
    clearProblem(source);
    return true;
  } catch (error) {
    showProblem(error, source);
    return false;
  }
}
