// The address says what is shown: `q` and `review` for the grid, and `photo` or `draft` for the editor.

export const place = () => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));

/** Keep something with this step of the history, for Back and for a reload. */
export const remember = (more) => history.replaceState({ ...history.state, ...more }, "");

function addressOf(fields) {
  const given = Object.entries(fields).filter(([, value]) => value);
  return given.length ? `#${new URLSearchParams(given)}` : location.pathname;
}

export function go(fields) {
  const isNew = new URL(addressOf(fields), location).href !== location.href;
  history[isNew ? "pushState" : "replaceState"](null, "", addressOf(fields));
  dispatchEvent(new PopStateEvent("popstate"));
}

/** The same place has a new name. */
export const rename = (fields) => history.replaceState(history.state, "", addressOf(fields));
