// The small ways in which a task or an epic appears in every view.

/** @import { ComponentChildren } from "../vendor/preact.js" */
/** @import { Brief, Epic } from "../lib/types.js" */
import { a, span } from "../lib/elements.js";
import { STATE_NAMES } from "../lib/format.js";
import { linkWith } from "../lib/route.js";
import { icon } from "./icons.js";

export const PALETTE_SIZE = 8;

/**
 * The class that sets `--hue` to the nth colour of the palette.
 * @param {number} index
 */
export function hue(index) {
  return index < 0 ? "hue-none" : `hue-${index % PALETTE_SIZE}`;
}

/**
 * @param {Epic[]} epics
 * @param {string | null} id
 */
export function epicHue(epics, id) {
  return hue(epics.findIndex((epic) => epic.id === id));
}

/**
 * @param {Epic[]} epics
 * @param {string | null} id
 */
export function epicTag(epics, id) {
  const title = epics.find((epic) => epic.id === id)?.title ?? id;
  return id && span(`epic-tag ${epicHue(epics, id)}`, span("clip", title));
}

/** @param {Brief} task */
export function stateOf(task) {
  return task.state ?? (task.is_closed ? "closed" : "epic");
}

/** @param {Brief} task */
export function stateName(task) {
  const state = stateOf(task);
  return state === "epic" ? "Epic" : STATE_NAMES[state];
}

/** @param {Brief} task */
export function stateIcon(task) {
  const name = stateName(task);
  return span(
    { role: "img", "aria-label": name, title: name, class: "state" },
    icon(stateOf(task)),
  );
}

/** @param {Brief} task */
export function priorityTag(task) {
  return span(`priority p${task.priority}`, `P${task.priority}`);
}

/**
 * The attributes of a link that opens a task over the current view.
 * @param {string} id
 */
export function opens(id) {
  return { href: linkWith({ task: id }), "data-task": id };
}

/**
 * @param {Brief} task
 * @param {ComponentChildren} [trailing]
 */
export function taskRow(task, trailing = span("id", task.id)) {
  return a(
    { ...opens(task.id), key: task.id, class: "task-row", title: task.title },
    stateIcon(task),
    span("clip grow", task.title),
    trailing,
  );
}
