// Pure functions on records.

export const NOT_EDITED = ["format", "image", "model", "caption", "as_described", "by_rules", "image_vector", "box_vectors"];

export const scoreOf = (part) => part.score ?? 1;
export const touches = (edge, id) => edge.subject === id || edge.object === id;
export const areaOf = ({ box }) => (box ? (box[2] - box[0]) * (box[3] - box[1]) : 0);

/** A record as a draft holds it: a person's caption apart, since the graph's own is shown too. The server says whose it is. */
export function contentOf(stored) {
  const record = structuredClone(stored);
  const { text, mentions, told, check, ...fields } = record.caption ?? {};
  const isOwn = fields.source === "person";
  if (isOwn && record.references?.[0] === text) record.references.shift();
  if (!record.references?.length) delete record.references;
  return { record, ownCaption: isOwn ? text : null, ownFields: isOwn ? fields : {}, detail: fields.detail ?? "brief" };
}

/** It differs between two contents if a person would want the difference saved. */
export function stateOf({ record, ownCaption, detail }) {
  const graph = Object.fromEntries(Object.entries(record).filter(([field]) => !NOT_EDITED.includes(field)));
  return JSON.stringify([graph, ownCaption, detail]);
}

/** The record with these texts as its writing. A record that has none lacks the field. */
export const withWriting = (record, texts) => ({ ...record, writing: texts.length ? texts : undefined });
export const writingOf = (record) => record.writing ?? [];

/** Some of the objects, with their relations and the writing on them. */
export function withObjects(record, keep) {
  const objects = record.objects.filter(keep);
  const ids = new Set(objects.map((item) => item.id));
  const relations = record.relations.filter((edge) => ids.has(edge.subject) && ids.has(edge.object));
  return withWriting({ ...record, objects, relations }, writingOf(record).filter((one) => one.object == null || ids.has(one.object)));
}

/** The same writing, on nothing where its object is not among these. Deleting a sign does not take its words out of the picture. */
export const loosened = (texts, objects) => texts.map((one) => (objects.some(({ id }) => id === one.object) ? one : { ...one, object: undefined }));

export function withoutObject(record, id) {
  const rest = withObjects(record, (item) => item.id !== id);
  return withWriting(rest, loosened(writingOf(record), rest.objects));
}

/** What a person put there has no score, and always stays, with the objects that it is about. */
export function surerThan(record, threshold) {
  const sure = (part) => scoreOf(part) >= threshold;
  const isTyped = (part) => part.score == null;
  const carriesTyped = (item) => item.name != null || item.attributes.some(isTyped)
    || [...record.relations, ...writingOf(record)].some((part) => isTyped(part) && touches(part, item.id));
  const { objects, relations, writing = [] } = withObjects(record, (item) => sure(item) || carriesTyped(item));
  return {
    ...withWriting(record, writing.filter(sure)),
    objects: objects.map((item) => ({ ...item, attributes: item.attributes.filter(sure) })),
    relations: relations.filter(sure),
    setting: record.setting.filter(sure),
  };
}

export function countParts({ objects, relations, setting, writing = [] }) {
  return objects.length + relations.length + setting.length + writing.length + objects.flatMap((item) => item.attributes).length;
}

/** Each id's name or label, numbered where several objects share it, and with its count. The printed words have the same. */
export function namesOf({ objects }) {
  const labelOf = (item) => item.name ?? item.label ?? "object";
  return new Map(objects.map((item) => {
    const alike = objects.filter((other) => labelOf(other) === labelOf(item));
    const several = item.count === "many" ? "(many)" : item.count && `x${item.count}`;
    return [item.id, [labelOf(item), alike.length > 1 && alike.indexOf(item) + 1, several].filter(Boolean).join(" ")];
  }));
}

/** The object, and the other end of its best relation. */
export function around(record, id) {
  const [best] = record.relations.filter((edge) => touches(edge, id)).sort((a, b) => scoreOf(b) - scoreOf(a));
  return withObjects(withWriting({ ...record, caption: null }, writingOf(record).filter((one) => one.object != null)), (item) => item.id === id || (best && touches(best, item.id)));
}

export function nearest(record, box, count) {
  const gap = ({ box: other }) =>
    Math.hypot(Math.max(other[0] - box[2], box[0] - other[2], 0), Math.max(other[1] - box[3], box[1] - other[3], 0));
  return record.objects.filter((item) => item.box).sort((a, b) => gap(a) - gap(b) || areaOf(b) - areaOf(a)).slice(0, count);
}

/** Change a part, and mark it as a person's. A field that becomes null goes. */
export function assert(part, changes) {
  Object.assign(part, changes);
  for (const key of ["score", "seen_by", "source", "role", ...Object.keys(changes).filter((one) => changes[one] === null)]) delete part[key];
}

const plainKey = (values) => JSON.stringify(values).toLowerCase().replace(/[\s_]+/g, " ");

/** Each list of parts other than objects, with what makes two of its parts the same and a part in words. */
function listsOf({ objects, relations, setting, writing = [] }) {
  const labelOf = (id) => objects.find((item) => item.id === id).label;
  return [
    [setting, (tag) => ["setting", tag.label], (tag) => tag.label],
    [relations, (edge) => [edge.subject, edge.predicate, edge.object], (edge) => `${labelOf(edge.subject)} ${edge.predicate} ${labelOf(edge.object)}`],
    [writing, (one) => ["writing", one.text, one.box, one.object], (one) => one.text],
    ...objects.map(({ id, attributes }) => [attributes, (tag) => [id, tag.label], (tag) => tag.label]),
  ];
}

/** In place. What a person types takes over from the same guess that the slider hides. */
export function dropHiddenTwins(record, threshold) {
  for (const [parts, keyOf] of listsOf(record)) {
    const typed = new Set(parts.filter((part) => part.score == null).map((part) => plainKey(keyOf(part))));
    parts.splice(0, parts.length, ...parts.filter((part) => scoreOf(part) >= threshold || !typed.has(plainKey(keyOf(part)))));
  }
}

/** The duplicates, bad counts and bad boxes, each with its message. */
export function faultsOf(record) {
  const [{ image, objects }, faults] = [record, new Map()];
  const once = (parts, keyOf, wordsOf) => {
    const keys = parts.map((part) => plainKey(keyOf(part)));
    for (const [place, key] of keys.entries()) {
      if (keys.indexOf(key) < place) faults.set(key, `“${wordsOf(parts[place])}” is there already.`);
    }
  };
  for (const list of listsOf(record)) once(...list);
  once(objects.filter((item) => item.box), (item) => [item.label, item.box], (item) => item.label);
  for (const { id, box, count = "many" } of objects) {
    if (count !== "many" && !(Number.isInteger(count) && count >= 2 && count <= 1e9)) faults.set(`count ${id}`, "A count is a whole number, or “many”.");
    if (!box) continue;
    const [width, height] = [image?.width ?? 1e6, image?.height ?? 1e6];
    if (!(box[2] > box[0] && box[3] > box[1])) faults.set(`box ${box}`, "A box needs some width and height.");
    else if (Math.min(...box) < 0 || box[2] > width + 1 || box[3] > height + 1) {
      faults.set(`box ${box}`, `A box must lie inside the photo, which is ${width} by ${height} pixels.`);
    }
  }
  return faults;
}
