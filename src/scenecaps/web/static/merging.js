// Joining two sets of edits to one record, part by part. Each side is a draft's content: see `contentOf`.

import { areaOf, loosened, namesOf, NOT_EDITED, touches, withObjects, writingOf } from "./records.js";

const SAME_OBJECT = 2; // the least `likeness`
const SAME_PLACE = 0.5; // the share of the smaller box that two lines of writing both cover
const BY_MODELS = ["score", "seen_by", "source"]; // fields of a part that no person types

const isSame = (a, b) => JSON.stringify(a ?? null) === JSON.stringify(b ?? null);
const isPersons = (part) => part.score == null;
const essenceOf = (part) => (part.predicate ? [part.subject, part.predicate, part.object] : part.label ?? (part.text ? [part.text, part.box ?? part.object] : part));
const keyOf = (part) => JSON.stringify(essenceOf(part)).toLowerCase();
const among = (parts, part, key = keyOf(part)) => parts.find((one) => keyOf(one) === key);
const withId = (record, id) => record.objects.find((item) => item.id === id);
const fieldsOf = (...parts) => [...new Set(parts.flatMap((part) => Object.keys(part)))];
const quoted = (value) => (value == null ? "none" : `“${typeof value === "string" ? value : JSON.stringify(value)}”`);

/** Refusals of look-alikes add up, and never conflict. */
const joined = (old, mine, theirs) => [...new Set([...theirs, ...mine])].filter((word) => !old.includes(word) || (mine.includes(word) && theirs.includes(word)));

function sharedArea(a, b) {
  const [width, height] = [0, 1].map((axis) => Math.max(Math.min(a.box[axis + 2], b.box[axis + 2]) - Math.max(a.box[axis], b.box[axis]), 0));
  return width * height;
}

function likeness(a, b) {
  const overlap = a.box && b.box ? sharedArea(a, b) / (areaOf(a) + areaOf(b) - sharedArea(a, b)) || 0 : 0.5;
  return (a.id === b.id) + 1.1 * (a.label === b.label) + 2 * overlap;
}

/** Their id for each object here. Both sides may have given one id to a new object, and a command may have renumbered all. */
function theirIds(base, mine, theirs) {
  const ids = new Map();
  const pair = (item, other) => ids.has(item.id) || [...ids.values()].includes(other.id) || ids.set(item.id, other.id);
  const pairs = base.objects.flatMap((item) => theirs.objects.map((other) => [likeness(item, other), item, other]));
  for (const [, item, other] of pairs.filter(([value]) => value >= SAME_OBJECT).sort((a, b) => b[0] - a[0])) pair(item, other);
  for (const item of mine.objects.filter(({ id }) => !withId(base, id))) {
    for (const other of theirs.objects.filter(({ label, box }) => isSame([label, box], [item.label, item.box]))) pair(item, other);
  }
  let free = Math.max(...[base, mine, theirs].flatMap(({ objects }) => objects.map(({ id }) => id))) + 1;
  for (const { id } of [...base.objects, ...mine.objects]) {
    if (!ids.has(id)) ids.set(id, withId(theirs, id) ? free++ : id);
  }
  return ids;
}

const renumbered = (record, ids) => ({
  ...record,
  objects: record.objects.map((item) => ({ ...item, id: ids.get(item.id) })),
  relations: record.relations.map((edge) => ({ ...edge, subject: ids.get(edge.subject), object: ids.get(edge.object) })),
  writing: writingOf(record).map((one) => ({ ...one, object: ids.get(one.object) })),
});

/** Whether a person changed the object on this side, or said something new about it. */
function isWorkedOn(old, base, side) {
  const item = withId(side, old.id);
  const edited = fieldsOf(old, item).filter((field) => ![...BY_MODELS, "attributes", "is_not"].includes(field));
  return (isPersons(item) && edited.some((field) => !isSame(old[field], item[field])))
    || item.attributes.some((tag) => isPersons(tag) && !among(old.attributes, tag))
    || side.relations.some((edge) => isPersons(edge) && touches(edge, old.id) && !among(base.relations, edge))
    || writingOf(side).some((one) => isPersons(one) && one.object === old.id && !among(writingOf(base), one));
}

/** Their writing, with the old line wherever a model has read again one that I changed or deleted, so that my edit applies to it. */
function beforeRereading(old, mine, theirs) {
  const kept = new Set(mine.map((one) => JSON.stringify(one)));
  const edited = old.filter((was) => was.box && !kept.has(JSON.stringify(was)) && !among(theirs, was));
  const isAt = (was, one) => one.box && sharedArea(was, one) >= SAME_PLACE * Math.min(areaOf(was), areaOf(one));
  // The boxes of slanted lines overlap, so a line that is read as before is not its neighbour.
  const isUntouched = (one) => old.some((was) => was.text === one.text && was.box && isAt(was, one) && !edited.includes(was));
  const oldLine = (one) => edited.find((was) => !isPersons(one) && isAt(was, one) && !isUntouched(one));
  return [...new Set(theirs.map((one) => oldLine(one) ?? one))];
}

class Merge {
  conflicts = [];

  /** `winner` is "mine" or "theirs". */
  constructor(winner) {
    this.winner = winner;
  }

  value(what, old, mine, theirs) {
    if (isSame(mine, old) || isSame(mine, theirs)) return theirs;
    if (isSame(theirs, old)) return mine;
    this.conflicts.push(`${what}: yours is ${quoted(mine)}, theirs is ${quoted(theirs)}`);
    return { mine, theirs }[this.winner];
  }

  /** An object, relation or tag that both sides have. What a model changed yields to a person. */
  part(name, old, mine, theirs, settled = {}) {
    if (typeof theirs === "string") return theirs;
    const merged = (field) => {
      if (field in settled) return settled[field];
      if (BY_MODELS.includes(field)) return mine[field] == null && isPersons(mine) ? undefined : theirs[field];
      if (!isPersons(theirs) && ["label", "box", "count"].includes(field) && !isSame(mine[field], old[field])) return mine[field];
      return this.value(`The ${field} of ${name}`, old[field], mine[field], theirs[field]);
    };
    return Object.fromEntries(fieldsOf(theirs, mine).map((field) => [field, merged(field)]).filter(([, value]) => value != null));
  }

  /** Additions and deletions add up. They conflict only where both sides put something else in one part's place. */
  list(what, old, mine, theirs, wordsOf = (part) => part.label ?? part) {
    const losers = [];
    for (const gone of old.filter((part) => !among(mine, part) && !among(theirs, part))) {
      const isInItsPlace = (part, place) => (part.predicate ? touches(gone, part.subject) && touches(gone, part.object) : old[place] === gone);
      const [my, their] = [[mine, theirs], [theirs, mine]].map(([side, other]) =>
        side.find((part, place) => isInItsPlace(part, place) && !among([...old, ...other], part) && !losers.includes(part)));
      if (!my || !their) continue;
      const isMine = !isPersons(their) || this.value(`${what} “${wordsOf(gone)}”`, gone, wordsOf(my), wordsOf(their)) === wordsOf(my);
      losers.push(isMine ? their : my);
    }
    const kept = theirs.filter((part) => among(mine, part) || !among(old, part));
    const added = mine.filter((part) => !among([...old, ...theirs], part));
    return [...kept, ...added].filter((part) => !losers.includes(part)).map((part) =>
      (among(mine, part) && kept.includes(part) ? this.part(`“${wordsOf(part)}”`, among(old, part) ?? {}, among(mine, part), part) : part));
  }

  /** An object that one side deleted and the other worked on is put back, with its relations and writing, if that other side wins. */
  #settleDeletions(base, sides, names) {
    for (const [deleter, keeper] of [["mine", "theirs"], ["theirs", "mine"]]) {
      for (const old of base.objects.filter(({ id }) => !withId(sides[deleter], id) && withId(sides[keeper], id))) {
        if (!isWorkedOn(old, base, sides[keeper])) continue;
        this.conflicts.push(`The ${names.get(old.id)}: ${deleter === "mine" ? "you deleted it, and they changed it" : "you changed it, and they deleted it"}`);
        if (this.winner !== keeper) continue;
        const { objects, relations } = sides[deleter];
        const lost = base.relations.filter((edge) => touches(edge, old.id) && !among(relations, edge));
        const onIt = (one) => writingOf(base).find((was) => was.object === old.id && one.object == null && isSame([was.text, was.box], [one.text, one.box]));
        const writing = writingOf(sides[deleter]).map((one) => (onIt(one) ? { ...one, object: old.id } : one));
        sides[deleter] = { ...sides[deleter], objects: [...objects, old], relations: [...relations, ...lost], writing };
      }
    }
    return sides;
  }

  record(base, sides) {
    const names = new Map([sides.theirs, sides.mine, base].flatMap((side) => [...namesOf(side)]));
    const { mine, theirs } = this.#settleDeletions(base, sides, names);
    const objects = [...new Set([...theirs.objects, ...mine.objects].map(({ id }) => id))].flatMap((id) => {
      const [old, my, their] = [base, mine, theirs].map((side) => withId(side, id));
      if (!my || !their) return old ? [] : [my ?? their];
      const attributes = this.list(`The ${names.get(id)}'s attribute`, old?.attributes ?? [], my.attributes, their.attributes);
      const isNot = joined(...[old, my, their].map((item) => item?.is_not ?? []));
      return [this.part(`the ${names.get(id)}`, old ?? {}, my, their, { attributes, is_not: isNot.length ? isNot : null })];
    });
    const standing = (side) => withObjects({ objects, relations: side.relations }, () => true).relations;
    const triplet = (edge) => `${names.get(edge.subject)} ${edge.predicate} ${names.get(edge.object)}`;
    const written = ({ text, object }) => (object == null ? text : `${text}, on the ${names.get(object)}`);
    const all = (field) => [base, mine, theirs].map((side) => side[field]);
    const listed = (what, field) => this.list(what, ...all(field).map((parts) => parts ?? []));
    const kind = this.value("The kind of picture", ...all("kind").map((tag) => tag?.label));
    const texts = [base, mine, theirs].map((side) => loosened(writingOf(side), objects));
    const record = {
      objects,
      relations: this.list("The relation", ...[base, mine, theirs].map(standing), triplet),
      setting: listed("The setting", "setting"),
      writing: this.list("The writing", ...texts.with(2, beforeRereading(...texts)), written),
      kind: [theirs.kind, mine.kind].find((tag) => tag && tag.label === kind),
      review: listed("The note", "review"),
      references: listed("The reference", "references"),
    };
    for (const field of ["writing", "review", "references"]) if (!record[field].length) record[field] = undefined;
    for (const field of fieldsOf(theirs, mine).filter((one) => !(one in record || NOT_EDITED.includes(one)))) {
      record[field] = this.value(`The field “${field}”`, ...all(field));
    }
    return { ...theirs, ...record };
  }
}

/** Both sides' changes to `base`, with the conflicts in words. `winner` settles those, and `ids` gives each of my objects' new id. */
export function merged(base, mine, theirs, winner = "mine") {
  const [merge, ids] = [new Merge(winner), theirIds(base.record, mine.record, theirs.record)];
  const content = {
    record: merge.record(renumbered(base.record, ids), { mine: renumbered(mine.record, ids), theirs: theirs.record }),
    ownCaption: merge.value("The caption", base.ownCaption, mine.ownCaption, theirs.ownCaption),
    ownFields: { ...mine.ownFields, ...theirs.ownFields },
    detail: mine.detail === base.detail ? theirs.detail : mine.detail,
  };
  return { content: structuredClone(content), conflicts: merge.conflicts, ids };
}
