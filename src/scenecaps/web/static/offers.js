// Correcting by typing: the offer to change the graph to match a typed caption.

import { attempt } from "./problems.js";
import { stateOf } from "./records.js";
import { asFile, form, json } from "./server.js";

const GRAPH = ["objects", "relations", "setting", "kind", "writing"];
const stateFor = (draft) => stateOf({ ...draft.content, detail: null });

/** An offer is for the graph and the words that it was made for, so any other edit ends it. */
export const openOffer = (draft) => (draft.offer?.state === stateFor(draft) ? draft.offer : null);

/** The caption that is typed over, or an earlier one while the offer for that is unanswered. */
export function captionToCompare(draft) {
  return openOffer(draft)?.old ?? (draft.ownCaption === null ? draft.record.caption : { text: draft.ownCaption, source: "person" });
}

export function askForOffer(draft, old) {
  const offer = (draft.offer = { state: stateFor(draft), old, changes: [] });
  const fields = form(["record", asFile({ ...draft.record, caption: old })], ["text", draft.ownCaption], ["first_id", draft.freeId]);
  return attempt(`${draft.id} offer`, async () => {
    // Words that cannot be read are still a good caption, so that is no alarm.
    const answer = await json("page/retype", fields).catch((error) => (error.status === 422 ? { cause: error.message } : Promise.reject(error)));
    Object.assign(offer, answer);
    draft.onChange(draft, { onlyCaption: true });
  });
}

export function acceptOffer(draft) {
  const offer = openOffer(draft);
  draft.offer = null;
  const isDone = offer && draft.edit((record) => GRAPH.forEach((field) => (record[field] = offer.record[field])));
  if (isDone && draft.past.length > 1) draft.past.pop(); // one Undo takes back the words and the graph
  draft.onChange(draft);
}

export function declineOffer(draft) {
  draft.offer = null;
  draft.onChange(draft);
}
