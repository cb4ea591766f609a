/** @import { ComponentChildren } from "../vendor/preact.js" */
import { dialog } from "../lib/elements.js";
import { useLayoutEffect, useRef } from "../vendor/hooks.js";

/**
 * A native dialog, which keeps the focus inside it and closes on Escape.
 * @param {{ name: string, kind: "drawer" | "sheet", onClose: () => void, children?: ComponentChildren }} props
 */
export function Modal({ name, kind, onClose, children }) {
  const self = useRef(/** @type {HTMLDialogElement | null} */ (null));

  useLayoutEffect(() => {
    const opener = document.activeElement;
    self.current?.showModal();
    return () => queueMicrotask(() => refocus(opener));
  }, []);

  return dialog(
    {
      ref: self,
      class: kind,
      "aria-label": name,
      onClose,
      // The content fills the dialog, so only a press on the backdrop lands on the dialog itself.
      // A stray one must not throw away what was typed into a form.
      onMouseDown: ({ target, currentTarget }) =>
        target === currentTarget && !currentTarget.querySelector("form") && onClose(),
    },
    children,
  );
}

/**
 * Gives the focus back. A card that changed column meanwhile is a new element with the same task.
 * @param {Element | null} opener
 */
function refocus(opener) {
  if (!(opener instanceof HTMLElement)) return;
  const twin = `main [data-task="${CSS.escape(opener.dataset.task ?? "")}"]`;
  const target = opener.isConnected ? opener : document.querySelector(twin);
  if (target instanceof HTMLElement) target.focus();
}
