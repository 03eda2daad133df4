// The objects that look like one which the owner has named or corrected, to accept or refuse. A lesson is `{field, word}`.

import { openDialog, outcome } from "./dialog.js";
import { byId, figure, fileName, make, refill } from "./dom.js";
import { withKeys } from "./keys.js";
import { attempt } from "./problems.js";
import { change, json } from "./server.js";

export const LOOK_ALIKES = "page/corrections/look-alikes";
let latest = 0;

export const lessonWords = ({ field, word }) => (field === "name" ? word : `“${word}”`);

export const crop = ({ key, object, gone }) =>
  (gone ? make("i", { class: "crop" }, "Photo gone") : make("img", { class: "crop", src: `page/library/${key}/objects/${object}`, alt: "", loading: "lazy" }));

/** Pressing the chosen answer again leaves it undecided. */
function tile(thing, onChange) {
  const answer = (isYes, text, key) => withKeys(make("button", { class: text.toLowerCase(), onclick: () => onChange(thing, thing.isYes === isYes ? undefined : isYes) }, text), key);
  const buttons = [answer(true, "Yes", "Y"), answer(false, "No", "N")];
  const onkeydown = (event) => {
    const isYes = { y: true, n: false }[event.key.toLowerCase()];
    if (isYes === undefined || event.ctrlKey || event.metaKey || event.altKey) return;
    onChange(thing, isYes);
    element.nextElementSibling?.querySelector("button").focus();
  };
  const about = [thing.label, fileName(thing.path)].filter(Boolean).join(" · ");
  const element = make("li", { onkeydown }, crop(thing), make("small", { class: "muted", title: about }, about), make("div", { role: "group", "aria-label": about }, buttons));
  return { element, show: () => buttons.forEach((button, place) => (button.ariaPressed = thing.isYes === !place)) };
}

export function judgeLookAlikes({ field, word }) {
  const { body, work } = openDialog(`Which of these ${field === "name" ? "show" : "are"} ${lessonWords({ field, word })}?`);
  async function list() {
    const { found, total, examples } = await json(`${LOOK_ALIKES}/lesson?${new URLSearchParams({ field, word })}`);
    if (!found.length) return body.replaceChildren(make("p", { class: "muted" }, "No look-alikes are left."));
    const answered = (isYes) => found.filter((thing) => thing.isYes === isYes);
    const set = (things, isYes) => {
      for (const thing of things) thing.isYes = isYes;
      for (const { show } of tiles) show();
      saver.disabled = answered(undefined).length === found.length;
      saver.textContent = `Save ${answered(true).length} yes, ${answered(false).length} no`;
    };
    const onclick = () => work("Saving…", async () => {
      const verdicts = [...answered(true), ...answered(false)].map(({ key, object, label, isYes }) => [key, object, label, isYes]);
      const done = await change(LOOK_ALIKES, { field, word, verdicts }).catch(async (error) => {
        if ([404, 412].includes(error.status)) await list(); // the same answers would fail again
        throw error;
      });
      await list();
      return outcome(`Saved ${answered(true).length} yes and ${answered(false).length} no.`, done);
    });
    const [tiles, saver] = [found.map((thing) => tile(thing, (one, isYes) => set([one], isYes))), make("button", { class: "primary", onclick })];
    tiles[0].element.querySelector("button").autofocus = true;
    body.replaceChildren(
      make("div", { class: "row examples" }, examples.map(crop),
        make("span", { class: "muted" }, `Yours. Below are ${found.length < total ? `the best ${found.length} of ${figure(total)}` : "their"} look-alikes. Those that you leave stay open.`)),
      make("ul", { class: "tiles" }, tiles.map(({ element }) => element)),
      make("div", { class: "row foot" },
        make("button", { onclick: () => set(answered(undefined), true), title: "Yes to all that have no answer" }, "All yes"),
        make("button", { onclick: () => set(answered(undefined), false) }, "The rest no"), saver));
    set([]);
    byId("dialog").scrollTo(0, 0);
  }
  work("Looking…", list);
}

/** Above the grid. */
export function showSuggestions() {
  const ticket = ++latest;
  return attempt("suggestions", async () => {
    const { offers } = await json(LOOK_ALIKES);
    if (ticket !== latest) return;
    refill(byId("suggestions"), offers.length && make("span", { class: "muted" }, "Look-alikes"), offers.map((offer) =>
      make("button", { "data-key": `${offer.field} ${offer.word}`, onclick: () => judgeLookAlikes(offer) },
        crop(offer.found[0]), `${lessonWords(offer)}? `, make("small", { class: "muted" }, figure(offer.total)))));
  });
}
