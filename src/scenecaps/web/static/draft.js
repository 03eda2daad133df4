// One open photo: its record, the history of edits, and the caption that follows them.

import { showProblem } from "./dom.js";
import { around, nearest, surerThan, touches, withObjects } from "./records.js";
import { call, captionOf, upload } from "./server.js";

const NEIGHBOURS = 4;

export class Draft {
  record = null;
  ownCaption = null;
  threshold = 0;
  detail = "brief";
  chosen = null; // an object's id
  partCaption = null; // about the chosen object
  stale = false; // the caption is older than the graph
  busy = "";
  past = [];
  future = [];
  #saved = null;
  #asked = 0;

  /** `entry` is the number and version of a library's record. */
  constructor(name, onChange, entry = null) {
    Object.assign(this, { name, onChange, entry });
  }

  async describe(photo) {
    this.#open(photo, await (await upload("api/describe", photo)).json(), await this.#preview(photo));
  }

  async fetchFromLibrary() {
    const response = await call(`page/library/${this.entry.number}`);
    this.entry.version = response.headers.get("ETag");
    const photo = new File([await (await call(`page/library/${this.entry.number}/photo`)).blob()], this.name);
    this.#open(photo, await response.json(), await this.#preview(photo));
    if (!this.record.caption) await this.#follow();
  }

  async #preview(photo) {
    return URL.createObjectURL(await (await upload("page/preview", photo)).blob());
  }

  #open(photo, record, preview) {
    Object.assign(this, { photo, record, preview });
    this.detail = record.caption?.detail ?? "brief";
    this.markSaved();
    const { caption, references } = record;
    const isReference = caption && references?.[0] === caption.text;
    if (caption?.source === "person" || (isReference && references.length === 1 && !caption.told)) {
      this.ownCaption = caption.text;
      if (isReference) references.shift();
      if (!references?.length) delete record.references;
      this.markSaved();
      this.#follow();
    }
  }

  get visible() {
    return surerThan(this.record, this.threshold);
  }

  get text() {
    return this.ownCaption ?? this.record.caption?.text ?? "";
  }

  /** The record to keep. A person's caption is a reference too, which a captioner can learn from. */
  async finished() {
    if (this.stale) await this.#follow();
    if (this.stale) throw new Error("The caption could not be brought up to date, so nothing was written.");
    if (this.ownCaption === null) return this.visible;
    const references = [this.ownCaption, ...(this.record.references ?? [])];
    return { ...this.visible, caption: { text: this.ownCaption, mentions: [], source: "person" }, references };
  }

  get state() {
    return JSON.stringify([{ ...this.visible, caption: null }, this.ownCaption, this.detail]);
  }

  get unsaved() {
    return this.record !== null && this.state !== this.#saved;
  }

  markSaved(state = this.state) {
    this.#saved = state;
  }

  async save() {
    const [state, body] = [this.state, JSON.stringify(await this.finished())];
    const headers = { "If-Match": this.entry.version };
    const response = await call(`page/library/${this.entry.number}`, { method: "PUT", body, headers });
    this.entry.version = response.headers.get("ETag");
    this.markSaved(state);
  }

  /** `change` alters the record in place. */
  edit(change) {
    this.past.push(this.#snapshot());
    this.future = [];
    change(this.record);
    this.#follow();
  }

  undo() {
    this.#travel(this.past, this.future);
  }

  redo() {
    this.#travel(this.future, this.past);
  }

  #snapshot() {
    return structuredClone({ record: this.record, ownCaption: this.ownCaption });
  }

  #travel(from, to) {
    if (!from.length) return;
    to.push(this.#snapshot());
    Object.assign(this, from.pop());
    this.#follow();
  }

  setThreshold(threshold) {
    this.threshold = threshold;
    this.#follow();
  }

  setDetail(detail) {
    this.detail = detail;
    this.#follow();
  }

  choose(id) {
    Object.assign(this, { chosen: id, partCaption: null });
    this.onChange(this);
  }

  remove(id) {
    this.edit((record) => Object.assign(record, withObjects(record, (item) => item.id !== id)));
  }

  /** The models propose the new box's label, attributes and relations. */
  async addBox(box) {
    const neighbours = nearest(this.visible, box, NEIGHBOURS);
    const id = Math.max(-1, ...this.record.objects.map((item) => item.id)) + 1;
    this.chosen = id;
    this.edit((record) => record.objects.push({ id, label: "object", box, attributes: [] }));
    const asked = { image: this.record.image, objects: [...neighbours, { id, box }] };
    const isUntouched = () => this.record.objects.some((item) => item.id === id && item.label === "object");
    await this.#propose(id, asked, isUntouched, (item, found) => Object.assign(item, { label: found.label }));
  }

  /** For a renamed or moved object. */
  async proposeRelations(id) {
    const item = this.record.objects.find((one) => one.id === id);
    const others = nearest(withObjects(this.visible, (one) => one.id !== id), item.box, NEIGHBOURS);
    this.edit(() => {});
    const isThere = () => this.record.objects.some((one) => one.id === id);
    await this.#propose(id, { image: this.record.image, objects: [...others, item] }, isThere, () => {});
  }

  async #propose(id, asked, isWanted, adopt) {
    await this.during("Looking for relations…", async () => {
      const found = await (await upload("api/relate", this.photo, asked)).json();
      if (!isWanted()) return;
      const { objects, relations } = this.record;
      adopt(objects.find((item) => item.id === id), found.objects.find((item) => item.id === id));
      const kept = relations.filter((edge) => !touches(edge, id) || edge.score == null);
      const isNew = (edge) => !kept.some((one) => touches(one, edge.subject) && touches(one, edge.object));
      this.record.relations = [...kept, ...found.relations.filter((edge) => touches(edge, id) && isNew(edge))];
      this.record = withObjects(this.record, () => true); // a neighbour may have been deleted meanwhile
      await this.#follow();
    });
  }

  async captionPart(id) {
    await this.during("Writing…", async () => {
      let caption = await captionOf(around(this.visible, id));
      if (!caption.mentions.some((mention) => mention.object === id)) {
        caption = await captionOf(withObjects(this.visible, (item) => item.id === id));
      }
      if (this.chosen === id) this.partCaption = caption;
    });
  }

  async during(words, work) {
    this.busy = words;
    this.onChange(this);
    await work().catch(showProblem);
    this.busy = "";
    this.onChange(this);
  }

  /** One request at a time, always for the newest graph, so that a slider cannot flood the server. */
  #follow() {
    Object.assign(this, { stale: true, partCaption: null });
    this.#asked += 1;
    this.onChange(this);
    return (this.following ??= this.#rewrite().catch(showProblem).finally(() => (this.following = null)));
  }

  async #rewrite() {
    while (this.stale) {
      const asked = this.#asked;
      const caption = await captionOf(this.visible, this.detail);
      if (asked === this.#asked) {
        Object.assign(this.record, { caption });
        this.stale = false;
        this.onChange(this, { onlyCaption: true });
      }
    }
  }
}
