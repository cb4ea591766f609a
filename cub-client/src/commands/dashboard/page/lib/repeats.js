/**
 * The first press of a button often puts another in its place, so the second half of a double
 * click, and a key that is held down, must press nothing.
 */
export function ignoreRepeats() {
  /** @param {MouseEvent} event */
  const click = (event) => {
    const { target } = event;
    if (event.detail < 2 || !(target instanceof Element) || target.closest(".zoom")) return;
    if (target.closest("button, a") || target.matches("dialog")) swallow(event);
  };
  addEventListener("mousedown", click, true);
  addEventListener("click", click, true);
  /** @param {KeyboardEvent} event */
  const press = (event) => {
    const isTyping = event.target instanceof HTMLTextAreaElement;
    if (event.repeat && event.key === "Enter" && !isTyping) swallow(event);
  };
  addEventListener("keydown", press, true);
}

/** @param {Event} event */
function swallow(event) {
  event.preventDefault();
  event.stopPropagation();
}
