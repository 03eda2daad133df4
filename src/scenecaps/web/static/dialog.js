// The one dialog. It has its own line for messages, since it covers the page's.

import { byId, make } from "./dom.js";

/** Gives its `body`, and `work`, which holds the controls while a task runs. The task's words, or its failure, become the message. */
export function openDialog(title) {
  const [dialog, body, message] = [byId("dialog"), make("fieldset"), make("p", { role: "status" })];
  const close = make("button", { onclick: () => dialog.close() }, "Close");
  dialog.replaceChildren(make("div", { class: "head" }, make("h2", { id: "dialog-title" }, title), close, message), body);
  dialog.showModal();
  async function work(words, task) {
    Object.assign(message, { textContent: words, className: "muted" });
    body.disabled = true;
    try {
      Object.assign(message, { textContent: (await task()) ?? "", className: "" });
    } catch (error) {
      Object.assign(message, { textContent: error.message, className: "flag" });
    }
    body.disabled = false;
    if (dialog.open && close.isConnected) (body.querySelector("[autofocus]") ?? close).focus({ preventScroll: true });
  }
  return { body, work };
}

/** What the server did, with any problem that it met on the way. */
export const outcome = (words, { problems }) => [words, ...problems.slice(0, 3)].join(" ");
