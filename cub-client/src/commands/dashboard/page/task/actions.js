/** @import { Task } from "../lib/types.js" */
import { a, button, classes, div, form, label, p } from "../lib/elements.js";
import { linkTo } from "../lib/route.js";
import { icon } from "../parts/icons.js";
import { errorNotice } from "../parts/notices.js";
import { useLayoutEffect, useRef, useState } from "../vendor/hooks.js";
import { h } from "../vendor/preact.js";
import { fieldsOf, useSubmit } from "./submit.js";

const NAMES = {
  claim: "Claim",
  release: "Release",
  hold: "Hold",
  unhold: "Lift hold",
  close: "Close task",
  reopen: "Reopen",
};

/** @typedef {keyof typeof NAMES} Action */

/**
 * The actions that ask one optional question first.
 * @type {Partial<Record<Action, { name: string, text: string, type: "text" | "date" }>>}
 */
const QUESTIONS = {
  close: { name: "reason", text: "Reason (optional)", type: "text" },
  hold: { name: "until", text: "Until (optional)", type: "date" },
};

/**
 * @param {Task} task
 * @returns {Action[]} the likeliest first
 */
function actionsFor(task) {
  if (task.is_closed) return ["reopen"];
  if (task.state === "in_progress") {
    return task.abandoned ? ["claim", "release", "close"] : ["close", "release"];
  }
  const held = task.labels.some((name) => /^on-hold(:|$)/i.test(name));
  if (task.state === "on_hold") return held ? ["unhold", "close"] : ["close"];
  if (task.state === null) return ["close", held ? "unhold" : "hold"];
  return task.state === "ready" ? ["claim", "hold", "close"] : ["hold", "close"];
}

/** @param {{ task: Task }} props */
export function Actions({ task }) {
  const { submit, error } = useSubmit();
  const [asking, setAsking] = useState(/** @type {Action | null} */ (null));
  const [leftToRun, setLeftToRun] = useState(false);
  const self = useRef(/** @type {HTMLDivElement | null} */ (null));
  const question = asking && QUESTIONS[asking];

  // The control that had the focus goes away with each step, so the next one takes it.
  useLayoutEffect(() => {
    if (document.activeElement !== document.body) return;
    const next = self.current?.querySelector("input, button");
    if (next instanceof HTMLElement) next.focus();
  }, [asking, task.state, task.is_closed]);

  /**
   * @param {Action} action
   * @param {object} answers
   */
  async function act(action, answers) {
    const changed = await submit(`tasks/${encodeURIComponent(task.id)}/${action}`, answers);
    if (!changed) return;
    setAsking(null);
    setLeftToRun(action === "close" && !changed.is_closed);
  }

  const isAwaited = task.state === "ready" || task.state === "in_progress";
  const buttons = actionsFor(task).map((action, index) =>
    button(
      {
        key: action,
        class: classes("button", index === 0 && isAwaited && "primary"),
        onClick: () => (QUESTIONS[action] ? setAsking(action) : act(action, {})),
      },
      NAMES[action],
    ),
  );
  const graph = linkTo("graph", task.state === null ? { epic: task.id } : { focus: task.id });

  return div(
    { class: "actions", ref: self },
    question
      ? form(
          { class: "row", autocomplete: "off", onSubmit: (event) => act(asking, fieldsOf(event)) },
          label(
            "field grow",
            question.text,
            h("input", { name: question.name, type: question.type }),
          ),
          button("button primary", NAMES[asking]),
          button({ class: "button", type: "button", onClick: () => setAsking(null) }, "Cancel"),
        )
      : div(
          "row",
          buttons,
          !task.is_closed && a({ class: "button", href: graph }, icon("graph"), "Show in graph"),
        ),
    leftToRun &&
      task.state === "in_progress" &&
      p("notice", "A run holds this task, and will close it once its checks pass."),
    error && errorNotice(error),
  );
}
