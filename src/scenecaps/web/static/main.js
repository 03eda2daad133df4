// The open photos, and which view is shown.

import { guardClicks, whenFree } from "./clicks.js";
import { byId, make } from "./dom.js";
import { downloadRecords } from "./downloads.js";
import { Draft } from "./draft.js";
import { setUpEditor, showEditor } from "./editor.js";
import { refresh } from "./entries.js";
import { commitTyping } from "./inspector.js";
import { setUpGrid, showLibrary } from "./library.js";
import { holdsRecords, openEntry, recordsIn, restore } from "./opening.js";
import { go, place, remember, rename } from "./place.js";
import { attempt, clearPassing, clearProblem, letRefusalsPass, showProblem, showRefusal } from "./problems.js";
import { forgetPrompts } from "./prompts.js";
import { showQueue } from "./queue.js";
import { call, json } from "./server.js";
import { dropOldPhotos, forget, keep, kept } from "./storage.js";
import { inTurn, openAwaited, patiently, setAwaited, whenOpened } from "./waiting.js";

const POLL = 2000; // milliseconds between looks at the library's file
const LASTING = { lasts: true };
const drafts = [];
let current = null;
let start = null;
let library = null;
let shownLast = null;

const fieldsOf = (draft) => ({ ...place(), photo: draft?.entry?.key, draft: draft && !draft.entry && draft.id });

function show() {
  const view = current ? (current.record ? "editor" : "waiting") : library ? "library" : "welcome";
  for (const id of ["welcome", "waiting", "library", "editor"]) byId(id).hidden = id !== view;
  byId("to-library").hidden = !library || (view === "library" && !location.hash);
  byId("skip").hidden = view !== "editor";
  document.title = current ? `${current.name} · scenecaps` : "scenecaps";
  if (view === "waiting") {
    const delay = current.delay || drafts.find((draft) => !draft.record && draft.delay)?.delay;
    byId("awaited").textContent = delay ? `${current.name} is waiting, and is tried again by itself while this tab is open.` : `Looking at ${current.name}…`;
    byId("delay").textContent = delay ?? "";
  }
  if (view === "editor") {
    rename(fieldsOf(current));
    showEditor(current);
    if (shownLast !== current) {
      showQueue(current);
      if (current.typing.caption === undefined) byId("name").focus({ preventScroll: true });
    }
  }
  shownLast = view === "editor" ? current : null;
  showStrip();
}

function showStrip() {
  const focused = [...byId("strip").querySelectorAll("button")].indexOf(document.activeElement);
  byId("open").hidden = !drafts.length || (drafts.length === 1 && current !== null);
  byId("strip").replaceChildren(...drafts.map((draft) => make("li", {},
    make("button", { class: "tab", "aria-current": String(draft === current), onclick: () => go(fieldsOf(draft)) },
      draft.preview && make("img", { src: draft.preview, alt: "" }),
      make("span", {}, `${draft.unsaved ? "● " : ""}${draft.name}${draft.record ? "" : " (waiting)"}`)),
    make("button", { class: "remove", "aria-label": `Close ${draft.name}`, onclick: () => close(draft) }, "×"))));
  byId("strip").querySelectorAll("button")[focused]?.focus();
}

function store(draft) {
  if (!(draft.record || draft.awaited) || !drafts.includes(draft)) return;
  if (draft.entry && !(draft.unsaved || draft.past.length || draft.future.length)) forget(draft.id);
  else keep(draft);
}

function changed(draft, options) {
  store(draft);
  if (options?.onlyStored) return;
  whenFree(() => (options?.onlyCaption && draft === shownLast ? showEditor(draft, options) : show()), show);
}

function drop(draft) {
  if (drafts.includes(draft)) drafts.splice(drafts.indexOf(draft), 1);
  forget(draft.id);
  clearProblem(`${draft.id} refresh`);
  URL.revokeObjectURL(draft.preview);
}

function close(draft) {
  if (draft.unsaved && !confirm(`Close ${draft.name} and lose its unsaved edits?`)) return;
  drop(draft);
  if (current === draft) rename(fieldsOf(library ? null : drafts.at(-1)));
  if (current === draft) arrive();
  else show();
}

/** Show what the address names. The library's photos stay open only while they have unsaved edits. */
function arrive() {
  const { q, photo, draft: id } = place();
  current = null; // or the edit below would write its address over the new one
  commitTyping();
  const wanted = drafts.find((one) => (photo ? one.entry?.key === photo : one.id === id));
  clearPassing();
  // A dropped file may yet be refused, and the photo that was open is then shown as it was.
  if (!wanted?.awaited) drafts.filter((one) => one !== wanted && one.entry && !(one.unsaved || one.saving)).forEach(drop);
  current = wanted ?? (photo && library ? openKey(photo) : null);
  byId("query").value = q ?? "";
  show();
  if (current) scrollTo(0, 0);
  else if (library) showLibrary(library, { isArrival: true });
}

/** The page goes on to a file that came with this one, or else back to where it was. */
function giveUp(draft, error) {
  if (draft === current && draft.batch) {
    drop(draft);
    const next = draft.batch.drafts.find((one) => drafts.includes(one));
    rename(next ? fieldsOf(next) : draft.batch.place);
    if (!next) remember(draft.batch.state);
    arrive();
  } else {
    close(draft);
  }
  if (draft.awaited) showRefusal(error);
  else showProblem(error, "open");
}

/** `load` gives it a record. Of two drafts of one library record, one without edits goes. */
async function fill(draft, load) {
  const isWanted = () => drafts.includes(draft);
  if (!isWanted()) return;
  try {
    await patiently(draft, load, isWanted);
  } catch (error) {
    return giveUp(draft, error);
  }
  const twin = isWanted() && draft.entry && drafts.find((one) => one !== draft && one.entry?.key === draft.entry.key);
  const spare = twin && [draft, twin].find((one) => !one.unsaved);
  if (spare) drop(spare);
  if (spare && current === spare) current = spare === twin ? draft : twin;
  changed(draft);
}

const afterLastFile = () => drafts.some((draft) => draft.awaited) || letRefusalsPass();
const enqueue = (draft) => inTurn(() => fill(draft, () => openAwaited(draft, library)).then(afterLastFile));

function openKey(key) {
  const draft = new Draft("the photo", changed);
  drafts.push(draft);
  fill(draft, () => openEntry(draft, key, library));
  return draft;
}

function openItem(item) {
  const draft = new Draft(item.name, changed);
  drafts.push(draft);
  setAwaited(draft, item, library);
  store(draft);
  enqueue(draft);
  return draft;
}

async function openFiles(list) {
  if (list.length) clearProblem("files");
  const isSmall = (file) => file.size <= start.maxUpload;
  for (const { name } of [...list].filter((file) => !isSmall(file))) {
    showRefusal(new Error(`${name}: too large; the limit is ${start.maxUpload / 1e6} MB`));
  }
  const files = [...list].filter(isSmall);
  const [photos, items] = [files.filter((file) => !holdsRecords(file)), []];
  for (const file of files.filter(holdsRecords)) await recordsIn(file, photos).then((found) => items.push(...found), showRefusal);
  const bare = photos.filter((photo) => !items.some((item) => item.photo === photo)).map((photo) => ({ name: photo.name, photo }));
  const batch = { drafts: [...items, ...bare].map(openItem), place: place(), state: history.state };
  for (const draft of batch.drafts) draft.batch = batch;
  if (batch.drafts.length) go(fieldsOf(batch.drafts[0]));
  afterLastFile();
}

function takeFiles() {
  byId("pick").onclick = byId("pick-first").onclick = () => byId("files").click();
  byId("files").onchange = ({ target }) => {
    openFiles(target.files);
    target.value = "";
  };
  byId("example").onclick = () => attempt("example", async () => openFiles([new File([await (await call("page/example")).blob()], "coffee.jpg")]));
  document.addEventListener("paste", ({ clipboardData }) => openFiles(clipboardData.files));
  for (const name of ["dragover", "dragleave", "drop"]) {
    document.addEventListener(name, (event) => {
      if (!event.dataTransfer.types.includes("Files")) return;
      event.preventDefault();
      document.body.classList.toggle("dropping", name === "dragover");
      if (name === "drop") openFiles(event.dataTransfer.files);
    });
  }
}

/** Whether the library's file has changed since the last look. */
async function lookAtLibrary() {
  const before = library;
  library = await json("page/library/state");
  if (before && before.id !== library.id) location.reload();
  byId("to-review").hidden = !library.flagged;
  byId("to-review").textContent = `Review (${library.flagged.toLocaleString("en")})`;
  byId("pick").title = `They are copied to ${library.added}, beside ${library.name}`;
  if (library.stamp === before?.stamp) return false;
  if (library.problems.length) showProblem(new Error(library.problems.join(" · ")), "lines", LASTING);
  else clearProblem("lines");
  return true;
}

async function catchUp() {
  const succeeded = await attempt("library", async () => {
    if (document.hidden) return;
    const isChanged = await lookAtLibrary();
    if (isChanged) forgetPrompts(current);
    if (isChanged && !current) await showLibrary(library);
    for (const draft of drafts.filter((one) => one.entry && one.record && (isChanged || one.theirs))) {
      const [record, preview, theirs] = [draft.record, draft.preview, draft.theirs?.version];
      await attempt(`${draft.id} refresh`, () => refresh(draft), LASTING);
      if (record !== draft.record || preview !== draft.preview || theirs !== draft.theirs?.version) changed(draft);
    }
    if (isChanged && current?.record) await showQueue(current);
  }, LASTING);
  if (!succeeded) library.stamp = null; // so that all is loaded again when the server is back
}

async function followLibrary() {
  await catchUp();
  setTimeout(followLibrary, POLL);
}

function setUpLibrary() {
  byId("search").hidden = false;
  byId("search").onsubmit = (event) => {
    event.preventDefault();
    go({ q: byId("query").value.trim(), facets: place().facets });
  };
  byId("to-library").onclick = () => go(current ? fieldsOf(null) : {});
  byId("to-review").onclick = () => go({ review: "1" });
  setUpGrid();
  addEventListener("librarychange", catchUp);
  addEventListener("scrollend", () => current || remember({ scroll: scrollY }));
  setTimeout(followLibrary, POLL);
}

function beforeLeaving(event) {
  if (!current) remember({ scroll: scrollY });
  commitTyping();
  if (drafts.some((draft) => draft.unsaved || draft.awaited)) event.preventDefault();
}

async function downloadAll() {
  Object.assign(byId("get-all"), { disabled: true, textContent: drafts.every((draft) => draft.record) ? "Packing…" : "Waiting for photos…" });
  await whenOpened(drafts);
  await attempt("download", () => downloadRecords(drafts, start.maxUpload));
  Object.assign(byId("get-all"), { disabled: false, textContent: "Download all" });
  drafts.forEach(store);
  show();
}

/** What this tab held before a reload. Another library's drafts stay stored until that one is served again. */
async function reopen() {
  for (const content of kept().filter(({ entry, awaited }) => [undefined, library?.id].includes((entry ?? awaited)?.library))) {
    const draft = Object.assign(new Draft("", () => {}), structuredClone(content));
    drafts.push(draft);
    if (draft.record) await attempt(`${draft.id} refresh`, () => restore(draft), LASTING);
    draft.onChange = changed;
    store(draft);
    if (place().photo && place().photo === content.entry?.key) rename(fieldsOf(draft));
  }
  drafts.filter((draft) => !draft.record).forEach(enqueue);
}

async function main() {
  history.scrollRestoration = "manual";
  start = await json("page/start");
  if (start.hasLibrary) await lookAtLibrary();
  for (const [role, words] of Object.entries(start.vocabulary)) {
    const id = role === "setting" ? "setting-words" : role;
    document.body.append(make("datalist", { id }, words.map((value) => make("option", { value }))));
  }
  setUpEditor(() => current, start.maxUpload);
  takeFiles();
  guardClicks();
  byId("get-all").onclick = downloadAll;
  await reopen();
  dropOldPhotos();
  if (library) setUpLibrary();
  addEventListener("beforeunload", beforeLeaving);
  addEventListener("pagehide", commitTyping); // phones send no beforeunload
  addEventListener("popstate", arrive);
  arrive();
}

main().catch(showProblem);
