// The queue of flagged records, in the editor.

import { byId } from "./dom.js";
import { withKeys } from "./keys.js";
import { go, place } from "./place.js";
import { attempt } from "./problems.js";
import { json } from "./server.js";

export async function showQueue(draft) {
  byId("queue").hidden = !(place().review && draft.entry);
  withKeys(byId("looks-right"), byId("queue").hidden ? null : "R");
  if (byId("queue").hidden) return;
  await attempt("queue", async () => {
    const { place: number, total, next } = await json(`page/library/${draft.entry.key}/queue`);
    byId("queue-place").textContent = number ? `${number} of ${total} to review` : `${total} left to review`;
    byId("previous").disabled = byId("next").disabled = !next;
  });
}

/** `way` is "next" or "previous". After the last one comes the grid. */
export function step(draft, way) {
  return attempt("queue", async () => {
    const { [way]: photo, place: isFlagged } = await json(`page/library/${draft.entry.key}/queue`);
    if (photo || !isFlagged) go({ review: "1", photo });
  });
}
