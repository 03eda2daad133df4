// The photo with its boxes, and drawing a new one.

import { byId, make, tiedTo } from "./dom.js";
import { areaOf, namesOf } from "./records.js";

const SMALL = 0.015; // of the photo; such a box shows its name only when it is pointed at
const MIN_DRAG = 8; // pixels

export function sizeOf(draft) {
  const { width, height } = draft.record.image ?? {};
  const { naturalWidth, naturalHeight } = byId("photo").firstChild;
  return width && height ? [width, height] : [naturalWidth || 4, naturalHeight || 3];
}

function placed([x1, y1, x2, y2], [width, height]) {
  const share = (value, whole) => `${(100 * value) / whole}%`;
  return { left: share(x1, width), top: share(y1, height), width: share(x2 - x1, width), height: share(y2 - y1, height) };
}

export function showPhoto(draft) {
  const [size, names, image] = [sizeOf(draft), namesOf(draft.visible), byId("photo").firstChild];
  if (draft.preview && image.getAttribute("src") !== draft.preview) image.src = draft.preview;
  image.hidden = !draft.preview;
  byId("no-photo").hidden = Boolean(draft.preview);
  image.alt = draft.name;
  byId("photo").style.setProperty("--shape", size[0] / size[1]);
  // Small boxes come last, so that they can be pointed at inside large ones.
  const boxed = draft.visible.objects.filter((item) => item.box).sort((a, b) => areaOf(b) - areaOf(a));
  byId("boxes").replaceChildren(...boxed.map((item) => {
    const box = make("div", { class: "box", ...tiedTo([item.id], placed(item.box, size)) }, make("span", {}, names.get(item.id)));
    box.classList.toggle("small", areaOf(item) < SMALL * size[0] * size[1]);
    box.classList.toggle("chosen", item.id === draft.chosen);
    return box;
  }));
  const written = draft.listedWriting.filter((one) => one.box);
  byId("boxes").prepend(...written.map((one) => make("div", { class: "box written", css: placed(one.box, size) })));
}

/** A drag draws a box, and a click chooses one. A finger scrolls instead, until "Draw a box" is pressed. */
export function startPointing(down, draft, onBox) {
  if (down.button) return;
  const [photo, size, outline] = [byId("photo"), sizeOf(draft), make("div", { class: "box new" })];
  const pixelOf = ({ clientX, clientY }) => {
    const frame = photo.getBoundingClientRect();
    const shares = [(clientX - frame.left) / frame.width, (clientY - frame.top) / frame.height];
    return shares.map((share, axis) => Math.round(Math.min(Math.max(share, 0), 1) * size[axis]));
  };
  const [x, y] = pixelOf(down);
  const boxTo = (event) => {
    const [u, v] = pixelOf(event);
    return [Math.min(x, u), Math.min(y, v), Math.max(x, u), Math.max(y, v)];
  };
  const moves = (event) => [Math.abs(event.clientX - down.clientX), Math.abs(event.clientY - down.clientY)];
  const mayDraw = down.pointerType !== "touch" || photo.matches(".drawing");
  const isDrag = (event) => mayDraw && Math.min(...moves(event)) >= MIN_DRAG;
  const clicked = down.target.closest("[data-objects]")?.dataset.objects;
  photo.setPointerCapture(down.pointerId);
  photo.onpointermove = (event) => {
    Object.assign(outline.style, placed(boxTo(event), size));
    if (isDrag(event)) byId("boxes").append(outline);
  };
  photo.onpointerup = photo.onpointercancel = (event) => {
    photo.onpointermove = photo.onpointerup = photo.onpointercancel = null;
    outline.remove();
    if (event.type === "pointercancel") return;
    if (isDrag(event) && photo.matches(".drawing")) byId("draw-box").click();
    if (isDrag(event)) onBox(boxTo(event));
    else if (Math.max(...moves(event)) < MIN_DRAG) draft.choose(clicked === undefined ? null : Number(clicked));
  };
}
