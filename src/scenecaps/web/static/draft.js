// One open photo: its record, the history of edits, and the caption that follows them.

import { attempt, clearProblem, showProblem } from "./problems.js";
import { around, faultsOf, isDoubt, nearest, surerThan, touches, withObjects } from "./records.js";
import { asFile, call, captioned, form, json, nullIfAbsent } from "./server.js";

const NEIGHBOURS = 4;
const RETRY = 3000; // milliseconds
const STORED = ["id", "name", "entry", "record", "ownCaption", "threshold", "detail", "typing", "chosen", "stale", "saved"];
let opened = 0;

export class Draft {
  id = `${Date.now().toString(36)}-${String(opened++).padStart(4, "0")}-${Math.random().toString(36).slice(2, 6)}`;
  entry = null; // of a library's record: the library's id, and the record's key and version
  photo = null; // a File, unless the library has it
  preview = null;
  record = null;
  ownCaption = null;
  threshold = 0;
  detail = "brief";
  typing = {}; // what is in the caption's field, and in each object's relation form
  chosen = null; // an object's id
  partCaption = null; // about the chosen object
  stale = false; // the caption is older than the graph
  saved = null; // the `state` that needs no saving
  theirs = null; // the library's record, where it changed under unsaved edits
  busy = "";
  done = "";
  past = [];
  future = [];
  #unsettled = null; // the reasons for review that the edits leave
  #asked = 0;

  constructor(name, onChange) {
    Object.assign(this, { name, onChange });
  }

  toJSON() {
    return Object.fromEntries(STORED.map((field) => [field, this[field]]));
  }

  /** Take this record in place of the one that it has. `isTyped` says that a person wrote its caption. */
  take(record, isTyped = false) {
    const { caption, references } = record;
    const isReference = caption && references?.[0] === caption.text;
    const isOwn = isTyped || caption?.source === "person" || (isReference && references.length === 1 && !caption.told);
    if (isOwn && isReference) references.shift();
    if (!references?.length) delete record.references;
    Object.assign(this, { record, ownCaption: isOwn ? caption.text : null, detail: caption?.detail ?? "brief", threshold: 0 });
    this.#unsettled = null;
    this.#asked += 1;
    if (isOwn || !caption) this.follow();
  }

  async file() {
    if (this.photo || !this.entry || this.entry.gone) return this.photo;
    const response = await call(`page/library/${this.entry.key}/photo`).catch(nullIfAbsent);
    return response && new File([await response.blob()], this.name);
  }

  get hasPhoto() {
    return Boolean(this.photo || (this.entry && !this.entry.gone));
  }

  get visible() {
    return surerThan(this.record, this.threshold);
  }

  get text() {
    return this.ownCaption ?? this.record.caption?.text ?? "";
  }

  get reasons() {
    const isOpen = (reason) => this.ownCaption === null && (this.#unsettled?.includes(reason) ?? true);
    return (this.record.review ?? []).filter((reason) => !isDoubt(reason) || isOpen(reason));
  }

  /** The record to keep, and its `state`. A person's caption is a reference too, which a captioner can learn from. */
  async finished() {
    this.finishCaption();
    if (this.stale) await this.follow();
    if (this.stale && this.ownCaption === null) throw new Error("The caption could not be brought up to date, so nothing was written.");
    const record = { ...this.visible, review: this.reasons.length ? this.reasons : null };
    if (this.ownCaption !== null) {
      record.caption = { text: this.ownCaption, mentions: [], source: "person" };
      record.references = [this.ownCaption, ...(record.references ?? [])];
    }
    return { record: structuredClone(record), state: this.state };
  }

  get state() {
    const graph = { ...this.visible, image: null, caption: null, model: null, as_described: null, image_vector: null };
    return JSON.stringify([graph, this.ownCaption, this.detail]);
  }

  get unsaved() {
    if (this.record === null) return false;
    const { caption, ...forms } = this.typing;
    const isTyping = (caption ?? this.text) !== this.text || Object.values(forms).some(({ predicate }) => predicate);
    return isTyping || this.state !== this.saved;
  }

  finishCaption() {
    const text = this.typing.caption?.trim();
    delete this.typing.caption;
    if (text !== undefined && text !== this.text) this.edit(() => (this.ownCaption = text || null));
  }

  /** `change` alters the record in place. It is taken back if it makes a duplicate or a bad box. */
  edit(change) {
    const [before, known] = [this.#snapshot(), faultsOf(this.record)];
    change(this.record);
    const fault = [...faultsOf(this.record)].find(([key]) => !known.has(key));
    if (fault) {
      Object.assign(this, before);
      showProblem(new Error(fault[1]), "edit");
      this.onChange(this);
      return false;
    }
    clearProblem("edit");
    this.past.push(before);
    this.future = [];
    this.follow();
    return true;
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
    this.follow();
  }

  setThreshold(threshold) {
    this.threshold = threshold;
    this.follow();
  }

  setDetail(detail) {
    this.detail = detail;
    this.follow();
  }

  choose(id) {
    Object.assign(this, { chosen: id, partCaption: null });
    this.onChange(this);
  }

  remove(id) {
    delete this.typing[id];
    this.edit((record) => Object.assign(record, withObjects(record, (item) => item.id !== id)));
  }

  /** The models propose the new box's label and relations. */
  async addBox(box) {
    const neighbours = nearest(this.visible, box, NEIGHBOURS);
    const id = Math.max(-1, ...this.record.objects.map((item) => item.id)) + 1;
    if (!this.edit((record) => record.objects.push({ id, label: "object", box, attributes: [] }))) return;
    this.choose(id);
    const asked = { image: this.record.image, objects: [...neighbours, { id, box }] };
    const isUntouched = () => this.record.objects.some((item) => item.id === id && item.label === "object");
    if (this.hasPhoto) await this.#propose(id, asked, isUntouched, (item, found) => Object.assign(item, { label: found.label }));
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
      const photo = await this.file();
      const found = await json("api/relate", form(["record", asFile(asked)], ...(photo ? [["photo", photo]] : [])));
      if (!isWanted()) return;
      const { objects, relations } = this.record;
      adopt(objects.find((item) => item.id === id), found.objects.find((item) => item.id === id));
      const kept = relations.filter((edge) => !touches(edge, id) || edge.score == null);
      const isNew = (edge) => !kept.some((one) => touches(one, edge.subject) && touches(one, edge.object));
      this.record.relations = [...kept, ...found.relations.filter((edge) => touches(edge, id) && isNew(edge))];
      this.record = withObjects(this.record, () => true); // a neighbour may have been deleted meanwhile
      await this.follow();
    });
  }

  async captionPart(id) {
    await this.during("Writing…", async () => {
      let { caption } = await captioned(around(this.visible, id));
      if (!caption.mentions.some((mention) => mention.object === id)) {
        ({ caption } = await captioned(withObjects(this.visible, (item) => item.id === id)));
      }
      if (this.chosen === id) this.partCaption = caption;
    });
  }

  /** Resolves to whether the work succeeded. */
  async during(words, work) {
    this.busy = words;
    this.onChange(this, { onlyCaption: true });
    const succeeded = await attempt(`${this.id} ${words}`, work);
    this.busy = "";
    this.onChange(this);
    return succeeded;
  }

  /** One request at a time, always for the newest graph, so that a slider cannot flood the server. */
  follow() {
    Object.assign(this, { stale: true, partCaption: null, done: "" });
    this.#asked += 1;
    this.onChange(this);
    return (this.following ??= attempt(`${this.id} caption`, () => this.#rewrite()).finally(() => (this.following = null)));
  }

  async #rewrite() {
    while (this.stale) {
      const asked = this.#asked;
      const { caption, review } = await captioned(this.visible, this.detail).catch((error) => {
        if (error.source === "server") setTimeout(() => this.stale && this.follow(), RETRY);
        throw error;
      });
      if (asked === this.#asked) {
        Object.assign(this.record, { caption });
        this.#unsettled = review ?? [];
        this.stale = false;
        this.onChange(this, { onlyCaption: true });
      }
    }
  }
}
