// Which models saw a part, in plain words.

import { make } from "./dom.js";

const WITNESSES = new Map([
  ["detector", ["the object detector", "finds common things, and draws their boxes"]],
  ["tagger", ["the word matcher", "compares the picture with thousands of words"]],
  ["narrator", ["the narrator", "describes the picture in sentences"]],
  ["relations", ["the relation model", "says how two boxes are related"]],
  ["interactions", ["the action model", "says what a person does"]],
  ["attributes", ["the attribute model", "says what things look like"]],
  ["reader", ["the text reader", "reads the writing in the picture"]],
  ["taught", ["the model that you taught", "finds your own words, as your examples showed them"]],
]);
const LIST = new Intl.ListFormat("en-GB");

/** A line such as "Seen by the object detector and the narrator", or nothing for a person's part. */
export function seenBy({ score, seen_by: names }) {
  if (score == null || !names?.length) return "";
  const known = names.map((name) => WITNESSES.get(name) ?? [name]);
  const title = known.filter(([, job]) => job).map(([who, job]) => `T${who.slice(1)} ${job}.`).join("\n");
  return make("small", { class: "seen-by", title }, `Seen by ${LIST.format(known.map(([who]) => who))}`);
}
