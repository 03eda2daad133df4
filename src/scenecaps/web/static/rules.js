// The library's rules: making one, listing them, and taking one out.

import { openDialog, outcome } from "./dialog.js";
import { make, photos } from "./dom.js";
import { change, json } from "./server.js";

const RULES = "page/corrections/rules";

/** A rule is `{old, new}`, with null for a deletion. */
export const ruleWords = (rule) => (rule.new === null ? `Delete “${rule.old}”` : `Rename “${rule.old}” to “${rule.new}”`);

export const addRule = (rule) => change(RULES, rule);

export async function dropRule(rule) {
  const done = await change(`${RULES}/drop`, rule);
  return outcome(`The rule is out, and ${photos(done.changed)} changed back.`, done);
}

export function showRules() {
  const { body, work } = openDialog("Rules");
  async function list() {
    const { rules, file } = await json(RULES);
    const takeOut = (rule) => work("Changing the photos back…", () => dropRule(rule).finally(list));
    const about = rules.length ? `They hold in this order, for every photo and for those to come. They are kept in ${file}.`
      : "There are none yet. Rename or delete a word in a photo, and the page offers to do so in all.";
    body.replaceChildren(make("p", { class: "muted" }, about), make("ul", { class: "rules" }, rules.map((rule) => make("li", {},
      make("span", {}, ruleWords(rule)), make("button", { "aria-label": `Take out: ${ruleWords(rule)}`, onclick: () => takeOut(rule) }, "Take out")))));
  }
  work("Reading…", list);
}
