// Keeping a draft and its record in the library in step.

import { holdsHalfAWord } from "./inspector.js";
import { merged } from "./merging.js";
import { clearProblem, showProblem } from "./problems.js";
import { contentOf, stateOf } from "./records.js";
import { call, json } from "./server.js";

const address = (draft) => `page/library/${draft.entry.key}`;

const NOTHING = { objects: [], relations: [], setting: [] };

function locate(draft, { key, gone, record }) {
  Object.assign(draft.entry, { key, gone });
  draft.name = (record.image?.path ?? record.image?.id ?? "photo").split(/[/\\]/).at(-1);
  draft.preview = gone ? null : `${address(draft)}/preview`;
}

/** `answer` is the server's, with a record. Edits count from that record now. */
function standOn(draft, answer) {
  locate(draft, answer);
  Object.assign(draft.entry, { version: answer.version, base: answer.record });
  draft.theirs = null;
}

export function adopt(draft, answer) {
  standOn(draft, answer);
  draft.take(answer.record);
  draft.saved = draft.state;
}

const withTheirs = (draft, mine, winner) =>
  merged(contentOf(draft.entry.base ?? NOTHING), { ...draft.content, ...mine }, contentOf(draft.theirs.record), winner);

/** In words. A caption that is still being typed counts. */
export function conflictsOf(draft) {
  if (!draft.theirs) return [];
  const typed = draft.typing.caption?.trim();
  return withTheirs(draft, typed && typed !== draft.text ? { ownCaption: typed } : {}).conflicts;
}

/** Take in their changes. So does each step of the history, or Undo would take them out again. */
function join(draft, winner) {
  const [{ content, ids }, answer] = [withTheirs(draft, {}, winner), draft.theirs];
  for (const steps of ["past", "future"]) {
    draft[steps] = draft[steps].map((step) => withTheirs(draft, step).content).map(({ record, ownCaption }) => ({ record, ownCaption }));
  }
  const { caption, ...forms } = draft.typing;
  const moved = Object.entries(forms).map(([id, form]) => [ids.get(Number(id)), { ...form, object: ids.get(form.object) }]);
  draft.typing = Object.fromEntries(moved.filter(([id]) => content.record.objects.some((item) => item.id === id)));
  if (caption !== undefined && caption !== draft.text) draft.typing.caption = caption;
  Object.assign(draft, content, { chosen: ids.get(draft.chosen) ?? null, saved: stateOf(contentOf(answer.record)) });
  standOn(draft, answer);
  draft.follow();
  draft.note = "Merged with changes made elsewhere";
}

/** The library's record is no longer the one that was opened. Only a conflict waits for the person. */
function meet(draft, answer) {
  if (!draft.unsaved) {
    Object.assign(draft, { past: [], future: [], done: "" });
    if (draft.typing.caption !== undefined && answer.record.caption) draft.typing.caption = answer.record.caption.text;
    return adopt(draft, answer);
  }
  locate(draft, answer);
  draft.theirs = answer;
  if (!conflictsOf(draft).length) join(draft);
}

export async function refresh(draft) {
  const { version } = draft.entry;
  const answer = await json(address(draft));
  if (draft.saving || draft.entry.version !== version) return;
  if (answer.version === version) standOn(draft, answer);
  else if (holdsHalfAWord(document.activeElement)) draft.theirs = answer; // it would land on whichever part took its field
  else meet(draft, answer);
}

async function put(draft, record, state) {
  try {
    const options = { method: "PUT", body: JSON.stringify(record), headers: { "If-Match": draft.entry.version } };
    const answer = await json(address(draft), options);
    standOn(draft, answer);
    draft.saved = state;
    if (answer.problem) showProblem(new Error(answer.problem), `${draft.id} sidecar`, { lasts: true }); // the queue moves on at once
    else clearProblem(`${draft.id} sidecar`);
  } catch (error) {
    if (error.status !== 412) throw error;
    const answer = await json(address(draft));
    if (answer.version === draft.entry.version) throw error; // another try would fare no better
    meet(draft, answer);
  }
}

/** Until the library has what is shown, or a conflict is in the way. */
async function write(draft) {
  draft.finishCaption();
  while (!conflictsOf(draft).length) {
    if (draft.theirs) join(draft);
    const { record, state } = await draft.finished();
    if (state !== draft.saved) await put(draft, record, state);
    if (!draft.theirs && draft.state === draft.saved) return (draft.done = "Saved");
  }
}

/** Resolves to whether the library now has the draft. A second call joins the first. */
export async function save(draft) {
  draft.saving ??= draft.during("Saving…", () => write(draft)).finally(() => (draft.saving = null));
  return (await draft.saving) && !draft.theirs;
}

export function keepMine(draft) {
  draft.finishCaption();
  join(draft, "mine");
  return save(draft);
}

/** In the conflicts alone. Undo brings the person's own side of them back. */
export function takeTheirs(draft) {
  draft.finishCaption();
  draft.edit(() => {});
  join(draft, "theirs");
  draft.onChange(draft);
}
