// The address says what is shown: `q`, `facets`, `like` and `review` for the grid, and `photo` or `draft` for the editor.

export function place() {
  const fields = new URLSearchParams(location.hash.slice(1));
  return { ...Object.fromEntries(fields), facets: fields.getAll("facets") };
}

/** Keep something with this step of the history, for Back and for a reload. */
export const remember = (more) => history.replaceState({ ...history.state, ...more }, "");

export function addressOf(fields) {
  const given = Object.entries(fields).flatMap(([name, values]) => [values].flat().map((value) => [name, value])).filter(([, value]) => value);
  return given.length ? `#${new URLSearchParams(given)}` : location.pathname;
}

export function go(fields) {
  const isNew = new URL(addressOf(fields), location).href !== location.href;
  history[isNew ? "pushState" : "replaceState"](null, "", addressOf(fields));
  dispatchEvent(new PopStateEvent("popstate"));
}

/** The same place has a new name. */
export const rename = (fields) => history.replaceState(history.state, "", addressOf(fields));
