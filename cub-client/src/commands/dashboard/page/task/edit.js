/** @import { Outcome, Task } from "../lib/types.js" */
/** @import { Values } from "./fields.js" */
import { readDraft, useDraft } from "../lib/drafts.js";
import { button, div, form, p, pre } from "../lib/elements.js";
import { learnTitles } from "../parts/picker.js";
import { sends, useSubmit } from "../parts/submit.js";
import { useLayoutEffect, useRef } from "../vendor/hooks.js";
import { changesBetween, taskFields, valuesOf } from "./fields.js";

/** @typedef {Record<"before" | "after", Partial<Values>>} Edit the fields that the user has touched */

/** The lists of labels and dependencies merge by themselves. */
const REPLACED_WHOLE = /** @type {const} */ ([
  "title",
  "description",
  "criteria",
  "notes",
  "type",
  "priority",
  "assignee",
  "due",
  "parent",
]);

/** @param {string} id */
export function hasUnsavedEdit(id) {
  return Boolean(readDraft(`edit ${id}`));
}

/** @param {{ task: Task, onDone: (outcome: Outcome | null) => void }} props */
export function EditTask({ task, onDone }) {
  const name = `edit ${task.id}`;
  const [edit, setEdit] = useDraft(name, /** @type {Edit} */ ({ before: {}, after: {} }));
  const { submit, report } = useSubmit(name);
  const self = useRef(/** @type {HTMLFormElement | null} */ (null));
  useLayoutEffect(() => self.current?.querySelector("input")?.focus(), []);

  learnTitles(task.depends_on.tasks);
  const stored = valuesOf(task);
  const [before, values] = [edit.before, edit.after].map((touched) => ({ ...stored, ...touched }));
  const changes = changesBetween(before, values);
  const [theirs, replaced] = [changesBetween(before, stored), changesBetween(stored, values)];
  const clashes = REPLACED_WHOLE.filter((field) =>
    [changes, theirs, replaced].every((fields) => field in fields),
  );

  /** @param {Partial<Values>} typed */
  function set(typed) {
    const fields = /** @type {(keyof Values)[]} */ (Object.keys(typed));
    const first = Object.fromEntries(fields.map((field) => [field, before[field]]));
    setEdit({ before: { ...edit.before, ...first }, after: { ...edit.after, ...typed } });
  }

  /** @param {Outcome | null} outcome */
  function finish(outcome) {
    setEdit(null);
    onDone(outcome);
  }

  async function save() {
    const outcome = await submit(`tasks/${encodeURIComponent(task.id)}`, changes);
    if (outcome) finish(outcome);
  }

  return form(
    { ref: self, class: "stack", autocomplete: "off", "aria-label": "Edit", onSubmit: sends(save) },
    taskFields(values, set, task.id),
    clashes.map((field) =>
      div(
        { class: "notice", role: "alert" },
        p("", `Someone has changed the ${field} meanwhile, to:`),
        pre("quote", [theirs[field]].flat().join("\n") || "(nothing)"),
      ),
    ),
    report,
    div(
      "row end",
      button({ class: "button", type: "button", onClick: () => finish(null) }, "Cancel"),
      button("button primary", clashes.length > 0 ? "Save over their change" : "Save"),
    ),
  );
}
