// Browsing by date, person, place, thing and keyword. A facet is a text such as "year:2019", and the address has the chosen ones.

import { dateWords } from "./about.js";
import { byId, figure, fileName, make, refill } from "./dom.js";
import { go, place } from "./place.js";

const GROUPS = { Date: ["year", "month"], "People and pets": ["person"], Places: ["country", "region", "town"], Things: ["thing"], Keywords: ["keyword"] };
const TITLES = { month: "Months", country: "Countries", region: "Regions", town: "Towns" };
const FEW = { year: 8, month: 12, country: 3, region: 3, town: 4 };
const NARROW = matchMedia("(max-width: 820px)");
const isOpen = new Map(); // by group, once a person has said so
const inFull = new Set(); // kinds

const kindOf = (facet) => facet.split(":")[0];
const valueOf = (facet) => facet.slice(facet.indexOf(":") + 1);
const wordsOf = (facet) => (kindOf(facet) === "month" ? dateWords(valueOf(facet), "long") : valueOf(facet));

/** A year's month goes with it. */
function toggle(facet) {
  const { facets } = place();
  const goes = (one) => one === facet || (kindOf(facet) === "year" && kindOf(one) === "month");
  go({ ...place(), facets: facets.includes(facet) ? facets.filter((one) => !goes(one)) : [...facets, facet] });
}

function values(kind, counts, redraw) {
  const { facets } = place();
  if (kind === "month" && !facets.some((one) => kindOf(one) === "year")) return [];
  const all = counts.map(([value, count]) => [`${kind}:${value}`, count]);
  const shown = all.filter(([facet], rank) => inFull.has(kind) || rank < (FEW[kind] ?? 8) || facets.includes(facet));
  const onclick = () => {
    if (!inFull.delete(kind)) inFull.add(kind);
    redraw();
  };
  return [
    all.length && TITLES[kind] && make("h3", {}, TITLES[kind]),
    ...shown.map(([facet, count]) => make("button", { "aria-pressed": String(facets.includes(facet)), "data-key": facet, onclick: () => toggle(facet) },
      make("span", {}, wordsOf(facet)), " ", make("small", {}, figure(count)))),
    (inFull.has(kind) || shown.length < all.length) && make("button", { class: "more", "data-key": `more ${kind}`, onclick }, inFull.has(kind) ? "Fewer" : `${all.length - shown.length} more`),
  ].filter(Boolean);
}

/** `counts` has each kind's values among the photos that were found. On a phone one group is open at a time. */
export function showFacets(counts) {
  refill(byId("facets"), Object.entries(counts ? GROUPS : {}).map(([title, kinds]) => {
    const buttons = kinds.flatMap((kind) => values(kind, counts[kind], () => showFacets(counts)));
    const open = isOpen.get(title) ?? !NARROW.matches;
    const ontoggle = ({ target }) => target.isConnected && isOpen.set(title, target.open);
    return buttons.length && make("details", { open, name: NARROW.matches && "facets", ontoggle }, make("summary", { "data-key": title }, title), make("div", {}, buttons));
  }));
}

/** What narrows the grid, each with a way out. `like` is the card of the photo that the others are like. */
export function showFilters(like) {
  const asked = place();
  const chip = (words, onclick) => make("button", { "aria-label": `Remove the filter ${words}`, onclick }, words, " ×");
  refill(byId("filters"),
    asked.like && chip(`Like ${fileName(like?.path) ?? "a photo"}`, () => go({ ...asked, like: null })),
    asked.facets.map((facet) => chip(wordsOf(facet), () => toggle(facet))));
}
