// The forms that edit the chosen object, the setting and the writing.

import { wordsOf } from "./caption_view.js";
import { byId, make, percent, tiedTo } from "./dom.js";
import { withKeys } from "./keys.js";
import { assert, namesOf, touches, withWriting, writingOf } from "./records.js";
import { seenBy } from "./witnesses.js";

const CORNERS = ["Left", "Top", "Right", "Bottom"];
let isRedrawing = false; // a browser may report a field that is taken away as left

/** A word with suggestions. Enter or leaving the field commits it, and an emptied one takes its old word back unless it `mayBeEmpty`. */
function field({ mayBeEmpty, ...attributes }, apply) {
  const commit = ({ target }) => {
    const text = target.value.trim();
    if ((text || mayBeEmpty) && text !== target.defaultValue) {
      target.value = target.defaultValue = attributes.value || mayBeEmpty ? text : "";
      apply(text);
    } else {
      target.value = target.defaultValue;
    }
  };
  const onkeydown = (event) => event.key === "Enter" && !event.isComposing && commit(event);
  const onblur = (event) => event.target !== document.activeElement && commit(event); // not for another window
  return make("input", { maxlength: 200, autocomplete: "off", autocapitalize: "none", onblur, onkeydown, oncommit: commit, ...attributes });
}

export const WORD_FIELD = "input:is([list], .words)";
const FIELD = `#editor :is(${WORD_FIELD}, input[type=number])`;
export const holdsHalfAWord = (element) => element.matches(FIELD) && element.value !== element.defaultValue;

/** Before the editor is left by another way than a click or a key, which would have left the field too. */
export const commitTyping = () => document.activeElement.dispatchEvent(new Event("commit"));

const scoreOf = (part) => make("span", { class: "score" }, part.score == null ? "" : percent(part.score));
const remover = (name, onclick) => make("button", { class: "remove", "aria-label": `Remove ${name}`, onclick }, "×");
const witnessed = (part, control) => make("div", { class: "witnessed" }, control, seenBy(part));

/** `tags` is the record's own list, and `shown` those of it that the slider leaves. */
function chips(draft, tags, shown, list, noun) {
  const existing = shown.map((tag) => witnessed(tag, make("span", { class: "chip" },
    field({ value: tag.label, list, "aria-label": noun, "data-key": `${list} ${tags.indexOf(tag)}` },
      (label) => draft.edit(() => assert(tag, { label }))),
    scoreOf(tag),
    remover(tag.label, () => draft.edit(() => tags.splice(tags.indexOf(tag), 1))))));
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
  return witnessed(edge, make("div", { class: "relation" },
    end("subject", "object"), field(words, (predicate) => draft.edit(() => assert(edge, { predicate }))), end("object", "subject"),
    scoreOf(edge), remover(name, () => draft.edit((record) => (record.relations = record.relations.filter((one) => one !== edge))))));
}

function relationForm(draft, names, id) {
  const others = new Map([...names].filter(([other]) => other !== id));
  if (!others.size) return make("p", { class: "muted" }, "A relation needs a second object.");
  const oninput = () => {
    draft.typing[id] = { predicate: words.value, object: Number(target.value) };
    draft.onChange(draft, { onlyStored: true });
  };
  const words = make("input", {
    list: "predicates", maxlength: 200, autocomplete: "off", oninput,
    placeholder: "next to…", "aria-label": "New predicate", "data-key": "new predicate",
  });
  words.value = draft.typing[id]?.predicate ?? "";
  const target = objectMenu(others, draft.typing[id]?.object, { "aria-label": "New relation's object", "data-key": "new object", oninput });
  const commit = () => {
    const edge = { subject: id, predicate: words.value.trim(), object: Number(target.value) };
    words.value = "";
    delete draft.typing[id];
    draft.edit((record) => record.relations.push(edge));
  };
  const onsubmit = (event) => {
    event.preventDefault();
    if (words.value.trim()) commit();
    else words.focus();
  };
  // Going on to the menu is not leaving, and neither is going to another window.
  const onfocusout = ({ currentTarget: row, relatedTarget }) => {
    if (words.value.trim() && !(isRedrawing || row.contains(relatedTarget) || row.contains(document.activeElement))) commit();
  };
  const onkeydown = (event) => {
    if (event.key !== "Escape" || event.isComposing || !words.value) return;
    event.stopPropagation();
    words.value = "";
    oninput();
  };
  const subject = objectMenu(new Map([[id, names.get(id)]]), id, { disabled: true, "aria-label": "New relation's subject" });
  return make("form", { class: "relation", onsubmit, onfocusout, onkeydown },
    subject, words, target, make("span"), make("button", { "data-key": "add relation" }, "Add"));
}

function cornerFields(draft, item) {
  return item.box.map((value, side) => field(
    { type: "number", min: 0, value: String(Math.round(value)), "aria-label": CORNERS[side], title: CORNERS[side], "data-key": CORNERS[side] },
    (text) => draft.edit(() => assert(item, { box: item.box.with(side, Number(text)) }))));
}

/** One is no count. Any other text goes into the record, where `faultsOf` refuses it. */
const countIn = (text) => (["", "1"].includes(text) ? null : /^\d+$/.test(text) ? Number(text) : text.toLowerCase());

function identityFields(draft, item) {
  const labelled = (title, attributes, changes) => make("label", {}, title,
    field({ "aria-label": title, "data-key": title.toLowerCase(), ...attributes }, (text) => draft.edit(() => assert(item, changes(text)))));
  return make("div", { class: "identity" },
    labelled("Label", { class: "label", value: item.label, list: "objects", ...tiedTo([item.id]) }, (label) => ({ label })),
    labelled("Name", { class: "words", value: item.name, autocapitalize: "words", mayBeEmpty: true }, (name) => ({ name: name || null })),
    labelled("Count", { value: item.count, list: "counts", placeholder: "1", mayBeEmpty: true }, (text) => ({ count: countIn(text) })));
}

function showWriting(draft, names) {
  const [all, texts] = [writingOf(draft.record), { class: "words", maxlength: 2000 }];
  const replace = (writing) => draft.edit((record) => Object.assign(record, withWriting(record, writing)));
  const places = new Map([["", "on nothing"], ...[...names].map(([id, name]) => [id, `on ${name}`])]);
  const total = writingOf(draft.visible).length;
  const rows = draft.listedWriting.map((one) => make("div", { class: "line" },
    make("div", { class: "relation" },
      field({ ...texts, value: one.text.replace(/\s+/g, " "), "aria-label": "Writing", "data-key": `writing ${all.indexOf(one)}` },
        (text) => draft.edit(() => assert(one, { text }))),
      scoreOf(one), remover(one.text, () => replace(all.filter((other) => other !== one)))),
    objectMenu(places, one.object ?? "", {
      "aria-label": "Writing's object", "data-key": `written on ${all.indexOf(one)}`,
      onchange: ({ target }) => draft.edit(() => assert(one, { object: target.value ? Number(target.value) : null })),
    }),
    seenBy(one)));
  const adder = { ...texts, class: "adder words", placeholder: "Add writing…", "aria-label": "Add writing", "data-key": "add writing" };
  const onclick = () => {
    draft.showsAllWriting = !draft.showsAllWriting;
    draft.onChange(draft);
  };
  const more = { onclick, "aria-expanded": String(draft.showsAllWriting), "data-key": "all writing" };
  byId("writing").replaceChildren(...rows);
  byId("writing-tools").replaceChildren(
    field(adder, (text) => replace([...writingOf(draft.record), { text }])),
    draft.showsAllWriting || rows.length < total ? make("button", more, draft.showsAllWriting ? "Show fewer" : `Show all ${total} lines`) : "");
}

export function showInspector(draft) {
  isRedrawing = true;
  try {
    showForms(draft);
  } finally {
    isRedrawing = false;
  }
}

function showForms(draft) {
  const { record, visible } = draft;
  const kind = record.kind ? [witnessed(record.kind, make("span", { class: "chip" }, make("span", { class: "kind" }, `a ${record.kind.label}`), scoreOf(record.kind),
    remover(record.kind.label, () => draft.edit(() => delete record.kind))))] : [];
  byId("setting").replaceChildren(...kind, ...chips(draft, record.setting, visible.setting, "setting-words", "Setting"));
  const names = namesOf(visible);
  showWriting(draft, names);
  const shown = visible.objects.find((one) => one.id === draft.chosen);
  if (!shown) {
    byId("inspector").replaceChildren(make("p", { class: "muted" }, "Choose a box, a node or an underlined word to edit it."));
    return;
  }
  const item = record.objects.find((one) => one.id === shown.id);
  const button = (text, onclick, more = {}) => make("button", { onclick, "data-key": text, ...more }, text);
  byId("inspector").replaceChildren(...[
    identityFields(draft, item),
    make("div", { class: "row" },
      button("Caption this", () => draft.captionPart(item.id)),
      withKeys(button("Delete", () => draft.remove(item.id), { class: "danger" }), "Delete"), scoreOf(item)),
    seenBy(item),
    draft.partCaption && make("p", { id: "part-caption", role: "status" }, wordsOf(draft.partCaption, draft)),
    make("h2", {}, "Attributes"),
    make("div", { class: "row chips" }, chips(draft, item.attributes, shown.attributes, "attributes", "Attribute")),
    make("h2", {}, "Relations"),
    ...visible.relations.filter((edge) => touches(edge, item.id)).map((edge) => relationRow(draft, names, edge)),
    relationForm(draft, names, item.id),
    make("h2", {}, "Box"),
    !item.box && make("p", { class: "muted" }, "It has none, so it is not marked on the photo."),
    item.box && make("div", { class: "row corners" }, cornerFields(draft, item),
      button("Propose relations", () => draft.proposeRelations(item.id))),
  ].filter(Boolean));
}
