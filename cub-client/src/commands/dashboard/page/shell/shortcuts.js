import { dd, div, dl, dt, h2, header, kbd } from "../lib/elements.js";
import { Modal } from "../parts/modal.js";
import { iconButton } from "../parts/widgets.js";
import { useLayoutEffect } from "../vendor/hooks.js";
import { h } from "../vendor/preact.js";

const HELP = [
  ["1 2 3 4 5", "Board, graph, spend, live, inbox"],
  ["/", "Search the board or the graph"],
  ["n", "New task"],
  ["u", "History, with undo"],
  ["← ↑ ↓ →", "Move between cards, or pan the graph"],
  ["+ - 0", "Zoom the graph in, out, or to fit"],
  ["Enter", "Open the task"],
  ["Esc", "Close the dialog"],
  ["t", "Switch between light and dark"],
  ["?", "Show this list"],
];

/**
 * Single-key shortcuts. They rest while the user types or a dialog is open.
 * @param {Record<string, () => void>} actions
 */
export function useShortcuts(actions) {
  useLayoutEffect(() => {
    /** @param {KeyboardEvent} event */
    const press = (event) => {
      const busy = document.querySelector("dialog[open], :is(input, textarea, select):focus");
      if (busy || event.metaKey || event.ctrlKey || event.altKey || !actions[event.key]) return;
      event.preventDefault();
      actions[event.key]();
    };
    addEventListener("keydown", press);
    return () => removeEventListener("keydown", press);
  });
}

/** @param {{ onClose: () => void }} props */
export function ShortcutList({ onClose }) {
  const rows = HELP.flatMap(([keys, meaning]) => [
    dt("", ...keys.split(" ").map((key) => kbd("", key))),
    dd("", meaning),
  ]);
  return h(
    Modal,
    { name: "Keyboard shortcuts", kind: "sheet", onClose },
    div(
      "sheet-body",
      header("row", h2("grow", "Keyboard shortcuts"), iconButton("dismiss", "Dismiss", onClose)),
      dl("shortcuts", ...rows),
    ),
  );
}
