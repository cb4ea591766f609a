// What the ledger has on a task.

/** @import { Attempt, Work } from "../lib/types.js" */
import { a, code, div, p, span } from "../lib/elements.js";
import { duration } from "../lib/format.js";
import { cost } from "../lib/money.js";
import { linkTo, linkWith } from "../lib/route.js";
import { icon } from "../parts/icons.js";
import { listPart } from "../parts/lists.js";
import { withCode } from "../parts/notices.js";
import { ago } from "../parts/widgets.js";

/**
 * @param {string} id
 * @param {Work} work
 */
export function workParts(id, { attempts, commits, files }) {
  const diff = a({ class: "link", href: linkTo("inbox", { review: id }) }, "Show the diff");
  return [
    listPart("Attempts", attempts, (attempt) => attemptRow(id, attempt)),
    listPart("Commits", commits, ({ hash, message }) =>
      div("row", code("", hash.slice(0, 7)), span("clip", message.split("\n")[0])),
    ),
    listPart("Files changed", files, (file) => div({ class: "id clip", title: file }, file)),
    commits.length > 0 && p("", diff),
  ];
}

/**
 * @param {string} id
 * @param {Attempt} attempt
 */
function attemptRow(id, attempt) {
  const ending = attempt.stopped ? "stopped" : /** @type {const} */ (`${attempt.success}`);
  const [state, outcome] = /** @type {const} */ ({
    true: ["closed", "succeeded"],
    false: ["blocked", "failed"],
    null: ["in_progress", "unfinished"],
    stopped: ["on_hold", "stopped"],
    taken: ["blocked", "taken back"],
  })[attempt.taken_back ? "taken" : ending];
  const facts = [attempt.harness, attempt.model, attempt.seconds && duration(attempt.seconds)];
  return div(
    "attempt",
    div(
      "row",
      icon(state),
      `#${attempt.number} ${outcome}`,
      span("muted clip grow", facts.filter(Boolean).join(" · ")),
      ago(attempt.started_at),
      span("cost", cost(attempt)),
      attempt.run &&
        a({ class: "link", href: linkWith({ task: "", run: attempt.run, of: id }) }, "Log"),
    ),
    attempt.error && p("muted", withCode(attempt.error)),
  );
}
