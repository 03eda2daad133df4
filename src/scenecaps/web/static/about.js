// What a photo says of itself: its date and place, and its owner's words. A person may have typed any of them in any form.

import { byId, make } from "./dom.js";

const DATE = /^(\d{4})-(\d\d)(?:-(\d\d))?/;

/** As much as is known, in the photo's own time. `style` is that of the month. */
export function dateWords(taken, style = "short") {
  if (!["string", "number"].includes(typeof taken)) return "";
  const [, year, month, day] = DATE.exec(taken) ?? [];
  if (!(month >= 1 && month <= 12)) return String(taken);
  return [Number(day), new Date(2000, month - 1).toLocaleString("en", { month: style }), year].filter(Boolean).join(" ");
}

export function placeWords(place, levels = ["town", "region", "country"]) {
  const names = typeof place === "string" ? [place] : levels.map((level) => place?.[level]);
  return [...new Set(names.filter((name) => name && typeof name === "string"))].join(", ");
}

/** From the library's record, since new tags are no edit and so never reach the draft's. */
export function showAbout(draft) {
  const { taken, place, as_tagged: tagged } = (draft.entry?.base ?? draft.record).image ?? {};
  byId("taken").textContent = [dateWords(taken, "long"), placeWords(place)].filter(Boolean).join(" · ");
  const rows = Object.entries({ Title: tagged?.title, Description: tagged?.description, Keywords: tagged?.keywords?.join(", ") }).filter(([, text]) => text);
  const list = byId("tagged").querySelector("dl");
  byId("tagged").hidden = !rows.length;
  if (list.textContent !== rows.flat().join("")) list.replaceChildren(...rows.flatMap(([name, text]) => [make("dt", {}, name), make("dd", {}, text)]));
}
