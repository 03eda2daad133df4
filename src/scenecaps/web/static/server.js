// Calls to the server. A failure is an Error whose message is for a person.

export async function call(path, options = {}, tries = 5) {
  const response = await fetch(path, options).catch(() => {
    throw new Error("The server does not answer. Is scenecaps serve still running? Your edits are kept on this page.");
  });
  if (response.status === 503 && tries > 1) {
    await new Promise((resolve) => setTimeout(resolve, 1000 * response.headers.get("Retry-After")));
    return call(path, options, tries - 1);
  }
  if (response.ok) return response;
  const refusal = await response.json().catch(() => ({}));
  throw new Error(refusal.detail ?? `The server failed (${response.status}).`);
}

export function upload(path, photo, record) {
  const body = new FormData();
  if (record) body.append("record", new Blob([JSON.stringify(record)]), "record.json");
  body.append("photo", photo, photo.name);
  return call(path, { method: "POST", body });
}

export async function captionOf(record, detail = "brief") {
  const response = await call(`api/caption?rewrite=true&detail=${detail}`, { method: "POST", body: JSON.stringify(record) });
  return (await response.json()).caption;
}
