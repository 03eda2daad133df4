// Files for the person to keep.

import { download } from "./dom.js";
import { asFile, call, form } from "./server.js";

const MARGIN = 0.9; // of the server's limit, which also counts the records
const MAX_PHOTOS = 200; // in one request
const stemOf = (name) => name.replace(/\.\w+$/, "");

export async function downloadDrawing(draft) {
  const { record } = await draft.finished();
  const response = await call("page/drawing", form(["record", asFile(record)], ["photo", await draft.file()]));
  download(await response.blob(), `${stemOf(draft.name)}.graph.png`);
}

/** As few ZIP files as the limit on a request allows. */
export async function downloadRecords(drafts, maxUpload) {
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
}
