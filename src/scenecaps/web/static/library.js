// The grid of a library's photos, and its search.

import { byId, make, showProblem } from "./dom.js";
import { call } from "./server.js";

/** Returns the function that runs the search in the field. */
export function setUpLibrary({ name, photos }, open) {
  let latest = 0;
  let query = "";

  function card(hit) {
    const image = make("img", { src: `page/library/${hit.number}/thumbnail`, alt: "", loading: "lazy" });
    const button = make("button", { title: hit.path, onclick: () => open(hit) },
      image, hit.match && make("strong", {}, hit.match), make("span", { class: hit.match && "muted" }, hit.caption || hit.path));
    image.onerror = () => button.append(make("span", { class: "muted" }, `Photo not found: ${hit.path}`));
    return make("li", {}, button);
  }

  async function load(start) {
    const ticket = ++latest;
    byId("found").textContent = "Searching…";
    try {
      const { hits, more } = await (await call(`page/library?${new URLSearchParams({ q: query, start })}`)).json();
      if (ticket !== latest) return;
      byId("grid")[start ? "append" : "replaceChildren"](...hits.map(card));
      byId("more").hidden = !more;
      const count = start + hits.length;
      const matches = count ? `${more ? "The best " : ""}${count} for “${query}”` : `No photo matches “${query}”. Try fewer words.`;
      byId("found").textContent = query ? matches : `${photos.toLocaleString("en")} photos in ${name}`;
    } catch (error) {
      byId("found").textContent = "The search failed.";
      showProblem(error);
    }
  }

  byId("more").onclick = () => load(byId("grid").childElementCount);
  return () => {
    query = byId("query").value.trim();
    return load(0);
  };
}
