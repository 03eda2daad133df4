// Calls to the server. A failure is an Error whose message is for a person.

import { clearProblem } from "./problems.js";

export async function call(path, options = {}, tries = 5) {
  const response = await fetch(path, options).catch(() => {
    const message = "The server does not answer. Is scenecaps serve still running? Your edits are kept on this page.";
    throw Object.assign(new Error(message), { source: "server" });
  });
  clearProblem("server");
  if (response.status === 503 && tries > 1) {
    await new Promise((resolve) => setTimeout(resolve, 1000 * response.headers.get("Retry-After")));
    return call(path, options, tries - 1);
  }
  if (response.ok) return response;
  const refusal = await response.json().catch(() => ({}));
  throw Object.assign(new Error(refusal.detail ?? `The server failed (${response.status}).`), { status: response.status });
}

export const json = async (path, options) => (await call(path, options)).json();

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
