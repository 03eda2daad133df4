// Filling a draft: from a photo, from a downloaded record, or from what a reload left.

import { adopt, refresh } from "./entries.js";
import { asFile, call, form, json, nullIfAbsent } from "./server.js";
import { keptPhoto } from "./storage.js";

export const holdsRecords = (file) => /\.(zip|jsonl?)$/i.test(file.name);

async function attach(draft, photo, record) {
  draft.photo = photo;
  if (!photo) return;
  // The record knows which way a sidecar had turned the photo.
  const fields = form(["photo", photo], ["record", asFile({ image: record?.image, objects: [] })]);
  draft.preview = URL.createObjectURL(await (await call("page/preview", fields)).blob());
}

function asEntry(draft, library, answer) {
  Object.assign(draft, { entry: { library: library.id }, photo: null });
  adopt(draft, answer);
}

async function asLoose(draft, record, photo) {
  await attach(draft, photo, record);
  draft.take(record);
  draft.saved = draft.state;
}

export async function openPhoto(draft, photo, library) {
  const answer = await json(library ? "page/library" : "api/describe", form(["photo", photo]));
  if (library) asEntry(draft, library, answer);
  else await asLoose(draft, answer, photo);
}

/** Each record of a ZIP or JSON Lines file, with its photo from the file or from among `photos`. */
export async function recordsIn(file, photos) {
  const { items } = await json("page/unpack", form(["file", file]));
  return items.map(({ record, photo }) => {
    const name = (record.image?.path ?? file.name).split(/[/\\]/).at(-1);
    const bytes = photo && Uint8Array.from(atob(photo), (character) => character.charCodeAt(0));
    return { name, record, photo: bytes ? new File([bytes], name) : photos.find((one) => one.name === name) ?? null };
  });
}

/** In a library it becomes an unsaved edit of that photo's record. */
export async function openRecord(draft, { record, photo }, library) {
  let answer = library && await json("page/library/lookup", { method: "POST", body: JSON.stringify(record) }).catch(nullIfAbsent);
  if (library && photo && (!answer || answer.gone)) answer = await json("page/library", form(["photo", photo]));
  if (!answer) return asLoose(draft, record, photo);
  asEntry(draft, library, answer);
  // What the library gained since the download stays, where the download has no say: other fields, and a person's caption.
  const { kind, review, writing, ...own } = answer.record;
  const isKept = own.caption?.source === "person" && record.caption?.source !== "person";
  draft.edit(() => draft.take({ ...own, ...record, image: own.image, ...(isKept && { caption: own.caption, references: own.references }) }));
}

export async function openEntry(draft, key, library) {
  asEntry(draft, library, await json(`page/library/${key}`));
}

export async function restore(draft) {
  if (draft.stale) draft.follow();
  if (draft.entry) await refresh(draft);
  else await attach(draft, await keptPhoto(draft.id), draft.record);
}
