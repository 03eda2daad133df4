// The library's view: what the address asks for, as a grid that loads while it scrolls.

import { card } from "./cards.js";
import { byId, figure, make, photos } from "./dom.js";
import { showFacets, showFilters } from "./facets.js";
import { Grid } from "./grid.js";
import { Listing } from "./listing.js";
import { showSuggestions } from "./look_alikes.js";
import { place } from "./place.js";
import { attempt } from "./problems.js";
import { showRules } from "./rules.js";
import { selectFrom, setUpSelection, toggle } from "./selection.js";

const SELECTION_KEYS = { e: "edit-selection", a: "select-all", escape: "select-none" };
const grids = ["grid", "partial-grid"].map((id) => new Grid(byId(id), card));
let latest = 0;
let listing = null;
let isLoading = false;

const cardWith = (key) => byId("results").querySelector(`.grid [data-key="${CSS.escape(key)}"]`);
const draw = () => grids.flatMap((grid) => grid.draw());

function summary({ name }, { q, review, like, facets }, { whole, total }) {
  if (like) return `${photos(whole)}, the most alike first`;
  if (!q) return review ? `${figure(whole)} to review` : facets.length ? photos(whole) : `${photos(whole)} in ${name}`;
  if (whole) return `${figure(whole)} for “${q}”`;
  return total ? `No photo matches all of “${q}”.` : `No photo matches “${q}”. Try fewer words${facets.length ? " or filters" : ""}.`;
}

/** One request at a time, for what is in view by then, so that dragging the scroll bar cannot flood the server. */
async function fill() {
  if (!listing || byId("library").hidden) return;
  const [missing, from] = [draw(), listing];
  if (!missing.length || isLoading) return;
  isLoading = true;
  const isLoaded = await attempt("search", () => from.load(missing));
  isLoading = false;
  if (isLoaded && (from !== listing || missing.some((position) => from.at(position)))) await fill();
}

/** Null empties the view. */
function take(next) {
  const { whole = 0, total = 0, unused = [], facets, like } = (listing = next) ?? {};
  selectFrom(next);
  showFacets(place().review ? null : facets);
  showFilters(like);
  byId("unused").replaceChildren(...unused.map((words) => make("li", {}, words)));
  byId("results").classList.toggle("searched", Boolean(place().q));
  byId("partial").hidden = whole === total;
  grids[0].take(next, 0, whole);
  grids[1].take(next, whole, total - whole);
}

/** `isArrival` puts the scroll position and the keyboard back where this step of the history had them. */
export function showLibrary(library, { isArrival = false } = {}) {
  const [ticket, asked] = [++latest, place()];
  const [next, isCurrent] = [new Listing(asked), () => ticket === latest && !byId("library").hidden];
  const { key, scroll = 0 } = history.state ?? {};
  if (isArrival) byId("found").textContent = "Searching…";
  return attempt("search", async () => {
    try {
      await next.open();
      // The cards in view stay until their successors are here.
      if (!isArrival) await next.load([...byId("results").querySelectorAll("[data-position]")].map(({ dataset }) => dataset.position));
    } catch (error) {
      if (!isCurrent()) return;
      // What is shown still answers the query while the server is away.
      if (isArrival || !error.willPass) {
        take(null);
        draw();
        byId("found").textContent = "The search failed.";
      }
      throw error;
    }
    if (!isCurrent()) return;
    const focused = isArrival ? key : document.activeElement.dataset.key;
    byId("found").textContent = summary(library, asked, next);
    take(next);
    if (isArrival) scrollTo(0, scroll);
    await fill();
    if (!isCurrent()) return;
    const isFirstDue = isArrival && (asked.review || asked.like);
    (cardWith(focused) ?? (isFirstDue ? byId("grid").querySelector("button") : null))?.focus({ preventScroll: true });
    showSuggestions();
  });
}

function onKey(event) {
  const [{ target }, key] = [event, event.key?.toLowerCase()];
  if (byId("library").hidden || byId("dialog").open || target.matches("#query") || event.ctrlKey || event.metaKey || event.altKey) return;
  const [item, { columns }] = [target.closest("[data-position]"), grids[0]];
  const [position, step] = [Number(item?.dataset.position), { arrowleft: -1, arrowright: 1, arrowup: -columns, arrowdown: columns }[key]];
  if (key in SELECTION_KEYS && !byId("selection").hidden) byId(SELECTION_KEYS[key]).click();
  else if (item && key === "x") toggle(item.querySelector("input").value, position, event.shiftKey);
  else if (item && key === "m") item.querySelector(".like")?.click();
  else if (item && step) {
    const next = byId("results").querySelector(`[data-position="${position + step}"] button`);
    next?.focus({ preventScroll: true });
    next?.scrollIntoView({ block: "nearest" });
  } else return;
  event.preventDefault();
}

/** The same photos stay in view when the columns change. */
function resize() {
  if (!listing || byId("library").hidden) return;
  for (const grid of grids) {
    const { anchor, pitch, columns } = grid;
    grid.measure();
    if (anchor && (pitch !== grid.pitch || columns !== grid.columns)) grid.anchor = anchor;
  }
  fill();
}

export function setUpGrid() {
  setUpSelection();
  byId("show-rules").onclick = showRules;
  byId("skip-facets").onclick = () => byId("results").querySelector(".grid button")?.focus();
  addEventListener("scroll", fill, { passive: true });
  addEventListener("resize", resize);
  document.addEventListener("keydown", onKey);
}
