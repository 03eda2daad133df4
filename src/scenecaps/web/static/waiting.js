// Dropped files that have no record yet. They go to the server one at a time, and outlast a reload and a busy library.

import { openPhoto, openRecord } from "./opening.js";
import { pause, RETRY } from "./server.js";
import { keepPhoto, keptPhoto } from "./storage.js";

let queue = Promise.resolve();

export const inTurn = (work) => (queue = queue.then(work));

/** `record` is that of a downloaded file. */
export function setAwaited(draft, { record = null, photo }, library) {
  Object.assign(draft, { photo, awaited: { library: library?.id, record, hasPhoto: Boolean(photo) } });
  if (photo) keepPhoto(draft.id, photo);
}

export async function openAwaited(draft, library) {
  const { record, hasPhoto } = draft.awaited;
  const photo = draft.photo ?? await keptPhoto(draft.id);
  if (hasPhoto && !photo) throw new Error(`${draft.name}: the browser did not keep it through the reload. Add it again.`);
  await (record ? openRecord(draft, { record, photo }, library) : openPhoto(draft, photo, library));
  draft.awaited = null;
}

/** Try again while the cause is one that passes. */
export async function patiently(draft, load, isWanted) {
  while (isWanted()) {
    try {
      return await load(draft);
    } catch (error) {
      if (!error.willPass) throw error;
      draft.delay = error.message;
      draft.onChange(draft);
      await pause(RETRY);
    }
  }
}

/** Resolves when no draft waits for its record, or those that do are held up, which may take hours. */
export async function whenOpened(drafts) {
  const waiting = () => drafts.filter((draft) => !draft.record);
  while (waiting().length && !waiting().some((draft) => draft.delay)) await pause(100);
}
