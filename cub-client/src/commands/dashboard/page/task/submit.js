/** @import { ApiError } from "../lib/api.js" */
/** @import { Card } from "../lib/types.js" */
import { post } from "../lib/api.js";
import { useRef, useState } from "../vendor/hooks.js";

/** Sends one change at a time, and keeps the reason when it is refused. */
export function useSubmit() {
  const [error, setError] = useState(/** @type {ApiError | null} */ (null));
  const busy = useRef(false);

  /**
   * @param {string} path
   * @param {object} body
   * @returns {Promise<Card | null>} null unless the change was made
   */
  async function submit(path, body) {
    if (busy.current) return null;
    busy.current = true;
    setError(null);
    try {
      return await post(path, body);
    } catch (refusal) {
      setError(/** @type {ApiError} */ (refusal));
      return null;
    } finally {
      busy.current = false;
    }
  }

  return { submit, error };
}

/**
 * Takes over a form's submission and returns its text fields.
 * @param {Event & { currentTarget: HTMLFormElement }} event
 */
export function fieldsOf(event) {
  event.preventDefault();
  const entries = [...new FormData(event.currentTarget)];
  return Object.fromEntries(entries.map(([name, value]) => [name, String(value).trim()]));
}
