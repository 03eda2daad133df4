// The grid of a library's photos, its search, and its queue for review.

import { byId, make } from "./dom.js";
import { withKeys } from "./keys.js";
import { go, place, remember } from "./place.js";
import { attempt } from "./problems.js";
import { json } from "./server.js";

const PAGE = 60;
const MAX_HITS = 6000;
let latest = 0;
let hits = [];

function card(hit) {
  const name = hit.path?.split(/[/\\]/).at(-1);
  const picture = hit.gone ? make("span", { class: "gone" }, "Photo gone") : make("img", { src: `page/library/${hit.key}/thumbnail`, alt: "", loading: "lazy" });
  const grounds = [hit.by.length && `by ${hit.by.join(", ")}`, hit.lacks.length && `lacks ${hit.lacks.join(", ")}`];
  const onclick = () => {
    remember({ scroll: scrollY, key: hit.key });
    go({ ...place(), photo: hit.key });
  };
  return make("li", {}, make("button", { title: hit.path, "data-key": hit.key, onclick },
    picture, hit.match && make("strong", {}, hit.match), make("span", { class: hit.match && "muted" }, hit.caption),
    make("small", { class: "muted" }, [name, ...grounds].filter(Boolean).join(" · ")),
    hit.review?.length && make("small", { class: "flag" }, `Check: ${hit.review.join("; ")}`)));
}

function summary({ name, photos, flagged }, { q, review }, more) {
  if (!q) return review ? `${flagged.toLocaleString("en")} to review` : `${photos.toLocaleString("en")} photos in ${name}`;
  const whole = hits.filter((hit) => hit.whole).length;
  if (whole) return `${more && whole === hits.length ? "The best " : ""}${whole} for “${q}”`;
  return hits.length ? `No photo matches all of “${q}”.` : `No photo matches “${q}”. Try fewer words.`;
}

function showFailure() {
  hits = [];
  for (const id of ["grid", "partial-grid"]) byId(id).replaceChildren();
  byId("partial").hidden = byId("more").hidden = true;
  byId("found").textContent = "The search failed.";
}

/** `isArrival` puts the scroll position and the keyboard back where this step of the history had them. */
export function showLibrary(library, { isArrival = false, isMore = false } = {}) {
  const [ticket, asked] = [++latest, place()];
  const [start, count] = isMore ? [hits.length, PAGE] : [0, Math.min(Math.max(history.state?.count ?? 0, PAGE), MAX_HITS)];
  const focused = isArrival ? history.state?.key : document.activeElement.dataset.key;
  if (isArrival) byId("found").textContent = "Searching…";
  return attempt("search", async () => {
    const fields = new URLSearchParams({ q: asked.q ?? "", review: Boolean(asked.review), start, count });
    const answer = await json(`page/library?${fields}`).catch((error) => {
      if (ticket !== latest || byId("library").hidden) return null;
      // What is shown still answers the query after "Show more", or while the server is away.
      if (isArrival || !(isMore || error.willPass)) showFailure();
      throw error;
    });
    if (ticket !== latest || byId("library").hidden) return;
    hits = [...hits.slice(0, start), ...answer.hits];
    for (const [id, whole] of [["grid", true], ["partial-grid", false]]) {
      byId(id)[isMore ? "append" : "replaceChildren"](...answer.hits.filter((hit) => hit.whole === whole).map(card));
    }
    byId("partial").hidden = hits.every((hit) => hit.whole);
    byId("more").hidden = !answer.more;
    byId("found").textContent = summary(library, asked, answer.more);
    const cards = [...byId("library").querySelectorAll("li button")];
    (cards.find((one) => one.dataset.key === focused) ?? (isArrival && asked.review ? cards[0] : null))?.focus({ preventScroll: true });
    if (isArrival) scrollTo(0, history.state?.scroll ?? 0);
    remember({ count: hits.length });
  });
}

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
