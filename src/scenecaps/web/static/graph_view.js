// The graph as rows of nodes and predicates, which CSS lays out. The arrows are drawn after that.

import { byId, make, tiedTo } from "./dom.js";
import { namesOf, scoreOf, touches } from "./records.js";

let arrows = []; // each a subject's, a predicate's and an object's element

/** The groups of related objects, each in the order of a walk along its edges. */
function clustersOf({ objects, relations }) {
  const seen = new Set();
  const walk = (id) => {
    if (seen.has(id)) return [];
    seen.add(id);
    const edges = relations.filter((edge) => touches(edge, id));
    return [id, ...edges.flatMap((edge) => [...walk(edge.subject), ...walk(edge.object)])];
  };
  return objects.map((item) => walk(item.id)).filter((ids) => ids.length);
}

/** Each id's row. An object lies below its subjects, except where that would close a circle. */
function ranksOf(ids, relations) {
  const down = [];
  const reaches = (from, to, seen = new Set()) =>
    from === to || (!seen.has(from) && down.some((edge) => edge.subject === from && reaches(edge.object, to, seen.add(from))));
  for (const edge of relations.toSorted((a, b) => scoreOf(b) - scoreOf(a))) {
    if (!reaches(edge.object, edge.subject)) down.push(edge);
  }
  const ranks = new Map(ids.map((id) => [id, 0]));
  for (const _ of ids) {
    for (const { subject, object } of down) ranks.set(object, Math.max(ranks.get(object), ranks.get(subject) + 1));
  }
  for (const id of ids.filter((one) => !down.some((edge) => edge.object === one))) {
    const below = down.filter((edge) => edge.subject === id).map((edge) => ranks.get(edge.object));
    if (below.length) ranks.set(id, Math.min(...below) - 1);
  }
  return ranks;
}

export function showGraph(draft) {
  const graph = draft.visible;
  const names = namesOf(graph);
  const nodes = new Map(graph.objects.map((item) => {
    const words = [item.name && item.label, ...item.attributes.map((tag) => tag.label)].filter(Boolean).join(", ");
    const isChosen = item.id === draft.chosen;
    const node = make("button", {
      class: isChosen ? "node chosen" : "node", "aria-pressed": String(isChosen), "data-key": `node ${item.id}`, ...tiedTo([item.id]),
      onclick: () => draft.choose(isChosen ? null : item.id),
      onkeydown: (event) => ["Delete", "Backspace"].includes(event.key) && draft.remove(item.id),
    }, names.get(item.id), words && make("small", {}, words));
    node.classList.toggle("unplaced", !item.box);
    return [item.id, node];
  }));
  arrows = [];
  const pillOf = (edge) => {
    const pill = make("button", {
      class: "edge", ...tiedTo([edge.subject, edge.object]),
      "aria-label": `${names.get(edge.subject)} ${edge.predicate} ${names.get(edge.object)}`,
      onclick: () => {
        draft.choose(edge.subject);
        const field = document.querySelector(`[data-key="predicate ${draft.record.relations.indexOf(edge)}"]`);
        field.select();
        field.scrollIntoView({ block: "nearest" });
      },
    }, edge.predicate);
    arrows.push([nodes.get(edge.subject), pill, nodes.get(edge.object)]);
    return pill;
  };

  const parts = [];
  const loose = [];
  for (const ids of clustersOf(graph)) {
    const edges = graph.relations.filter((edge) => ids.includes(edge.subject));
    if (!edges.length) {
      loose.push(nodes.get(ids[0]));
      continue;
    }
    const ranks = ranksOf(ids, edges);
    const place = (edge) => ids.indexOf(edge.subject) + ids.indexOf(edge.object);
    const rows = [];
    for (let rank = 0; rank <= Math.max(...ranks.values()); rank++) {
      const leaving = edges.filter((edge) => Math.min(ranks.get(edge.subject), ranks.get(edge.object)) === rank);
      rows.push(ids.filter((id) => ranks.get(id) === rank).map((id) => nodes.get(id)));
      rows.push(leaving.sort((a, b) => place(a) - place(b)).map(pillOf));
    }
    parts.push(make("div", { class: "cluster" }, rows.filter((row) => row.length).map((row) => make("div", { class: "rank" }, row))));
  }
  if (loose.length) parts.push(make("div", { class: "rank loose" }, loose));
  if (!parts.length) parts.push(make("p", { class: "muted" }, "No objects. Draw a box on the photo to add one."));
  byId("graph").replaceChildren(...parts);
  drawArrows();
}

function shape(tag, attributes, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}

function curve(from, to) {
  const downwards = to.offsetTop >= from.offsetTop;
  const [x1, x2] = [from, to].map((end) => end.offsetLeft + end.offsetWidth / 2);
  const [y1, y2] = [from.offsetTop + downwards * from.offsetHeight, to.offsetTop + !downwards * to.offsetHeight];
  const towards = (x, other, end) => x + Math.max(Math.min(other - x, end.offsetWidth / 3), -end.offsetWidth / 3);
  const [a, b] = [towards(x1, x2, from), towards(x2, x1, to)];
  return `M${a} ${y1}C${a} ${(y1 + y2) / 2} ${b} ${y1 + (y2 - y1) / 4} ${b} ${y2}`;
}

export function drawArrows() {
  const marker = { id: "head", viewBox: "0 0 8 8", refX: 7, refY: 4, markerWidth: 5, markerHeight: 5, orient: "auto" };
  const paths = arrows.flatMap(([subject, pill, object]) => [
    shape("path", { d: curve(subject, pill) }),
    shape("path", { d: curve(pill, object), "marker-end": "url(#head)" }),
  ]);
  byId("graph").querySelector("svg")?.remove();
  byId("graph").prepend(shape("svg", { "aria-hidden": true }, shape("marker", marker, shape("path", { d: "M0 0L8 4L0 8z" })), ...paths));
}
