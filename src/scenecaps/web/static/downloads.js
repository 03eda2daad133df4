// Files for the person to keep.

import { download } from "./dom.js";
import { clearProblem, showProblem } from "./problems.js";
import { asFile, call, form } from "./server.js";

const MARGIN = 0.9; // of the server's limit, which also counts the records
const MAX_PHOTOS = 200; // in one request
const MAX_NAMES = 5; // in a message
const stemOf = (name) => name.replace(/\.\w+$/, "");

export async function downloadDrawing(draft) {
  draft.finishCaption();
  if (draft.stale) await draft.follow();
  const photo = await draft.file();
  if (!photo) throw new Error(`${draft.name} has moved or is gone, so there is nothing to draw on.`);
  const caption = draft.ownCaption === null ? draft.record.caption : { text: draft.ownCaption, source: "person" };
  const response = await call("page/drawing", form(["record", asFile({ ...draft.visible, caption })], ["photo", photo]));
  download(await response.blob(), `${stemOf(draft.name)}.graph.png`);
}

function namesOf(drafts) {
  const more = drafts.length - MAX_NAMES;
  return drafts.slice(0, MAX_NAMES).map(({ name }) => name).join(", ") + (more > 0 ? ` and ${more} more` : "");
}

function reportGaps(photoless, waiting) {
  const gaps = [
    photoless.length && `The download lacks the photo of ${namesOf(photoless)}, which has moved or is not at hand; it has the record.`,
    waiting.length && `Not downloaded, because still waiting: ${namesOf(waiting)}.`,
  ].filter(Boolean);
  if (gaps.length) showProblem(new Error(gaps.join(" ")), "gaps");
  else clearProblem("gaps");
}

/** As few ZIP files as the limit on a request allows. What they lack is said. */
export async function downloadRecords(all, maxUpload) {
  const [drafts, waiting] = [all.filter((draft) => draft.record), all.filter((draft) => !draft.record)];
  const batches = [];
  let room = 0;
  for (const draft of drafts) {
    const item = { draft, ...(await draft.finished()), photo: (await draft.file()) ?? new File([], "none") };
    if (item.photo.size >= room || batches.at(-1).length === MAX_PHOTOS) [room] = [MARGIN * maxUpload, batches.push([])];
    room -= item.photo.size;
    batches.at(-1).push(item);
  }
  for (const [number, batch] of batches.entries()) {
    const fields = batch.flatMap(({ record, photo }) => [["record", asFile(record)], ["photo", photo]]);
    const digest = batch[0].record.image?.digest?.slice(0, 8) ?? batch[0].draft.id;
    const name = drafts.length === 1 ? `${stemOf(drafts[0].name)}-${digest}` : `scenecaps-${digest}-${number + 1}`;
    download(await (await call("page/bundle", form(...fields))).blob(), `${name}.zip`);
    for (const { draft, state } of batch.filter((item) => !item.draft.entry)) Object.assign(draft, { saved: state, done: "Downloaded" });
  }
  reportGaps(batches.flat().filter(({ photo }) => !photo.size).map(({ draft }) => draft), waiting);
}
