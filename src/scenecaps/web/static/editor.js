// The editor's buttons, and drawing it anew after each change.

import { showAbout } from "./about.js";
import { setUpCaption, showCaption } from "./caption_view.js";
import { byId, lightUp, make, percent } from "./dom.js";
import { downloadDrawing, downloadRecords } from "./downloads.js";
import { conflictsOf, keepMine, save, takeTheirs } from "./entries.js";
import { drawArrows, showGraph } from "./graph_view.js";
import { holdsHalfAWord, showInspector, WORD_FIELD } from "./inspector.js";
import { withKeys } from "./keys.js";
import { showPhoto, sizeOf, startPointing } from "./photo_view.js";
import { go, place } from "./place.js";
import { attempt } from "./problems.js";
import { showPrompts } from "./prompts.js";
import { step } from "./queue.js";

const QUEUE_KEYS = { n: "next", p: "previous", r: "looks-right" };
const KEYS = {
  undo: "Control+Z", redo: "Control+Shift+Z", save: "Control+S", next: "N", previous: "P", "caption-done": "Enter", "caption-cancel": "Escape",
  "more-like": "M",
};
const keyed = (key) => document.querySelector(`[data-key="${key}"]`);
let inspected = null;
let shown = null;

export function showEditor(draft, { onlyCaption = false } = {}) {
  const [before, chosenBefore] = [document.activeElement, inspected];
  const typed = holdsHalfAWord(before) ? before.value : null;
  const isSelected = before.matches(WORD_FIELD) && before.value && before.selectionEnd - before.selectionStart === before.value.length;
  if (typed !== null) before.value = before.defaultValue; // or taking the field away would count as an edit
  showCaption(draft);
  if (!onlyCaption) {
    showPhoto(draft);
    showGraph(draft);
    showInspector(draft);
  }
  showTools(draft);
  showAbout(draft);
  showPrompts(draft);
  if (draft.chosen !== null && draft.chosen !== inspected) revealChosen();
  inspected = draft.chosen;
  // The keyboard keeps its place, and half a word is not lost.
  const after = before.isConnected ? before : keyed(before.dataset.key);
  if (!before.isConnected) (after ?? keyed(`node ${draft.chosen}`) ?? byId("add-object")).focus({ preventScroll: true });
  const isSameField = after && (after === before || (draft === shown && draft.chosen === chosenBefore));
  if (isSameField && typed !== null) after.value = typed;
  shown = draft;
  if (after && after !== before && after.matches(WORD_FIELD)) {
    after.setSelectionRange(isSelected ? 0 : after.value.length, after.value.length);
  }
}

/** Its box and its Label field, with the least scrolling. */
function revealChosen() {
  if (byId("boxes").querySelector(".chosen")) byId("photo").scrollIntoView({ block: "nearest" });
  byId("inspector").querySelector(".identity")?.scrollIntoView({ block: "nearest" });
}

function showTools(draft) {
  const [{ hidden }, conflicts] = [draft, conflictsOf(draft)];
  const states = [draft.busy, conflicts.length ? "Not saved: settle the conflict first" : draft.unsaved ? "Unsaved edits" : draft.done, draft.note];
  byId("delete-hidden").hidden = !hidden;
  byId("delete-hidden").textContent = `Delete ${hidden} hidden`;
  byId("state").textContent = states.filter(Boolean).join(" · ");
  byId("name").textContent = draft.name;
  byId("name").title = draft.record.image?.path ?? "";
  byId("reasons").textContent = draft.reasons.map((reason) => `Check: ${reason}`).join(" · ");
  byId("looks-right").hidden = !draft.record.review?.length;
  byId("conflict").hidden = !conflicts.length;
  const list = byId("conflict").querySelector("ul");
  if (list.textContent !== conflicts.join("")) list.replaceChildren(...conflicts.map((words) => make("li", {}, words))); // an alert is read out anew
  byId("get-drawing").disabled = !draft.hasPhoto;
  byId("undo").disabled = !draft.past.length;
  byId("redo").disabled = !draft.future.length;
  byId("threshold").value = draft.threshold;
  byId("threshold").nextElementSibling.value = draft.threshold ? `≥ ${percent(draft.threshold)}` : "all";
  byId("detail").checked = draft.detail === "full";
  byId("more-like").hidden = !(draft.entry && draft.record.image_vector);
  byId("save").hidden = !draft.entry;
}

function addBox(draft, box) {
  draft.addBox(box);
  keyed("label")?.select();
}

async function copy(text) {
  if (!navigator.clipboard) throw new Error("Browsers let a page copy only on localhost or over HTTPS. Select the caption instead.");
  await navigator.clipboard.writeText(text);
  byId("copy").textContent = "Copied";
  setTimeout(() => (byId("copy").textContent = "Copy"), 1500);
}

async function acceptIt(draft) {
  if (draft.record.review?.length) draft.edit((record) => delete record.review);
  if (draft.entry && (await save(draft)) && place().review) await step(draft, "next");
}

/** Escape takes back what is being typed, and else clears the choice. */
function escape(draft, target) {
  if (!holdsHalfAWord(target)) return draft.choose(null);
  target.value = target.defaultValue;
  target.dispatchEvent(new Event("input"));
}

/** `current` gives the draft that is shown, if any. */
export function setUpEditor(current, maxUpload) {
  setUpCaption(current);
  for (const [id, keys] of Object.entries(KEYS)) withKeys(byId(id), keys);
  const actions = {
    undo: (draft) => draft.undo(),
    redo: (draft) => draft.redo(),
    copy: (draft) => attempt("copy", () => copy(draft.typing.caption ?? draft.text)),
    save,
    "delete-hidden": (draft) => draft.deleteHidden(),
    "keep-mine": keepMine,
    "take-theirs": takeTheirs,
    "looks-right": acceptIt,
    "more-like": (draft) => go({ like: draft.entry.key }),
    next: (draft) => step(draft, "next"),
    previous: (draft) => step(draft, "previous"),
    skip: () => (byId("graph").querySelector("button") ?? byId("add-object")).focus(),
    "draw-box": () => byId("draw-box").setAttribute("aria-pressed", byId("photo").classList.toggle("drawing")),
    "add-object": (draft) => addBox(draft, [0.3, 0.3, 0.7, 0.7].map((share, side) => Math.round(share * sizeOf(draft)[side % 2]))),
    "get-drawing": (draft) => draft.during("Drawing…", () => downloadDrawing(draft)),
    "get-record": (draft) => draft.during("Packing…", () => downloadRecords([draft], maxUpload)),
  };
  for (const [id, act] of Object.entries(actions)) byId(id).onclick = () => act(current());
  byId("threshold").oninput = ({ target }) => current().setThreshold(Number(target.value));
  byId("detail").onchange = ({ target }) => current().setDetail(target.checked ? "full" : "brief");
  byId("photo").onpointerdown = (event) => startPointing(event, current(), (box) => addBox(current(), box));
  for (const name of ["pointerover", "focusin"]) document.addEventListener(name, ({ target }) => lightUp(target));
  new ResizeObserver(drawArrows).observe(byId("graph"));

  document.addEventListener("keydown", (event) => {
    const [{ target }, key, draft] = [event, event.key?.toLowerCase(), current()];
    if (!draft?.record || target.matches("#query") || event.isComposing || byId("dialog").open) return;
    const isTyping = target.matches("textarea") || holdsHalfAWord(target);
    const hasControl = event.ctrlKey || event.metaKey;
    if (key === "escape") escape(draft, target);
    if (hasControl && key === "s" && draft.entry) {
      event.preventDefault();
      target.blur();
      save(draft);
    }
    if (hasControl && ["z", "y"].includes(key) && !isTyping) {
      event.preventDefault();
      actions[event.shiftKey || key === "y" ? "redo" : "undo"](draft);
    }
    const isBare = !(hasControl || event.altKey || event.repeat || target.matches("input, select, textarea"));
    if (isBare && key in QUEUE_KEYS && !byId("queue").hidden) actions[QUEUE_KEYS[key]](draft);
    if (isBare && key === "m" && !byId("more-like").hidden) actions["more-like"](draft);
    // A node that has the keyboard deletes itself, and on an edge or a cross the key would seem to mean that part.
    if (isBare && ["delete", "backspace"].includes(key) && !target.matches(".node, .edge, .remove")) keyed("Delete")?.click();
  });
}
