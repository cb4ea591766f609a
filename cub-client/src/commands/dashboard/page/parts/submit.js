// Sending a change, and saying what became of it.

/** @import { Outcome } from "../lib/types.js" */
import { ApiError, post } from "../lib/api.js";
import { readDraft, writeDraft } from "../lib/drafts.js";
import { button, div, p, span } from "../lib/elements.js";
import { useLayoutEffect, useRef, useState } from "../vendor/hooks.js";
import { h } from "../vendor/preact.js";
import { errorNotice, withCode } from "./notices.js";

/** @typedef {{ key: string, path: string, text: string, varies: boolean }} Sent */

/** The banner has these already. */
const ABOUT_THE_FILE = /^tasks\.jsonl line/;

/**
 * Sends one change at a time, and keeps the reason when it is refused.
 * @param {string} [draft] the name of what is sent. Until an answer comes, sending it again
 *   counts as the same request
 */
export function useSubmit(draft) {
  const [error, setError] = useState(/** @type {ApiError | null} */ (null));
  const [progress, setProgress] = useState("");
  const busy = useRef(false);

  /**
   * @param {string} path
   * @param {object} body
   * @param {string} [slowWork] what to say of a change that may take minutes
   * @returns {Promise<Outcome | null>} null unless the change was made
   */
  async function submit(path, body, slowWork) {
    if (busy.current) return null;
    busy.current = true;
    setError(null);
    setProgress(slowWork ?? "Saving…");
    const sent = noteSending(draft, path, body);
    let isAnswered = true;
    try {
      const { answer, isReplay } = await post(path, body, sent.key, Boolean(slowWork));
      if (!isReplay || !sent.varies) return answer;
      const news = "An earlier try was saved after all, perhaps without your latest changes";
      throw new ApiError(news, [answer.message], 409);
    } catch (refusal) {
      isAnswered = /** @type {ApiError} */ (refusal).status !== 0;
      setError(/** @type {ApiError} */ (refusal));
      return null;
    } finally {
      if (draft && isAnswered) writeDraft(`sent ${draft}`, null);
      busy.current = false;
      setProgress("");
    }
  }

  const report = [
    progress && p({ class: "progress", role: "status" }, span("spinner"), progress),
    error && h(Refusal, { error }),
  ];
  return { submit, error, report, forget: () => setError(null) };
}

/**
 * @param {string | undefined} draft
 * @param {string} path
 * @param {object} body
 * @returns {Sent}
 */
function noteSending(draft, path, body) {
  const text = JSON.stringify(body);
  /** @type {Sent | null} */
  const earlier = draft ? readDraft(`sent ${draft}`) : null;
  const sent =
    earlier?.path === path
      ? { ...earlier, varies: earlier.varies || earlier.text !== text }
      : { key: crypto.randomUUID(), path, text, varies: false };
  if (draft) writeDraft(`sent ${draft}`, sent);
  return sent;
}

/** @param {{ error: ApiError }} props */
function Refusal({ error }) {
  const self = useRef(/** @type {HTMLDivElement | null} */ (null));
  useLayoutEffect(() => void self.current?.scrollIntoView({ block: "nearest" }), [error]);
  return div({ ref: self, class: "refusal" }, errorNotice(error));
}

/** @param {string[]} warnings */
export function newWarnings(warnings) {
  return warnings.filter((warning) => !ABOUT_THE_FILE.test(warning));
}

/**
 * What a change did. It takes the focus, so that a second Enter presses nothing.
 * @param {{ outcome: Outcome, onUndone?: (outcome: Outcome) => void }} props
 */
export function Done({ outcome, onUndone }) {
  const self = useRef(/** @type {HTMLDivElement | null} */ (null));
  const { submit, report, forget } = useSubmit();
  useLayoutEffect(() => {
    forget();
    // An answer that comes late must not interrupt the user's typing.
    if (!document.activeElement?.matches("input, textarea")) self.current?.focus();
  }, [outcome]);
  const warnings = newWarnings(outcome.warnings);
  const undo = async () => {
    const undone = await submit(`changes/${outcome.change}/undo`, {});
    if (undone) onUndone?.(undone);
  };
  const isGood = warnings.length === 0 && outcome.changed !== false;
  return div(
    "stack",
    div(
      { ref: self, class: `notice row outcome ${isGood ? "good" : ""}`, tabIndex: -1 },
      div(
        { class: "grow", role: "status" },
        [outcome.message, ...warnings].map((text) => p("", withCode(text))),
      ),
      onUndone && outcome.change && button({ class: "button", onClick: undo }, "Undo"),
    ),
    report,
  );
}

/**
 * A form's `onSubmit`.
 * @param {() => unknown} send
 */
export function sends(send) {
  return (/** @type {Event} */ event) => {
    event.preventDefault();
    void send();
  };
}
