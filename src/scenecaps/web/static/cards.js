// One photo in the grid.

import { dateWords, placeWords } from "./about.js";
import { fileName, make } from "./dom.js";
import { withKeys } from "./keys.js";
import { addressOf, go, place, remember } from "./place.js";
import { isSelected, toggle } from "./selection.js";

function leave(hit, fields) {
  remember({ scroll: scrollY, key: hit.key });
  go(fields);
}

function moreLikeThis(hit) {
  const onclick = (event) => {
    if (event.ctrlKey || event.metaKey || event.shiftKey) return; // for another tab
    event.preventDefault();
    leave(hit, { like: hit.key });
  };
  return withKeys(make("a", { class: "like", href: addressOf({ like: hit.key }), onclick }, "More like this"), "M");
}

export function card(hit, position) {
  const name = fileName(hit.path);
  const picture = hit.gone ? make("span", { class: "gone" }, "Photo gone") : make("img", { src: `page/library/${hit.key}/thumbnail`, alt: "", loading: "lazy" });
  const grounds = [hit.lacks.length && `lacks ${hit.lacks.join(", ")}`, name, hit.by.length && `by ${hit.by.join(", ")}`].filter(Boolean).join(" · ");
  const when = [dateWords(hit.taken), placeWords(hit.place, ["town", "country"]) || placeWords(hit.place)].filter(Boolean).join(" · ");
  const check = hit.review?.length && `Check: ${hit.review.join("; ")}`;
  const title = [hit.match, hit.caption, when, grounds !== name && grounds, check, hit.path].filter(Boolean).join("\n"); // a card may cut them short
  const onclick = (event) => toggle(hit.key, position, event.shiftKey);
  return make("li", { "data-position": position },
    make("button", { title, "data-key": hit.key, onclick: () => leave(hit, { ...place(), photo: hit.key }) },
      picture, hit.match && make("strong", {}, hit.match), make("span", { class: `caption ${hit.match && "muted"}` }, hit.caption),
      when && make("small", { class: "when" }, when), make("small", { class: "muted" }, grounds), check && make("small", { class: "flag" }, check)),
    make("label", { class: "select" },
      make("input", { type: "checkbox", value: hit.key, checked: isSelected(hit.key), "aria-label": `Select ${name ?? "this photo"}`, onclick })),
    hit.hasVector && moreLikeThis(hit));
}
