// The open photos, and which view is shown.

import { byId, make, showProblem } from "./dom.js";
import { Draft } from "./draft.js";
import { setUpEditor, showEditor } from "./editor.js";
import { setUpLibrary } from "./library.js";
import { call } from "./server.js";

const drafts = [];
let current = null;
let start = null;
let queue = Promise.resolve(); // a drop of many photos goes one at a time
let pressed = false;
let overdue = false;

function show() {
  const view = current ? (current.record ? "editor" : "waiting") : start?.library ? "library" : "welcome";
  for (const id of ["welcome", "waiting", "library", "editor"]) byId(id).hidden = id !== view;
  byId("to-library").hidden = !start?.library || view === "library";
  if (view === "waiting") byId("waiting").lastChild.textContent = `Looking at ${current.name}…`;
  if (view === "editor") showEditor(current);
  showStrip();
}

function showStrip() {
  const focused = [...byId("strip").querySelectorAll("button")].indexOf(document.activeElement);
  byId("strip").hidden = !drafts.length || (drafts.length === 1 && current !== null);
  byId("strip").replaceChildren(...drafts.map((draft) => make("li", {},
    make("button", { class: "tab", "aria-current": String(draft === current), onclick: () => select(draft) },
      draft.preview && make("img", { src: draft.preview, alt: "" }),
      make("span", {}, `${draft.unsaved ? "● " : ""}${draft.name}${draft.record ? "" : " (waiting)"}`)),
    make("button", { class: "remove", "aria-label": `Close ${draft.name}`, onclick: () => close(draft) }, "×"))));
  byId("strip").querySelectorAll("button")[focused]?.focus();
}

function select(draft) {
  current = draft;
  show();
}

function close(draft) {
  if (!drafts.includes(draft) || (draft.unsaved && !confirm(`Close ${draft.name} and lose its unsaved edits?`))) return;
  drafts.splice(drafts.indexOf(draft), 1);
  URL.revokeObjectURL(draft.preview);
  select(current === draft ? (start.library ? null : drafts.at(-1) ?? null) : current);
}

/** A field that commits as the pointer or Tab leaves it must not take away the control that they go to. */
function changed(draft, options) {
  if (pressed) overdue = true;
  else if (options?.onlyCaption && draft === current) showEditor(draft, options);
  else show();
}

function holdRedraws() {
  pressed = true;
}

function releaseRedraws() {
  setTimeout(() => {
    pressed = false;
    if (overdue) show();
    overdue = false;
  });
}

function open(draft, load) {
  drafts.push(draft);
  queue = queue.then(() => drafts.includes(draft) && load()).then(() => changed(draft), (error) => {
    showProblem(error);
    close(draft);
  });
  return draft;
}

function openFiles(files) {
  byId("problem").hidden = true;
  const opened = [...files].map((file) => {
    const draft = new Draft(file.name, changed);
    return open(draft, () => {
      if (file.size > start.maxUpload) throw new Error(`${file.name}: too large; the limit is ${start.maxUpload / 1e6} MB`);
      return draft.describe(file);
    });
  });
  if (opened.length) select(opened[0]);
}

function openFromLibrary({ number, path }) {
  const draft = new Draft(path.split(/[/\\]/).at(-1), changed, { number });
  select(drafts.find((one) => one.entry?.number === number) ?? open(draft, () => draft.fetchFromLibrary()));
  scrollTo(0, 0);
}

function takePhotos() {
  byId("pick").onclick = byId("pick-first").onclick = () => byId("files").click();
  byId("files").onchange = ({ target }) => {
    openFiles(target.files);
    target.value = "";
  };
  byId("example").onclick = () =>
    call("page/example").then(async (response) => openFiles([new File([await response.blob()], "coffee.jpg")]), showProblem);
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

async function main() {
  byId("problem").lastChild.onclick = () => (byId("problem").hidden = true);
  start = await (await call("page/start")).json();
  for (const [role, words] of Object.entries(start.vocabulary)) {
    const id = role === "setting" ? "setting-words" : role;
    document.body.append(make("datalist", { id }, words.map((value) => make("option", { value }))));
  }
  setUpEditor(() => current);
  takePhotos();
  document.addEventListener("pointerdown", ({ target }) => target.closest("button") && holdRedraws(), true);
  for (const name of ["pointerup", "pointercancel"]) document.addEventListener(name, releaseRedraws, true);
  document.addEventListener("click", () => (pressed = false), true); // it has arrived, and may need the new controls
  document.addEventListener("keydown", ({ key }) => {
    if (key !== "Tab") return;
    holdRedraws();
    releaseRedraws();
  }, true);
  addEventListener("beforeunload", (event) => drafts.some((draft) => draft.unsaved) && event.preventDefault());
  if (start.library) {
    const search = setUpLibrary(start.library, openFromLibrary);
    byId("search").hidden = false;
    byId("search").onsubmit = byId("to-library").onclick = (event) => {
      event.preventDefault();
      select(null);
      search();
    };
    search();
  }
  show();
}

main().catch(showProblem);
