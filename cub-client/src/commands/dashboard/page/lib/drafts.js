// What the user has typed and not yet sent. It lives outside the forms, so that no live update,
// closed dialog or reload can take it.

import { useLayoutEffect, useState } from "../vendor/hooks.js";

const PREFIX = "cub.draft ";

/** @type {Map<string, any>} */
const drafts = new Map();
const changes = new EventTarget();

/** @param {string} name */
export function readDraft(name) {
  if (!drafts.has(name)) {
    drafts.set(name, JSON.parse(sessionStorage.getItem(PREFIX + name) ?? "null"));
  }
  return drafts.get(name);
}

/**
 * @param {string} name
 * @param {unknown} value null throws the draft away
 */
export function writeDraft(name, value) {
  drafts.set(name, value);
  changes.dispatchEvent(new Event(name));
  sessionStorage.removeItem(PREFIX + name);
  try {
    if (value) sessionStorage.setItem(PREFIX + name, JSON.stringify(value));
  } catch {
    // A draft that is too large for the browser's storage lasts as long as the page.
  }
}

/**
 * @template Value
 * @param {string} name
 * @param {Value} blank
 * @returns {[Value, (value: Value | null) => void]}
 */
export function useDraft(name, blank) {
  const [, redraw] = useState({});
  useLayoutEffect(() => {
    const update = () => redraw({});
    changes.addEventListener(name, update);
    return () => changes.removeEventListener(name, update);
  }, [name]);
  return [readDraft(name) ?? blank, (value) => writeDraft(name, value)];
}
