/** Finds the element of the view that last had the focus, or one that has taken its place. */
let selector = "";

/**
 * A card that changes column is a new element, and a dialog that closes leaves the focus nowhere.
 * Either way, the focus goes back to what the user last had in the view.
 */
export function keepFocus() {
  addEventListener("focusin", ({ target }) => {
    if (target instanceof HTMLElement && !target.closest("dialog")) selector = selectorOf(target);
  });
  addEventListener("pointerdown", ({ target }) => {
    if (target instanceof Element && !target.closest("dialog")) selector = "";
  });
  new MutationObserver(() => {
    if (!selector || document.activeElement !== document.body) return;
    const twin = document.querySelector(selector);
    if (twin instanceof HTMLElement) twin.focus();
  }).observe(document.body, { childList: true, subtree: true });
}

/** @param {HTMLElement} element */
function selectorOf({ id, dataset, classList }) {
  if (id) return `#${CSS.escape(id)}`;
  if (!dataset.task || !classList[0]) return "";
  return `main .${classList[0]}[data-task="${CSS.escape(dataset.task)}"]`;
}
