/** @import { Outcome, Task } from "../lib/types.js" */
import { readDraft, useDraft } from "../lib/drafts.js";
import { a, button, classes, div, form, label, p, span } from "../lib/elements.js";
import { shortIds } from "../lib/format.js";
import { linkTo } from "../lib/route.js";
import { isHold } from "../lib/words.js";
import { icon } from "../parts/icons.js";
import { sends, useSubmit } from "../parts/submit.js";
import { iconButton } from "../parts/widgets.js";
import { useLayoutEffect, useRef, useState } from "../vendor/hooks.js";
import { h } from "../vendor/preact.js";
import { draftComment } from "./comments.js";

const NAMES = {
  claim: "Claim",
  release: "Release",
  hold: "Hold",
  unhold: "Lift hold",
  close: "Close task",
  reopen: "Reopen",
  delete: "Delete",
};

/** @typedef {keyof typeof NAMES} Action */
/** @typedef {{ name: "reason" | "until", text: string, type: "text" | "date" }} Field */

/** @type {Field} */
const REASON = { name: "reason", text: "Reason (optional)", type: "text" };
/** @type {Partial<Record<Action, Field[]>>} */
const FIELDS = {
  close: [REASON],
  hold: [{ name: "until", text: "Until (optional)", type: "date" }, REASON],
};

/**
 * @param {Task} task
 * @returns {Action[]} the likeliest first
 */
function actionsFor(task) {
  if (task.is_closed) return ["reopen"];
  // Its decision is in the inbox. Either of the usual two would leave its work behind.
  if (task.waiting_for === "review") return [];
  if (task.state === "in_progress") {
    return task.abandoned ? ["claim", "release", "close"] : ["close", "release"];
  }
  const held = task.labels.some(isHold);
  if (task.state === "on_hold") return held ? ["unhold", "close"] : ["close"];
  if (task.state === null) return ["close", held ? "unhold" : "hold"];
  return task.state === "ready" ? ["claim", "hold", "close"] : ["hold", "close"];
}

/**
 * What to ask before an action that takes something from someone.
 * @param {Action} action
 * @param {Task} task
 * @param {string} user
 */
function questionFor(action, task, user) {
  const owner = task.is_closed ? null : (task.holder ?? task.assignee);
  const how = task.holder ? (task.abandoned ? "was left by" : "is claimed by") : "is assigned to";
  const whose = owner && owner !== user ? `This task ${how} ${shortIds(owner)}. ` : "";
  if (action === "delete") return `${whose}Delete it?`;
  if (!whose || action === "unhold") return "";
  return `${whose}${NAMES[action].split(" ")[0]} it anyway?`;
}

/**
 * @typedef {object} Props
 * @property {Task} task
 * @property {string} user
 * @property {boolean} isGone
 * @property {(outcome: Outcome | null) => void} onOutcome
 * @property {() => void} onEdit
 */

/** @param {Props} props */
export function Actions({ task, user, isGone, onOutcome, onEdit }) {
  const { submit, error, report, forget } = useSubmit();
  const draftOf = (/** @type {Action | null} */ action) => `${action} ${task.id}`;
  const [asking, setAsking] = useState(
    /** @type {Action[]} */ (["close", "hold"]).find((each) => readDraft(draftOf(each))) ?? null,
  );
  const [answers, setAnswers] = useDraft(draftOf(asking), { reason: "", until: "" });
  const self = useRef(/** @type {HTMLDivElement | null} */ (null));
  // The refusal has just named the links that would go too.
  const force = asking === "delete" && Boolean(error?.hints.some((it) => it.includes("--force")));

  // The focus goes to a field or to the words, and never to a button that a second Enter would press.
  useLayoutEffect(() => {
    if (!asking && document.activeElement !== document.body) return;
    (self.current?.querySelector("input") ?? self.current)?.focus({ preventScroll: !asking });
  }, [asking, task.state, task.is_closed]);

  /** @param {Action} action */
  async function act(action) {
    onOutcome(null);
    const path = `tasks/${encodeURIComponent(task.id)}/${action}`;
    const outcome = await submit(path, { ...answers, force });
    if (!outcome) return;
    if (action === "close" && outcome.is_closed && !outcome.changed && answers.reason) {
      draftComment(task.id, answers.reason);
      outcome.warnings.push("Your reason was not saved. It waits below, to be sent as a comment.");
    }
    if (self.current?.contains(document.activeElement)) self.current.focus();
    stopAsking();
    onOutcome(outcome);
  }

  function stopAsking() {
    forget();
    setAnswers(null);
    setAsking(null);
  }

  /** @param {Action} action */
  const begin = (action) => () => {
    forget();
    if (FIELDS[action] || questionFor(action, task, user)) setAsking(action);
    else void act(action);
  };

  /** @param {Action} action */
  function questionForm(action) {
    const question = questionFor(action, task, user);
    const fields = (FIELDS[action] ?? []).map(({ name, text, type }) =>
      label(
        "field grow",
        text,
        h("input", {
          name,
          type,
          value: answers[name],
          onInput: (/** @type {{ currentTarget: HTMLInputElement }} */ event) =>
            setAnswers({ ...answers, [name]: event.currentTarget.value }),
        }),
      ),
    );
    return form(
      { class: "row", autocomplete: "off", onSubmit: sends(() => act(action)) },
      question && p({ class: "notice question", role: "alert" }, question),
      fields,
      button("button primary", force ? "Delete it and those links" : NAMES[action]),
      button({ class: "button", type: "button", onClick: stopAsking }, "Cancel"),
    );
  }

  const isAwaited = !task.waiting_for && (task.state === "ready" || task.state === "in_progress");
  const buttons = actionsFor(task).map((action, index) =>
    button(
      {
        key: action,
        class: classes("button action", index === 0 && isAwaited && "primary"),
        onClick: begin(action),
      },
      NAMES[action],
    ),
  );
  const isEpic = task.state === null;
  const graph = linkTo("graph", isEpic ? { epic: task.id } : { focus: task.id });

  return div(
    { class: "actions", ref: self, tabIndex: -1 },
    asking && questionForm(asking),
    !asking &&
      !isGone &&
      div(
        "row",
        buttons,
        button({ class: "button", onClick: onEdit }, "Edit"),
        isEpic && a({ class: "button", href: linkTo("board", { epic: task.id }) }, "Show on board"),
        !task.is_closed && a({ class: "button", href: graph }, icon("graph"), "Show in graph"),
        span("grow"),
        iconButton("bin", NAMES.delete, begin("delete")),
      ),
    report,
  );
}
