// Calls to the server. A failure is an Error whose message is for a person.

import { clearProblem } from "./problems.js";

export const RETRY = 3000; // milliseconds
const WILL_PASS = [409, 503]; // another command holds the library; the server has too much to do
const LOST = "The server does not answer. Is scenecaps serve still running? Your edits are kept on this page.";
const NO_TOKEN = "The server needs its token again, as after a restart. Open the address that it printed, in this tab or another. Your edits are kept.";
let refusedFolder = null; // a token may guard `page` and leave `api` open

export const pause = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));
const failure = (message, fields) => Object.assign(new Error(message), fields);

/** An error's `willPass` says that the same call can succeed later. */
export async function call(path, options = {}, tries = 5) {
  const response = await fetch(path, options).catch(() => Promise.reject(failure(LOST, { source: "server", willPass: true })));
  const [{ status }, [folder]] = [response, path.split("/")];
  clearProblem("server");
  if (status === 401) {
    refusedFolder = folder;
    throw failure(NO_TOKEN, { source: "token", willPass: true });
  }
  if (folder === refusedFolder) clearProblem("token");
  if (status === 503 && tries > 1) {
    await pause(1000 * response.headers.get("Retry-After"));
    return call(path, options, tries - 1);
  }
  if (response.ok) return response;
  const refusal = await response.json().catch(() => ({}));
  throw failure(refusal.detail ?? `The server failed (${status}).`, { status, willPass: WILL_PASS.includes(status) });
}

export const json = async (path, options) => (await call(path, options)).json();

/** A change to many of the library's records. The page then catches up without waiting for its next look. */
export async function change(path, fields) {
  try {
    return await post(path, fields);
  } finally {
    dispatchEvent(new Event("librarychange"));
  }
}

export const post = (path, fields) => json(path, { method: "POST", body: JSON.stringify(fields), headers: { "Content-Type": "application/json" } });

/** A request with a form of these [field, file] pairs. */
export function form(...fields) {
  const body = new FormData();
  for (const [name, file] of fields) body.append(name, file);
  return { method: "POST", body };
}

export const asFile = (record) => new File([JSON.stringify(record)], "record.json");

export const captioned = (record, detail = "brief") =>
  json(`api/caption?rewrite=true&detail=${detail}`, { method: "POST", body: JSON.stringify(record) });

export const nullIfAbsent = (error) => (error.status === 404 ? null : Promise.reject(error));
