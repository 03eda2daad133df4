// Which of the models' words a draft's edits have renamed or deleted. They are read from its history, so Undo takes them back.

const MAX_AT_ONCE = 3; // more in one step is a clearing out, as by "Delete hidden"
const wordOf = (part) => part.predicate ?? part.label;
const endsOf = (part) => `${part.subject} ${part.object}`;
const keyOf = (part) => `${endsOf(part)} ${wordOf(part)}`;

/** [part, new word or null], where just one part of the list was replaced or removed. */
function inList(before, after) {
  const [gone, come] = [[before, after], [after, before]].map(([own, other]) => own.filter((part) => !other.some((one) => keyOf(one) === keyOf(part))));
  if (gone.length !== 1 || come.length > 1) return [];
  if (!come.length) return [[gone[0], null]];
  return endsOf(gone[0]) === endsOf(come[0]) && come[0].score == null ? [[gone[0], wordOf(come[0])]] : [];
}

function inStep(before, after) {
  const now = (id) => after.objects.find((item) => item.id === id);
  const found = [
    ...before.objects.filter((item) => item.label && now(item.id)?.label !== item.label).map((item) => [item, now(item.id)?.label ?? null]),
    ...before.objects.filter((item) => now(item.id)).flatMap((item) => inList(item.attributes, now(item.id).attributes)),
    ...inList(before.relations.filter((edge) => now(edge.subject) && now(edge.object)), after.relations),
    ...inList(before.setting, after.setting),
    ...inList(...[before, after].map(({ kind }) => (kind ? [kind] : []))),
  ];
  return found.length > MAX_AT_ONCE ? [] : found;
}

/** As rules, the latest first. */
export function correctionsOf({ past, record }) {
  const [records, rules] = [[...past.map((step) => step.record), record], new Map()];
  // Naming an object or moving its box takes its score, and its label is still the models' word.
  const isGuess = (part) => part.score != null || records[0].objects.some((item) => item.id === part.id && item.label === part.label && item.score != null);
  for (const [part, word] of past.flatMap((step, place) => inStep(step.record, records[place + 1]))) {
    const old = isGuess(part) ? wordOf(part) : [...rules].findLast(([, typed]) => typed === wordOf(part))?.[0]; // a second try at the word
    rules.delete(old);
    if (old && old !== word) rules.set(old, word);
  }
  return [...rules].map(([old, word]) => ({ old, new: word })).reverse();
}
