// Selecting photos in the grid, and renaming or deleting a word in just those.

import { openDialog, outcome } from "./dialog.js";
import { byId, figure, make, photos } from "./dom.js";
import { withKeys } from "./keys.js";
import { attempt } from "./problems.js";
import { change, post } from "./server.js";

const MAX_SELECTED = 6000;
const selected = new Set(); // keys
let listing = null;
let last = null; // the position at which a range begins

export const isSelected = (key) => selected.has(key);

function show() {
  byId("selection").hidden = !selected.size;
  byId("selected").textContent = `${figure(selected.size)} selected`;
  for (const box of byId("results").querySelectorAll(".select input")) box.checked = selected.has(box.value);
}

function clear() {
  selected.clear();
  last = null;
  show();
}

/** Another search ends the selection, or an edit would reach photos that are out of sight. */
export function selectFrom(next) {
  if (next?.id !== listing?.id) clear();
  listing = next;
}

async function setRange(start, count, isOn) {
  const from = listing;
  await attempt("selection", async () => {
    const keys = count <= MAX_SELECTED && await from.keys(start, count);
    if (!keys || (isOn && new Set([...selected, ...keys]).size > MAX_SELECTED)) throw new Error(`At most ${photos(MAX_SELECTED)} can be selected. A rule reaches them all.`);
    if (from.id === listing?.id) keys.forEach((key) => selected[isOn ? "add" : "delete"](key));
  });
  show();
}

export function toggle(key, position, isRange) {
  const [isOn, from] = [!selected.has(key), last];
  last = position;
  if (isRange && from !== null) return setRange(Math.min(from, position), Math.abs(from - position) + 1, isOn);
  selected[isOn ? "add" : "delete"](key);
  show();
}

function editSelection() {
  const keys = [...selected];
  const { body, work } = openDialog(`Change a word in ${photos(keys.length)}`);
  const old = make("select", { autofocus: true, required: true, "aria-label": "Word" });
  const renamed = make("input", { list: "objects", maxlength: 200, required: true, autocomplete: "off", autocapitalize: "none" });
  async function listWords() {
    const { words } = await post("page/corrections/words", { keys });
    old.replaceChildren(make("option", { value: "" }, "Choose…"), ...words.map(([word, count]) => make("option", { value: word }, `${word} (${figure(count)})`)));
  }
  const apply = (word) => work("Changing…", async () => {
    const words = word === null ? `Deleted “${old.value}”` : `Renamed “${old.value}” to “${word}”`;
    const done = await change("page/corrections/selection", { keys, old: old.value, new: word });
    renamed.value = "";
    await listWords();
    return outcome(`${words} in ${photos(done.changed)}.`, done);
  });
  const onsubmit = (event) => {
    event.preventDefault();
    apply(renamed.value.trim());
  };
  const onclick = () => old.reportValidity() && confirm(`Delete “${old.value}” from the selected photos? This cannot be undone.`) && apply(null);
  body.append(
    make("form", { class: "row fields", onsubmit },
      make("label", {}, "Word", old), make("label", {}, "New word", renamed),
      make("button", { class: "primary" }, "Rename"), make("button", { type: "button", class: "danger", onclick }, "Delete the word")),
    make("p", { class: "muted" }, "It is saved at once, in these photos alone, as your own edit. It makes no rule, and there is no Undo."));
  work("Reading their words…", listWords);
}

export function setUpSelection() {
  withKeys(byId("edit-selection"), "E").onclick = editSelection;
  withKeys(byId("select-all"), "A").onclick = () => setRange(0, listing.whole || listing.total, true);
  withKeys(byId("select-none"), "Escape").onclick = clear;
}
