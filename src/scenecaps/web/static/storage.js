// What outlives a reload: this tab's drafts in its session storage, and their photos in IndexedDB.

const PREFIX = "scenecaps-draft/1 ";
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

export function keep(id, content) {
  try {
    sessionStorage.setItem(PREFIX + id, JSON.stringify(content));
  } catch { /* as above */ }
}

export function forget(id) {
  try {
    sessionStorage.removeItem(PREFIX + id);
  } catch { /* as above */ }
  withPhotos((photos) => photos.delete(id));
}

/** In the order in which they were opened. */
export function kept() {
  try {
    const keys = Object.keys(sessionStorage).filter((key) => key.startsWith(PREFIX)).sort();
    return keys.map((key) => JSON.parse(sessionStorage.getItem(key)));
  } catch {
    return [];
  }
}

export async function dropOldPhotos() {
  const old = await withPhotos((photos) => photos.index("time").getAllKeys(IDBKeyRange.upperBound(Date.now() - KEPT_FOR)));
  for (const id of old ?? []) withPhotos((photos) => photos.delete(id));
}
