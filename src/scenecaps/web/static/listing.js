// The answer to one search, fetched a page at a time as its photos are wanted.

import { json } from "./server.js";

const PAGE = 60;
const KEPT = 20; // pages

export class Listing {
  #pages = new Map();
  #coming = new Map();

  /** From the fields of the address. Listings of one `id` answer the same request. */
  constructor({ q = "", like = "", review, facets }) {
    this.id = String(new URLSearchParams([["q", q], ["like", like], ["review", Boolean(review)], ...facets.map((one) => ["facet", one])]));
  }

  #ask = (fields) => json(`page/library?${this.id}&${new URLSearchParams(fields)}`);

  /** It then has `whole`, `total`, `unused`, `facets` and `like`. */
  async open() {
    const { hits, ...about } = await this.#ask({ count: PAGE, counts: true });
    this.#pages.set(0, hits);
    Object.assign(this, about);
  }

  at(position) {
    return this.#pages.get(Math.floor(position / PAGE))?.[position % PAGE];
  }

  /** The pages that hold these positions. */
  load(positions) {
    const pages = [...new Set(positions.map((position) => Math.floor(position / PAGE)))].filter((page) => !this.#pages.has(page));
    for (const page of pages.filter((one) => !this.#coming.has(one))) {
      this.#coming.set(page, this.#ask({ start: page * PAGE, count: PAGE }).then(({ hits }) => {
        this.#pages.set(page, hits);
        if (this.#pages.size > KEPT) this.#pages.delete([...this.#pages.keys()].sort((a, b) => Math.abs(b - page) - Math.abs(a - page))[0]);
      }).finally(() => this.#coming.delete(page)));
    }
    return Promise.all(pages.map((page) => this.#coming.get(page)));
  }

  async keys(start, count) {
    return (await this.#ask({ start, count })).hits.map((hit) => hit.key);
  }
}
