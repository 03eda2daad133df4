// Keeping a redraw from moving a control under the pointer or the keyboard.

const DOUBLE_CLICK = 1000; // milliseconds, at most
let pressed = false;
let overdue = null;
let lastClick = { time: -Infinity };

/** A field that commits as the pointer or Tab leaves it must not take away the control that they go to. */
export function whenFree(redraw, later) {
  if (pressed) overdue = later;
  else redraw();
}

function release() {
  setTimeout(() => {
    pressed = false;
    overdue?.();
    overdue = null;
  });
}

/** The second click of a double click would land on whatever the first one put there. */
function dropStrayClick(event) {
  const button = event.target.closest("button");
  const isSecond = event.detail > 1 && event.timeStamp - lastClick.time < DOUBLE_CLICK; // closing a list of suggestions is no first
  if (isSecond && button && (button !== lastClick.button || !button.matches(".repeats"))) {
    event.preventDefault();
    event.stopPropagation();
  }
  lastClick = { button, time: event.timeStamp };
}

export function guardClicks() {
  const listen = (name, listener) => document.addEventListener(name, listener, true);
  listen("pointerdown", ({ target }) => (pressed ||= Boolean(target.closest("button, textarea, input:not([type=range])"))));
  for (const name of ["pointerup", "pointercancel"]) listen(name, release);
  listen("click", () => (pressed = false)); // it has arrived, and may need the new controls
  listen("click", dropStrayClick);
  listen("keydown", ({ key }) => {
    if (key !== "Tab") return;
    pressed = true;
    release();
  });
}
