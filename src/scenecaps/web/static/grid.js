// A grid as tall as all its photos, which holds only the cards near the window. So every row is of one height.

import { make } from "./dom.js";

const AHEAD = 2; // rows beyond each edge of the window
const MAX_HEIGHT = 17e6; // pixels; Firefox lays out nothing taller

export class Grid {
  #items = new Map(); // by position: the element, and the hit that it shows as text
  listing = null;
  start = 0;
  count = 0;
  columns = 1;

  /** `cardOf` takes a hit and its position. */
  constructor(element, cardOf) {
    Object.assign(this, { element, cardOf });
  }

  /** It is for `count` of the listing's hits, from `start`. */
  take(listing, start, count) {
    Object.assign(this, { listing, start, count });
    this.measure();
  }

  measure() {
    const style = getComputedStyle(this.element);
    const [gap, least, text] = ["--gap", "--least", "--text"].map((name) => parseFloat(style.getPropertyValue(name)));
    const [width, rem] = [this.element.clientWidth, parseFloat(getComputedStyle(document.documentElement).fontSize)];
    this.columns = Math.max(Math.floor((width + gap) / (least + gap)), 2);
    this.pitch = Math.round(0.75 * ((width + gap) / this.columns - gap) + text * rem + gap);
    this.rows = Math.min(Math.ceil(this.count / this.columns), Math.floor(MAX_HEIGHT / this.pitch));
    Object.assign(this.element.style, {
      gridTemplateColumns: `repeat(${this.columns}, minmax(0, 1fr))`, gridAutoRows: `${this.pitch - gap}px`, height: `${this.rows * this.pitch}px`,
    });
  }

  /** Gives the positions in view whose hits have not come yet. A card that has not changed stays, with the keyboard. */
  draw() {
    const { top } = this.element.getBoundingClientRect();
    const rowAt = (y, more) => Math.min(Math.max(Math.floor((y - top) / this.pitch) + more, 0), this.rows);
    const [first, last] = [rowAt(0, -AHEAD), rowAt(innerHeight, AHEAD + 1)];
    const [from, to] = [first, last].map((row) => this.start + Math.min(row * this.columns, this.count));
    for (const [position, { element }] of this.#items) {
      if (position >= from && position < to) continue;
      element.remove();
      this.#items.delete(position);
    }
    const positions = Array.from({ length: to - from }, (_, step) => from + step);
    positions.reduceRight((next, position) => this.#put(position, next), null);
    this.element.style.paddingTop = `${first * this.pitch}px`;
    return positions.filter((position) => !this.listing.at(position));
  }

  #put(position, next) {
    const [hit, old] = [this.listing.at(position), this.#items.get(position)];
    const text = JSON.stringify(hit);
    if (old && old.text === text) return old.element;
    const element = hit ? this.cardOf(hit, position) : make("li", { class: "coming" });
    Object.assign(element, { ariaPosInSet: position - this.start + 1, ariaSetSize: this.count });
    old?.element.remove();
    this.element.insertBefore(element, next);
    this.#items.set(position, { element, text });
    return element;
  }

  /** The first position in the window, and how far its row has scrolled out. Null if the grid's top is in sight. */
  get anchor() {
    const past = -this.element.getBoundingClientRect().top;
    return past > 0 && past < this.rows * this.pitch ? [Math.floor(past / this.pitch) * this.columns, past % this.pitch] : null;
  }

  set anchor([offset, past]) {
    scrollBy(0, this.element.getBoundingClientRect().top + Math.floor(offset / this.columns) * this.pitch + past);
  }
}
