// One open photo: its record, the history of edits, and the caption that follows them.

import { askForOffer, captionToCompare } from "./offers.js";
import { attempt, clearPassing, showProblem } from "./problems.js";
import {
  around, contentOf, countParts, dropHiddenTwins, faultsOf, nearest, stateOf, surerThan, touches, withObjects, withoutObject, writingOf,
} from "./records.js";
import { asFile, call, captioned, form, json, nullIfAbsent, RETRY } from "./server.js";

const NEIGHBOURS = 4;
const FEW_LINES = 5; // of the models' writing, until all are asked for
const STORED = [
  "id", "name", "entry", "awaited", "record", "ownCaption", "ownFields", "threshold", "detail", "typing", "chosen", "stale", "settled", "saved",
  "offer",
];
let opened = 0;

export class Draft {
  id = `${Date.now().toString(36)}-${String(opened++).padStart(4, "0")}-${Math.random().toString(36).slice(2, 6)}`;
  entry = null; // of a library's record: the library's id, and the record's key, version and content (`base`) as last seen
  awaited = null; // of a dropped file that has no record yet: see waiting.js
  batch = null; // the drafts that were dropped with it, and the place that the page left for them
  delay = ""; // why it has none
  photo = null; // a File, unless the library has it
  preview = null;
  record = null;
  ownCaption = null;
  ownFields = {}; // the other fields of a person's caption
  threshold = 0; // it only hides
  detail = "brief";
  typing = {}; // what is in the caption's field, and in each object's relation form
  chosen = null; // an object's id
  showsAllWriting = false;
  partCaption = null; // about the chosen object
  stale = false; // the caption is older than the graph
  saved = null; // the `state` that needs no saving
  theirs = null; // the library's record, while it has changed and is not yet merged
  busy = "";
  done = "";
  note = ""; // stands until the next edit
  past = [];
  future = [];
  settled = []; // the reasons for review that the edits have answered
  offer = null; // what a typed caption would change in the graph: see offers.js
  #asked = 0;
  #unhidden = null; // the state and the caption from before the slider hid anything

  constructor(name, onChange) {
    Object.assign(this, { name, onChange });
  }

  toJSON() {
    return Object.fromEntries(STORED.map((field) => [field, this[field]]));
  }

  /** Take this record in place of the one that it has. */
  take(record) {
    Object.assign(this, contentOf(record), { threshold: 0, settled: [] });
    this.#asked += 1;
    if (this.ownCaption !== null || !record.caption) this.follow();
  }

  get content() {
    const { record, ownCaption, ownFields, detail } = this;
    return { record, ownCaption, ownFields, detail };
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

  /** A person's own lines are always among them. */
  get listedWriting() {
    return writingOf(this.visible).filter((one, place) => this.showsAllWriting || place < FEW_LINES || one.score == null);
  }

  get hidden() {
    return countParts(this.record) - countParts(this.visible);
  }

  get text() {
    return this.ownCaption ?? this.record.caption?.text ?? "";
  }

  get reasons() {
    return (this.record.review ?? []).filter((reason) => !this.settled.includes(reason));
  }

  /** The record to keep, and its `state`. A person's caption is a reference too, which a captioner can learn from. */
  async finished() {
    this.finishCaption();
    // A missing part would count as deleted for good, so all is kept, and shown with the caption that is kept.
    while (this.threshold || this.stale) {
      const { hidden } = this;
      const following = this.threshold ? this.setThreshold(0) : this.follow();
      if (hidden) this.note = `${hidden} hidden ${hidden === 1 ? "part was" : "parts were"} kept`;
      if (!(await following)) break;
    }
    if (this.stale && this.ownCaption === null) throw new Error("The caption could not be brought up to date, so nothing was written.");
    const record = { ...this.record, review: this.reasons.length ? this.reasons : null };
    if (this.ownCaption !== null) {
      record.caption = { text: this.ownCaption, mentions: [], ...this.ownFields, source: "person" };
      record.references = [this.ownCaption, ...(record.references ?? [])];
    }
    return { record: structuredClone(record), state: this.state };
  }

  get state() {
    return stateOf(this);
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
    if (text === undefined || text === this.text) return;
    const old = captionToCompare(this);
    this.edit(() => (this.ownCaption = text || null));
    if (text) askForOffer(this, old);
  }

  /** With a deleted object's id, a new one would pass for that one, changed. */
  get freeId() {
    const records = [this.record, this.entry?.base, this.past[0]?.record].filter(Boolean);
    return Math.max(-1, ...records.flatMap(({ objects }) => objects.map((item) => item.id))) + 1;
  }

  /** `change` alters the record in place. It is taken back if it makes a duplicate or a bad box. */
  edit(change) {
    const [before, known] = [this.#snapshot(), faultsOf(this.record)];
    change(this.record);
    dropHiddenTwins(this.record, this.threshold);
    const fault = [...faultsOf(this.record)].find(([key]) => !known.has(key));
    if (fault) {
      Object.assign(this, before);
      showProblem(new Error(fault[1]), "edit");
      this.onChange(this);
      return false;
    }
    clearPassing();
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
    clearPassing();
    to.push(this.#snapshot());
    Object.assign(this, from.pop());
    this.follow();
  }

  setThreshold(threshold) {
    // A caption follows the one before it, so the slider's own would leave a trace.
    if (!this.threshold) this.#unhidden = { state: this.state, caption: this.record.caption };
    else if (!threshold && this.#unhidden?.state === this.state) this.record.caption = this.#unhidden.caption;
    this.threshold = threshold;
    return this.follow();
  }

  deleteHidden() {
    this.edit((record) => Object.assign(record, this.visible));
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
    this.edit((record) => Object.assign(record, withoutObject(record, id)));
  }

  /** The models propose the new box's label and relations. */
  async addBox(box) {
    const neighbours = nearest(this.visible, box, NEIGHBOURS);
    const id = this.freeId;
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
      const shown = this.visible.relations;
      const kept = relations.filter((edge) => !touches(edge, id) || edge.score == null || !shown.includes(edge));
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
    Object.assign(this, { stale: true, partCaption: null, done: "", note: "" });
    this.#asked += 1;
    this.onChange(this);
    return (this.following ??= attempt(`${this.id} caption`, () => this.#rewrite()).finally(() => (this.following = null)));
  }

  /** The graph's caption, and the reasons for review that stay with the caption that will be kept. */
  async #ask() {
    const { visible, ownCaption } = this;
    const answer = await captioned(visible, this.detail);
    if (ownCaption === null || !answer.review) return answer;
    const body = JSON.stringify({ ...visible, caption: { text: ownCaption, source: "person" } });
    return { ...(await json("api/caption", { method: "POST", body })), caption: answer.caption };
  }

  async #rewrite() {
    while (this.stale) {
      const asked = this.#asked;
      const { caption, review = [] } = await this.#ask().catch((error) => {
        if (error.willPass) setTimeout(() => this.stale && this.follow(), RETRY);
        throw error;
      });
      if (asked === this.#asked) {
        Object.assign(this.record, { caption });
        this.settled = (this.record.review ?? []).filter((reason) => !review.includes(reason));
        this.stale = false;
        this.onChange(this, { onlyCaption: true });
      }
    }
  }
}
