/** @import { ComponentChildren } from "../vendor/preact.js" */
import { dialog, div, header, span } from "../lib/elements.js";
import { go, linkWith } from "../lib/route.js";
import { useLayoutEffect, useRef } from "../vendor/hooks.js";
import { h } from "../vendor/preact.js";
import { iconButton } from "./widgets.js";

/**
 * A native dialog, which keeps the focus inside it and closes on Escape.
 * @param {{ name: string, kind: string, onClose: () => void, children?: ComponentChildren }} props
 */
export function Modal({ name, kind, onClose, children }) {
  const self = useRef(/** @type {HTMLDialogElement | null} */ (null));

  useLayoutEffect(() => {
    const opener = document.activeElement;
    self.current?.showModal();
    return () => queueMicrotask(() => opener instanceof HTMLElement && opener.focus());
  }, []);

  return dialog(
    {
      ref: self,
      class: kind,
      "aria-label": name,
      onClose,
      // The content fills the dialog, so only a press on the backdrop lands on the dialog itself.
      // A stray one must not take away a form that is being filled in.
      onMouseDown: ({ target, currentTarget }) =>
        target === currentTarget && !currentTarget.querySelector("form input") && onClose(),
    },
    children,
  );
}

/**
 * A dialog at the side, which is open while the address has its `params`.
 * @param {{ name: string, head: ComponentChildren, params: string[], wide?: boolean, children?: ComponentChildren }} props
 */
export function Drawer({ name, head, params, wide, children }) {
  const onClose = () => go(linkWith(Object.fromEntries(params.map((param) => [param, ""]))));
  return h(
    Modal,
    { name, kind: wide ? "drawer wide" : "drawer", onClose },
    div(
      "drawer-frame",
      header(
        { class: "row", tabIndex: -1, autofocus: true },
        head,
        span("grow"),
        iconButton("dismiss", "Dismiss", onClose),
      ),
      children,
    ),
  );
}
