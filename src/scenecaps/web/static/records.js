// Pure functions on records.

export const scoreOf = (part) => part.score ?? 1;
export const touches = (edge, id) => edge.subject === id || edge.object === id;
export const areaOf = ({ box }) => (box ? (box[2] - box[0]) * (box[3] - box[1]) : 0);

export function withObjects(record, keep) {
  const objects = record.objects.filter(keep);
  const ids = new Set(objects.map((item) => item.id));
  return { ...record, objects, relations: record.relations.filter((edge) => ids.has(edge.subject) && ids.has(edge.object)) };
}

/** What a person put there has no score, and always stays, with the objects that it is about. */
export function surerThan(record, threshold) {
  const sure = (part) => scoreOf(part) >= threshold;
  const isTyped = (part) => part.score == null;
  const carriesTyped = (item) => item.attributes.some(isTyped) || record.relations.some((edge) => isTyped(edge) && touches(edge, item.id));
  const { objects, relations } = withObjects(record, (item) => sure(item) || carriesTyped(item));
  return {
    ...record,
    objects: objects.map((item) => ({ ...item, attributes: item.attributes.filter(sure) })),
    relations: relations.filter(sure),
    setting: record.setting.filter(sure),
  };
}

export function countParts({ objects, relations, setting }) {
  return objects.length + relations.length + setting.length + objects.flatMap((item) => item.attributes).length;
}

/** Each id's label, numbered where several objects share it. */
export function namesOf({ objects }) {
  const labelOf = (item) => item.label ?? "object";
  return new Map(objects.map((item) => {
    const alike = objects.filter((other) => labelOf(other) === labelOf(item));
    return [item.id, alike.length > 1 ? `${labelOf(item)} ${alike.indexOf(item) + 1}` : labelOf(item)];
  }));
}

/** The object, and the other end of its best relation. */
export function around(record, id) {
  const [best] = record.relations.filter((edge) => touches(edge, id)).sort((a, b) => scoreOf(b) - scoreOf(a));
  return withObjects({ ...record, caption: null }, (item) => item.id === id || (best && touches(best, item.id)));
}

export function nearest(record, box, count) {
  const gap = ({ box: other }) =>
    Math.hypot(Math.max(other[0] - box[2], box[0] - other[2], 0), Math.max(other[1] - box[3], box[1] - other[3], 0));
  return record.objects.filter((item) => item.box).sort((a, b) => gap(a) - gap(b) || areaOf(b) - areaOf(a)).slice(0, count);
}

/** Change a part, and mark it as a person's. */
export function assert(part, changes) {
  Object.assign(part, changes);
  for (const key of ["score", "source", "role"]) delete part[key];
}

/** A reason for review that the models gave. */
export const isDoubt = (reason) => reason === "nothing was found" || reason.startsWith("unsure of ");

/** The duplicates and bad boxes, each with its message. */
export function faultsOf({ image, objects, relations, setting }) {
  const faults = new Map();
  const once = (parts, keyOf, wordsOf) => {
    const keys = parts.map((part) => JSON.stringify(keyOf(part)).toLowerCase().replace(/[\s_]+/g, " "));
    for (const [place, key] of keys.entries()) {
      if (keys.indexOf(key) < place) faults.set(key, `“${wordsOf(parts[place])}” is there already.`);
    }
  };
  const labelOf = (id) => objects.find((item) => item.id === id).label;
  once(setting, (tag) => ["setting", tag.label], (tag) => tag.label);
  once(relations, (edge) => [edge.subject, edge.predicate, edge.object], (edge) => `${labelOf(edge.subject)} ${edge.predicate} ${labelOf(edge.object)}`);
  once(objects.filter((item) => item.box), (item) => [item.label, item.box], (item) => item.label);
  for (const { id, attributes, box } of objects) {
    once(attributes, (tag) => [id, tag.label], (tag) => tag.label);
    if (!box) continue;
    const [width, height] = [image?.width ?? 1e6, image?.height ?? 1e6];
    if (!(box[2] > box[0] && box[3] > box[1])) faults.set(`box ${box}`, "A box needs some width and height.");
    else if (Math.min(...box) < 0 || box[2] > width + 1 || box[3] > height + 1) {
      faults.set(`box ${box}`, `A box must lie inside the photo, which is ${width} by ${height} pixels.`);
    }
  }
  return faults;
}
