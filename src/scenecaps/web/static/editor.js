// The editor's buttons, and drawing it anew after each change.

import { editCaption, showCaption } from "./caption_view.js";
import { byId, download, lightUp, percent, showProblem } from "./dom.js";
import { drawArrows, showGraph } from "./graph_view.js";
import { showInspector } from "./inspector.js";
import { showPhoto, sizeOf, startPointing } from "./photo_view.js";
import { countParts } from "./records.js";
import { upload } from "./server.js";

const keyed = (key) => document.querySelector(`[data-key="${key}"]`);
let inspected = null;

export function showEditor(draft, { onlyCaption = false } = {}) {
  const before = document.activeElement;
  const typed = before.matches("input[list]") && before.value !== before.defaultValue ? before.value : null;
  const isSelected = before.matches("input[list]") && before.value && before.selectionEnd - before.selectionStart === before.value.length;
  if (typed !== null) before.value = before.defaultValue; // or taking the field away would count as an edit
  showCaption(draft);
  if (!onlyCaption) {
    showPhoto(draft);
    showGraph(draft);
    showInspector(draft);
  }
  showTools(draft);
  if (draft.chosen !== null && draft.chosen !== inspected) byId("inspector").scrollIntoView({ block: "nearest" });
  inspected = draft.chosen;
  // The keyboard keeps its place, and half a word is not lost.
  const after = before.isConnected ? before : keyed(before.dataset.key);
  if (!before.isConnected) (after ?? keyed(`node ${draft.chosen}`) ?? byId("add-object")).focus({ preventScroll: true });
  if (after && typed !== null) after.value = typed;
  if (after && after !== before && after.matches("input[list]")) {
    after.setSelectionRange(isSelected ? 0 : after.value.length, after.value.length);
  }
}

function showTools(draft) {
  const hidden = countParts(draft.record) - countParts(draft.visible);
  const states = [draft.busy, ...(draft.record.review ?? []).map((reason) => `Check: ${reason}`), hidden && `${hidden} left out`, draft.unsaved && "Unsaved edits"];
  byId("state").textContent = states.filter(Boolean).join(" · ");
  byId("undo").disabled = !draft.past.length;
  byId("redo").disabled = !draft.future.length;
  byId("threshold").value = draft.threshold;
  byId("threshold").nextElementSibling.value = draft.threshold ? `≥ ${percent(draft.threshold)}` : "all";
  byId("detail").checked = draft.detail === "full";
  byId("save").hidden = !draft.entry;
  byId("save").disabled = !draft.unsaved;
}

function addBox(draft, box) {
  draft.addBox(box);
  keyed("label").select();
}

async function copy(text) {
  if (!navigator.clipboard) throw new Error("Browsers let a page copy only on localhost or over HTTPS. Select the caption instead.");
  await navigator.clipboard.writeText(text);
  byId("copy").textContent = "Copied";
  setTimeout(() => (byId("copy").textContent = "Copy"), 1500);
}

async function fetchFile(draft, route, ending) {
  const response = await upload(route, draft.photo, await draft.finished());
  download(await response.blob(), draft.name.replace(/(\.\w+)?$/, ending));
}

/** `current` gives the draft that is shown, if any. */
export function setUpEditor(current) {
  const actions = {
    undo: (draft) => draft.undo(),
    redo: (draft) => draft.redo(),
    "edit-caption": editCaption,
    copy: (draft) => copy(draft.text).catch(showProblem),
    save: (draft) => draft.during("Saving…", () => draft.save()),
    "add-object": (draft) => addBox(draft, [0.3, 0.3, 0.7, 0.7].map((share, side) => Math.round(share * sizeOf(draft)[side % 2]))),
    "get-drawing": (draft) => draft.during("Drawing…", () => fetchFile(draft, "page/drawing", ".graph.png")),
    "get-record": (draft) => draft.during("Packing…", async () => {
      const { state } = draft;
      await fetchFile(draft, "page/bundle", ".zip");
      if (!draft.entry) draft.markSaved(state);
    }),
  };
  for (const [id, act] of Object.entries(actions)) byId(id).onclick = () => act(current());
  byId("threshold").oninput = ({ target }) => current().setThreshold(Number(target.value));
  byId("detail").onchange = ({ target }) => current().setDetail(target.checked ? "full" : "brief");
  byId("photo").onpointerdown = (event) => startPointing(event, current(), (box) => addBox(current(), box));
  for (const name of ["pointerover", "focusin"]) document.addEventListener(name, ({ target }) => lightUp(target));
  new ResizeObserver(drawArrows).observe(byId("graph"));

  document.addEventListener("keydown", (event) => {
    const { target } = event;
    const isTyping = target.matches("textarea, #query") || (target.matches("input[list]") && target.value !== target.defaultValue);
    if (!current()?.record || isTyping) return;
    if (event.key === "Escape") current().choose(null);
    if ((event.ctrlKey || event.metaKey) && ["z", "y"].includes(event.key.toLowerCase())) {
      event.preventDefault();
      actions[event.shiftKey || event.key === "y" ? "redo" : "undo"](current());
    }
  });
}
