// What the editor asks about a library's photo: to make an edit a rule, whether this is Rex, and to go through look-alikes.

import { whenFree } from "./clicks.js";
import { correctionsOf } from "./corrections.js";
import { outcome } from "./dialog.js";
import { byId, figure, make, photos, refill, tiedTo } from "./dom.js";
import { save } from "./entries.js";
import { crop, judgeLookAlikes, lessonWords, LOOK_ALIKES } from "./look_alikes.js";
import { attempt } from "./problems.js";
import { assert } from "./records.js";
import { addRule, dropRule, ruleWords } from "./rules.js";
import { json } from "./server.js";

const MAX_ROWS = 2;
const states = new WeakMap(); // by draft
let changes = 0; // of the library
let drawn = null;

function stateOf(draft) {
  // `answers` are the server's, `closed` has the ids of rows that are done with, and `notice` tells of the last rule.
  if (!states.has(draft)) states.set(draft, { answers: new Map(), closed: new Set(), notice: null });
  return states.get(draft);
}

const redraw = (draft) => whenFree(() => draft.onChange(draft, { onlyCaption: true }), () => redraw(draft));

/** The library has changed, so the server is asked again. */
export function forgetPrompts(shown) {
  changes += 1;
  if (shown?.record) redraw(shown);
}

/** The last answer, if any, while a newer one is fetched. A prompt is a courtesy, so a failure only leaves it out. */
function answerTo(draft, path) {
  const { answers } = stateOf(draft);
  const [known, when] = [answers.get(path), `${changes} ${draft.entry.version}`];
  if (known?.when !== when) {
    const asked = { when, value: known?.value };
    answers.set(path, asked);
    json(path).catch(() => null).then((value) => {
      asked.value = value;
      redraw(draft);
    });
  }
  return known?.value;
}

/** `work` gives the next notice. */
async function withNotice(draft, text, work) {
  const state = stateOf(draft);
  state.notice = { id: "notice", text, isBusy: true };
  redraw(draft);
  let next = null;
  await attempt("rule", async () => (next = await work()));
  state.notice = next && { id: "notice", ...next };
  state.closed.delete("notice");
  redraw(draft);
}

function makeRule(draft, rule, id) {
  return withNotice(draft, "Changing the photos…", async () => {
    if (!(await save(draft))) return null;
    const done = await addRule(rule);
    stateOf(draft).closed.add(id);
    const undo = () => withNotice(draft, "Changing the photos back…", async () => ({ text: `${await dropRule(rule)} Your edit of this photo stays.` }));
    const text = `Saved. A rule changed ${figure(done.changed)} more, and holds for new photos. The library's Rules can undo it later too.`;
    return { text: outcome(text, done), actions: { "Undo the rule": undo } };
  });
}

function ruleRows(draft) {
  return correctionsOf(draft).flatMap((rule) => {
    const id = JSON.stringify(rule);
    const fields = new URLSearchParams({ photo: draft.entry.key, old: rule.old, ...(rule.new !== null && { new: rule.new }) });
    const reach = !stateOf(draft).closed.has(id) && answerTo(draft, `page/corrections/reach?${fields}`);
    if (!reach?.others) return [];
    const where = `In ${reach.isExact ? "all" : "up to"} ${photos(reach.others + 1)}`;
    return [{ id, text: `${ruleWords(rule)} everywhere?`, actions: { [where]: () => makeRule(draft, rule, id) } }];
  });
}

/** The answer is an edit like any other, and is saved at once unless other edits are unsaved. */
function answer(draft, { field, word, object }, isYes) {
  const [item, wasSaved] = [draft.record.objects.find(({ id }) => id === object), !draft.unsaved];
  const isDone = draft.edit(() => (isYes ? assert(item, { [field]: word }) : (item.is_not = [...(item.is_not ?? []), word])));
  if (isDone && wasSaved) save(draft);
}

function lookAlikeRows(draft) {
  const { questions = [], offers = [] } = answerTo(draft, `${LOOK_ALIKES}/photo?key=${draft.entry.key}`) ?? {};
  const { objects } = draft.record;
  const isOpen = ({ field, word, object, label }) => objects.some((item) => item.id === object && item.label === label && !item.is_not?.includes(word)
    && (field === "label" || !(item.name || objects.some(({ name }) => name === word))));
  return [
    ...questions.filter(isOpen).slice(0, 1).map((one) => ({
      id: `is ${one.object} ${one.word}`, text: `Is this ${lessonWords(one)}?`, things: [one], object: one.object,
      actions: { Yes: () => answer(draft, one, true), No: () => answer(draft, one, false) },
    })),
    ...offers.map((offer) => ({
      id: `like ${offer.field} ${offer.word}`, text: `${figure(offer.total)} more may be ${lessonWords(offer)}.`, things: offer.found,
      actions: { "Go through them": () => judgeLookAlikes(offer) },
    })),
  ];
}

function row(draft, { id, text, things = [], object, actions = {}, isBusy }) {
  const close = () => {
    stateOf(draft).closed.add(id);
    redraw(draft);
  };
  return make("div", { class: "row", ...(object !== undefined && tiedTo([object])) }, things.map(crop), make("span", {}, text),
    Object.entries(actions).map(([words, onclick]) => make("button", { onclick }, words)),
    !isBusy && make("button", { class: "remove", "aria-label": "Not now", onclick: close }, "×"));
}

export function showPrompts(draft) {
  const { notice, closed } = stateOf(draft);
  const all = notice?.isBusy ? [notice] : draft.entry ? [...ruleRows(draft).slice(0, 1), notice, ...lookAlikeRows(draft)] : [];
  const rows = all.filter((one) => one && (one.isBusy || !closed.has(one.id))).slice(0, MAX_ROWS);
  const look = JSON.stringify([draft.id, rows, rows.map(({ actions = {} }) => Object.keys(actions))]);
  if (look === drawn) return; // it would be read out anew, and lose a click
  drawn = look;
  byId("prompts").hidden = !rows.length;
  refill(byId("prompts"), rows.map((one) => row(draft, one)));
}
