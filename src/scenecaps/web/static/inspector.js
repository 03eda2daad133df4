// The forms that edit the chosen object, and the setting.

import { wordsOf } from "./caption_view.js";
import { byId, make, percent, tiedTo } from "./dom.js";
import { assert, namesOf, touches } from "./records.js";

const CORNERS = ["Left", "Top", "Right", "Bottom"];

/** A word with suggestions. Enter or leaving the field commits it, and an emptied one takes its old word back. */
function field(attributes, apply) {
  const commit = ({ target }) => {
    const text = target.value.trim();
    if (text && text !== target.defaultValue) {
      target.value = target.defaultValue = attributes.value ? text : "";
      apply(text);
    } else {
      target.value = target.defaultValue;
    }
  };
  const onkeydown = (event) => event.key === "Enter" && !event.isComposing && commit(event);
  const onblur = (event) => event.target !== document.activeElement && commit(event); // not for another window
  return make("input", { maxlength: 200, autocomplete: "off", autocapitalize: "none", onblur, onkeydown, ...attributes });
}

const scoreOf = (part) => make("span", { class: "score" }, part.score == null ? "" : percent(part.score));
const remover = (name, onclick) => make("button", { class: "remove", "aria-label": `Remove ${name}`, onclick }, "×");

/** `tags` is the record's own list, and `shown` those of it that the slider leaves. */
function chips(draft, tags, shown, list, noun) {
  const existing = shown.map((tag) => make("span", { class: "chip" },
    field({ value: tag.label, list, "aria-label": noun, "data-key": `${list} ${tags.indexOf(tag)}` },
      (label) => draft.edit(() => assert(tag, { label }))),
    scoreOf(tag),
    remover(tag.label, () => draft.edit(() => tags.splice(tags.indexOf(tag), 1)))));
  const adder = { class: "adder", list, placeholder: "Add a word…", "aria-label": `Add ${noun.toLowerCase()}`, "data-key": list };
  return [...existing, field(adder, (label) => draft.edit(() => tags.push({ label })))];
}

function objectMenu(names, id, attributes) {
  const options = [...names].map(([other, name]) => make("option", { value: other, selected: other === id }, name));
  return make("select", attributes, options);
}

function relationRow(draft, names, edge) {
  const number = draft.record.relations.indexOf(edge);
  const end = (own, other) => objectMenu(names, edge[own], {
    "aria-label": `Relation's ${own}`, "data-key": `${own} ${number}`,
    onchange: ({ target }) => {
      const id = Number(target.value); // choosing the other end turns the relation round
      draft.edit(() => assert(edge, { [own]: id, [other]: id === edge[other] ? edge[own] : edge[other] }));
    },
  });
  const words = { value: edge.predicate, list: "predicates", "aria-label": "Predicate", "data-key": `predicate ${number}` };
  const name = `${names.get(edge.subject)} ${edge.predicate} ${names.get(edge.object)}`;
  return make("div", { class: "relation" },
    end("subject", "object"), field(words, (predicate) => draft.edit(() => assert(edge, { predicate }))), end("object", "subject"),
    scoreOf(edge), remover(name, () => draft.edit((record) => (record.relations = record.relations.filter((one) => one !== edge)))));
}

function relationForm(draft, names, id) {
  const others = new Map([...names].filter(([other]) => other !== id));
  if (!others.size) return make("p", { class: "muted" }, "A relation needs a second object.");
  const oninput = () => {
    draft.typing[id] = { predicate: words.value, object: Number(target.value) };
    draft.onChange(draft, { onlyStored: true });
  };
  const words = make("input", {
    list: "predicates", required: true, pattern: ".*\\S.*", maxlength: 200, autocomplete: "off", oninput,
    placeholder: "next to…", "aria-label": "New predicate", "data-key": "new predicate",
  });
  words.value = draft.typing[id]?.predicate ?? "";
  const target = objectMenu(others, draft.typing[id]?.object, { "aria-label": "New relation's object", "data-key": "new object", oninput });
  const onsubmit = (event) => {
    event.preventDefault();
    const edge = { subject: id, predicate: words.value.trim(), object: Number(target.value) };
    words.value = "";
    delete draft.typing[id];
    draft.edit((record) => record.relations.push(edge));
  };
  const subject = objectMenu(new Map([[id, names.get(id)]]), id, { disabled: true, "aria-label": "New relation's subject" });
  return make("form", { class: "relation", onsubmit }, subject, words, target, make("span"), make("button", { "data-key": "add relation" }, "Add"));
}

function cornerFields(draft, item) {
  return item.box.map((value, side) => field(
    { type: "number", min: 0, value: String(Math.round(value)), "aria-label": CORNERS[side], title: CORNERS[side], "data-key": CORNERS[side] },
    (text) => draft.edit(() => assert(item, { box: item.box.with(side, Number(text)) }))));
}

export function showInspector(draft) {
  const { record, visible } = draft;
  const kind = record.kind ? [make("span", { class: "chip" }, `a ${record.kind.label}`, scoreOf(record.kind),
    remover(record.kind.label, () => draft.edit(() => delete record.kind)))] : [];
  byId("setting").replaceChildren(...kind, ...chips(draft, record.setting, visible.setting, "setting-words", "Setting"));
  const shown = visible.objects.find((one) => one.id === draft.chosen);
  if (!shown) {
    byId("inspector").replaceChildren(make("p", { class: "muted" }, "Choose a box, a node or an underlined word to edit it."));
    return;
  }
  const [item, names] = [record.objects.find((one) => one.id === shown.id), namesOf(visible)];
  const label = { class: "label", value: item.label, list: "objects", "aria-label": "Label", "data-key": "label", ...tiedTo([item.id]) };
  const button = (text, onclick, more = {}) => make("button", { onclick, "data-key": text, ...more }, text);
  byId("inspector").replaceChildren(...[
    make("div", { class: "row" },
      field(label, (text) => draft.edit(() => assert(item, { label: text }))), scoreOf(item),
      button("Caption this", () => draft.captionPart(item.id)),
      button("Delete", () => draft.remove(item.id), { class: "danger" })),
    draft.partCaption && make("p", { id: "part-caption", role: "status" }, wordsOf(draft.partCaption, draft)),
    make("h2", {}, "Attributes"),
    make("div", { class: "row" }, chips(draft, item.attributes, shown.attributes, "attributes", "Attribute")),
    make("h2", {}, "Relations"),
    ...visible.relations.filter((edge) => touches(edge, item.id)).map((edge) => relationRow(draft, names, edge)),
    relationForm(draft, names, item.id),
    item.box && make("h2", {}, "Box"),
    item.box && make("div", { class: "row corners" }, cornerFields(draft, item),
      button("Propose relations", () => draft.proposeRelations(item.id))),
  ].filter(Boolean));
}
