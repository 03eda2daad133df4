// The caption, whose words point at their objects.

import { byId, make, tiedTo } from "./dom.js";
import { acceptOffer, declineOffer, openOffer } from "./offers.js";

const CHANGES = { changed: "Change", added: "Add", removed: "Remove" };
const MAX_PINNED = 0.2; // of the window's height
const ONE_COLUMN = matchMedia("(max-width: 820px)"); // as in editor.css

export function wordsOf({ text, mentions }, draft) {
  const characters = [...text]; // mentions count code points
  const pieces = [];
  let done = 0;
  for (const { start, end } of mentions) {
    if (start < done) continue;
    const ids = mentions.filter((one) => one.start === start).map((one) => one.object);
    const word = { ...tiedTo(ids), "data-key": `word ${start}`, tabindex: -1, onclick: () => draft.choose(ids[0]) };
    pieces.push(characters.slice(done, start).join(""), make("button", word, characters.slice(start, end).join("")));
    done = end;
  }
  return [...pieces, characters.slice(done).join("")];
}

export function showCaption(draft) {
  const { ownCaption, record } = draft;
  byId("caption").classList.toggle("stale", draft.stale && ownCaption === null);
  byId("caption-card").classList.toggle("full", draft.detail === "full");
  byId("caption").replaceChildren(...(ownCaption === null && record.caption ? wordsOf(record.caption, draft) : [draft.text]));
  const useIt = make("button", { onclick: () => draft.edit(() => (draft.ownCaption = null)) }, "Use this one");
  byId("aside").replaceChildren(...(ownCaption === null ? [] : [`From the graph: ${record.caption?.text ?? ""}`, useIt]));
  const [field, typed] = [byId("own-caption"), draft.typing.caption];
  const isOpening = field.hidden && typed !== undefined;
  if (typed === undefined && byId("caption-card").contains(document.activeElement) && !field.hidden) byId("name").focus({ preventScroll: true });
  for (const id of ["own-caption", "caption-done", "caption-cancel"]) byId(id).hidden = typed === undefined;
  for (const id of ["caption", "edit-caption"]) byId(id).hidden = typed !== undefined;
  if (typed !== undefined && field.value !== typed) field.value = typed;
  if (isOpening) field.focus();
  pinIfSmall();
  showOffer(typed === undefined ? openOffer(draft) : null);
}

/** The caption stays in sight on a scrolled page, unless it would take the room of the photo and the fields. */
function pinIfSmall() {
  const height = byId("caption-card").offsetHeight;
  const isPinned = byId("caption-card").classList.toggle("pinned", !ONE_COLUMN.matches && height <= MAX_PINNED * innerHeight);
  byId("editor").style.setProperty("--pinned", `${isPinned ? height : 0}px`);
}

function showOffer(offer) {
  const [changes, list] = [offer?.changes ?? [], byId("offer").querySelector("ul")];
  if (!changes.length && byId("offer").contains(document.activeElement)) byId("edit-caption").focus();
  const isNew = byId("offer").hidden && changes.length;
  byId("offer").hidden = !changes.length;
  const items = changes.map(({ kind, words }) => make("li", { class: kind }, make("b", {}, CHANGES[kind]), ` ${words}`));
  if (list.textContent !== items.map((item) => item.textContent).join("")) list.replaceChildren(...items); // or it is read out anew
  if (isNew) byId("offer").scrollIntoView({ block: "nearest" }); // the caption stays in sight on a scrolled page, and this does not
  if (offer?.cause) byId("aside").append(make("br"), `The graph cannot follow your words: ${offer.cause}`);
}

/** `current` gives the draft that is shown. */
export function setUpCaption(current) {
  const act = (change) => () => {
    change(current());
    current().onChange(current());
  };
  const [done, cancel] = [act((draft) => draft.finishCaption()), act((draft) => delete draft.typing.caption)];
  new ResizeObserver(pinIfSmall).observe(byId("caption-card"));
  addEventListener("resize", pinIfSmall);
  byId("edit-caption").onclick = act((draft) => (draft.typing.caption = draft.text));
  byId("accept-offer").onclick = () => acceptOffer(current());
  byId("decline-offer").onclick = () => declineOffer(current());
  byId("caption-done").onclick = done;
  byId("caption-cancel").onclick = cancel;
  byId("own-caption").oninput = ({ target }) => {
    current().typing.caption = target.value;
    current().onChange(current(), { onlyCaption: true });
  };
  byId("own-caption").onkeydown = (event) => {
    if (event.isComposing || !["Escape", "Enter"].includes(event.key)) return;
    event.preventDefault();
    event.stopPropagation();
    (event.key === "Enter" ? done : cancel)();
    byId("edit-caption").focus();
  };
}
