// A control shows the key that does the same.

import { make } from "./dom.js";

const IS_APPLE = /Mac|iP/.test(navigator.platform);
const SIGNS = IS_APPLE ? { "Control+Shift+": "⇧⌘", "Control+": "⌘", Delete: "⌫", Escape: "Esc" } : { Control: "Ctrl", Delete: "Del", Escape: "Esc" };

/** `keys` is written as in `aria-keyshortcuts`. Null takes them away. */
export function withKeys(control, keys) {
  const named = keys && IS_APPLE ? keys.replace("Control", "Meta") : keys;
  if (control.getAttribute("aria-keyshortcuts") === named) return control; // a new child under the pointer would lose its click
  control.querySelector("kbd")?.remove();
  control.removeAttribute("aria-keyshortcuts");
  if (!keys) return control;
  control.setAttribute("aria-keyshortcuts", named);
  control.append(make("kbd", { "aria-hidden": "true" }, Object.entries(SIGNS).reduce((text, sign) => text.replace(...sign), keys)));
  return control;
}
