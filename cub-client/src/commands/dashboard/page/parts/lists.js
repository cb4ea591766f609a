// Sections and lists that every view shares. A list that is cut gives its total, and opens.

/** @import { ComponentChildren } from "../vendor/preact.js" */
import { button, details, h3, li, section, summary } from "../lib/elements.js";
import { count } from "../lib/format.js";
import { useState } from "../vendor/hooks.js";
import { h } from "../vendor/preact.js";

const USUAL_ROWS = 50;

/**
 * @template Item
 * @typedef {object} List
 * @property {Item[]} items
 * @property {(item: Item, index: number) => ComponentChildren} row an `li`
 * @property {string} [kind] the list's classes
 * @property {number} [shown]
 * @property {number} [total] if `items` are only the first
 * @property {() => void} [onAll] fetches the rest
 */

/**
 * @template Item
 * @param {List<Item>} props
 */
function Shortened({ items, row, kind = "rows", shown = USUAL_ROWS, total = items.length, onAll }) {
  const [isOpen, setOpen] = useState(false);
  const rows = isOpen ? items : items.slice(0, shown);
  const open = () => {
    setOpen(true);
    onAll?.();
  };
  return [h("ul", { class: kind }, rows.map(row)), rows.length < total && showAll(total, open)];
}

/**
 * @template Item
 * @param {List<Item>} list
 */
export function shortened(list) {
  return h(/** @type {any} */ (Shortened), list);
}

/**
 * @param {number} total
 * @param {() => void} onClick
 */
export function showAll(total, onClick, noun = "") {
  const text = `Show all ${count(total)} ${noun}`.trim();
  return button({ class: "link show-all", type: "button", onClick }, text);
}

/**
 * A titled section, left out when it has nothing to show.
 * @param {string} title
 * @param {unknown[]} items
 * @param {ComponentChildren[]} body
 */
export function part(title, items, ...body) {
  return (
    items.length > 0 && section({ class: "part", "aria-label": title }, h3("", title), ...body)
  );
}

/**
 * @template Item
 * @param {string} title
 * @param {Item[]} items
 * @param {(item: Item) => ComponentChildren} draw
 * @param {Partial<List<Item>>} [options]
 */
export function listPart(title, items, draw, options) {
  return part(title, items, shortened({ items, row: (item) => li("", draw(item)), ...options }));
}

/**
 * Something that is drawn, and so fetched, only while it is open.
 * @param {{ title: ComponentChildren, open?: boolean, children?: ComponentChildren }} props
 */
export function Disclosure({ title, open = false, children }) {
  const [isOpen, setOpen] = useState(open);
  return details(
    { class: "disclosure", open: isOpen, onToggle: (event) => setOpen(event.currentTarget.open) },
    summary("", title),
    isOpen && children,
  );
}
