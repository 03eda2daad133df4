// Keeping a draft and its record in the library in step.

import { attempt, clearProblem, showProblem } from "./problems.js";
import { call, json } from "./server.js";

const address = (draft) => `page/library/${draft.entry.key}`;

function locate(draft, { key, gone, record }) {
  Object.assign(draft.entry, { key, gone });
  draft.name = (record.image?.path ?? record.image?.id ?? "photo").split(/[/\\]/).at(-1);
  draft.preview = gone ? null : `${address(draft)}/preview`;
}

/** `answer` is the server's, with a record. */
export function adopt(draft, answer) {
  locate(draft, answer);
  draft.entry.version = answer.version;
  draft.theirs = null;
  draft.take(answer.record, answer.isTyped);
  draft.saved = draft.state;
}

/** Edits are never replaced by what is on disk; the person chooses. */
export async function refresh(draft) {
  const { version } = draft.entry;
  const answer = await json(address(draft));
  if (draft.saving || draft.entry.version !== version) return;
  if (answer.version !== version && !draft.unsaved) {
    Object.assign(draft, { past: [], future: [], done: "" });
    adopt(draft, answer);
  } else {
    locate(draft, answer);
    draft.theirs = answer.version === version ? null : answer;
  }
}

async function put(draft) {
  const { record, state } = await draft.finished();
  try {
    const options = { method: "PUT", body: JSON.stringify(record), headers: { "If-Match": draft.entry.version } };
    const answer = await (await call(address(draft), options)).json();
    locate(draft, answer);
    draft.entry.version = answer.version;
    Object.assign(draft, { saved: state, theirs: null, done: "Saved" });
    if (answer.problem) showProblem(new Error(answer.problem), `${draft.id} sidecar`);
    else clearProblem(`${draft.id} sidecar`);
  } catch (error) {
    if (error.status !== 412) throw error;
    draft.theirs = await json(address(draft));
  }
}

/** Resolves to whether the library now has the draft. A second call joins the first. */
export function save(draft) {
  draft.finishCaption();
  if (!draft.saving && draft.state === draft.saved) {
    draft.done = "Saved";
    draft.onChange(draft);
    return Promise.resolve(true);
  }
  draft.saving ??= draft.during("Saving…", () => put(draft)).finally(() => (draft.saving = null));
  return draft.saving.then((succeeded) => succeeded && !draft.theirs && (draft.state === draft.saved || save(draft)));
}

export function keepMine(draft) {
  draft.entry.version = draft.theirs.version;
  Object.assign(draft, { theirs: null, saved: null });
  return save(draft);
}

/** Undo brings the person's own edits back. */
export function takeTheirs(draft) {
  draft.edit(() => {});
  draft.typing = {};
  adopt(draft, draft.theirs);
  draft.onChange(draft);
  return attempt(`${draft.id} refresh`, () => refresh(draft));
}
