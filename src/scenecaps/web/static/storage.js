// What outlives a reload: this tab's drafts in its session storage, and their photos in IndexedDB.

const PREFIX = "scenecaps-draft/1 ";
const STEPS = "scenecaps-steps/1 ";
const MAX_STEPS = 50; // of Undo, and as many of Redo
const KEPT_FOR = 7 * 24 * 3600 * 1000; // a closed tab cannot take its photos along, so later ones do

const settled = (request) => new Promise((resolve, reject) => {
  request.onsuccess = () => resolve(request.result);
  request.onerror = () => reject(request.error);
});

let database = null;

/** A browser that stores nothing still runs the page, and warns before unsaved edits are lost. */
async function withPhotos(work) {
  try {
    database ??= settled(Object.assign(indexedDB.open("scenecaps"), {
      onupgradeneeded: ({ target }) => target.result.createObjectStore("photos").createIndex("time", "time"),
    }));
    return await settled(work((await database).transaction("photos", "readwrite").objectStore("photos")));
  } catch {
    return undefined;
  }
}

export const keepPhoto = (id, photo) => withPhotos((photos) => photos.put({ photo, time: Date.now() }, id));

export async function keptPhoto(id) {
  const photo = (await withPhotos((photos) => photos.get(id)))?.photo ?? null;
  if (photo) await keepPhoto(id, photo);
  return photo;
}

const keysOf = (prefix) => Object.keys(sessionStorage).filter((key) => key.startsWith(prefix));

/** Whether the browser did it. */
function tried(work) {
  try {
    work();
    return true;
  } catch {
    return false;
  }
}

/** Where room is short, the histories give way to the edits themselves. */
export function keep(draft) {
  const keepEdits = () => sessionStorage.setItem(PREFIX + draft.id, JSON.stringify(draft));
  const steps = { past: draft.past.slice(-MAX_STEPS), future: draft.future.slice(-MAX_STEPS) };
  tried(() => sessionStorage.removeItem(STEPS + draft.id));
  if (tried(keepEdits)) return tried(() => sessionStorage.setItem(STEPS + draft.id, JSON.stringify(steps)));
  tried(() => keysOf(STEPS).forEach((key) => sessionStorage.removeItem(key)));
  tried(keepEdits);
}

export function forget(id) {
  tried(() => [PREFIX, STEPS].forEach((prefix) => sessionStorage.removeItem(prefix + id)));
  withPhotos((photos) => photos.delete(id));
}

/** In the order in which they were opened. */
export function kept() {
  const [drafts, read] = [[], (key) => JSON.parse(sessionStorage.getItem(key))];
  tried(() => keysOf(PREFIX).sort().forEach((key) => drafts.push({ ...read(key), ...read(key.replace(PREFIX, STEPS)) })));
  return drafts;
}

export async function dropOldPhotos() {
  const old = await withPhotos((photos) => photos.index("time").getAllKeys(IDBKeyRange.upperBound(Date.now() - KEPT_FOR)));
  for (const id of old ?? []) withPhotos((photos) => photos.delete(id));
}
