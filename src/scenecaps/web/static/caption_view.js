// The caption, whose words point at their objects.

import { byId, make, tiedTo } from "./dom.js";

export function wordsOf({ text, mentions }, draft) {
  const characters = [...text]; // mentions count code points
  const pieces = [];
  let done = 0;
  for (const { start, end } of mentions) {
    if (start < done) continue;
    const ids = mentions.filter((one) => one.start === start).map((one) => one.object);
    const word = { ...tiedTo(ids), "data-key": `word ${start}`, onclick: () => draft.choose(ids[0]) };
    pieces.push(characters.slice(done, start).join(""), make("button", word, characters.slice(start, end).join("")));
    done = end;
  }
  return [...pieces, characters.slice(done).join("")];
}

export function showCaption(draft) {
  const { ownCaption, record } = draft;
  byId("caption").classList.toggle("stale", draft.stale && ownCaption === null);
  byId("caption").replaceChildren(...(ownCaption === null && record.caption ? wordsOf(record.caption, draft) : [draft.text]));
  const useIt = make("button", { onclick: () => draft.edit(() => (draft.ownCaption = null)) }, "Use this one");
  byId("aside").replaceChildren(...(ownCaption === null ? [] : [`From the graph: ${record.caption?.text ?? ""}`, useIt]));
}

export function editCaption(draft) {
  const [shown, field] = [byId("caption"), byId("own-caption")];
  const toggle = (editing) => ([shown.hidden, field.hidden] = [editing, !editing]);
  field.value = draft.text;
  toggle(true);
  field.focus();
  field.onblur = () => {
    toggle(false);
    const text = field.value.trim();
    if (text !== draft.text) draft.edit(() => (draft.ownCaption = text || null));
  };
  field.onkeydown = (event) => {
    if (event.key === "Escape") field.value = draft.text;
    if (event.key === "Escape" || (event.key === "Enter" && !event.isComposing)) {
      event.preventDefault();
      byId("edit-caption").focus();
    }
  };
}
