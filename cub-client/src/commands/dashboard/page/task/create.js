/** @import { ComponentChildren } from "../vendor/preact.js" */
/** @import { Epic } from "../lib/types.js" */
import {
  button,
  div,
  form,
  h2,
  header,
  input,
  label,
  option,
  select,
  textarea,
} from "../lib/elements.js";
import { go, linkWith } from "../lib/route.js";
import { Modal } from "../parts/modal.js";
import { errorNotice } from "../parts/notices.js";
import { epicChoices, iconButton } from "../parts/widgets.js";
import { h } from "../vendor/preact.js";
import { fieldsOf, useSubmit } from "./submit.js";

const TYPES = ["task", "feature", "bug", "epic", "gate"].map((type) => [type, type]);
const PRIORITIES = ["critical", "high", "normal", "low", "someday"].map((name, priority) => [
  String(priority),
  `P${priority} ${name}`,
]);

/** @param {{ epics: Epic[], epic: string, onClose: () => void }} props */
export function CreateTask({ epics, epic, onClose }) {
  const { submit, error } = useSubmit();

  /** @param {Record<string, string>} fields */
  async function create(fields) {
    const created = await submit("tasks", {
      ...fields,
      priority: Number(fields.priority),
      criteria: split(fields.criteria, /\n/),
      labels: split(fields.labels, /,/),
      depends_on: split(fields.depends_on, /[\s,]/),
    });
    if (!created) return;
    onClose();
    go(linkWith({ task: created.id }));
  }

  const parents = [["", "None"], ...epicChoices(epics.filter((each) => !each.is_closed))];
  return h(
    Modal,
    { name: "New task", kind: "sheet", onClose },
    form(
      { class: "sheet-body", autocomplete: "off", onSubmit: (event) => create(fieldsOf(event)) },
      header("row", h2("grow", "New task"), iconButton("dismiss", "Dismiss", onClose)),
      field("Title", input({ name: "title", required: true, autofocus: true })),
      field("Description", textarea({ name: "description", rows: 4, placeholder: "Markdown" })),
      field("Criteria", textarea({ name: "criteria", rows: 2, placeholder: "One on each line" })),
      div(
        "fields",
        field("Type", menu("type", TYPES, "task")),
        field("Priority", menu("priority", PRIORITIES, "2")),
        field("Epic", menu("parent", parents, epic)),
      ),
      div(
        "fields",
        field("Labels", input({ name: "labels", placeholder: "backend, security" })),
        field("Depends on", input({ name: "depends_on", placeholder: "Task ids" })),
      ),
      error && errorNotice(error),
      div("row end", button("button primary", "Create task")),
    ),
  );
}

/**
 * @param {string} text
 * @param {RegExp} separator
 */
function split(text, separator) {
  return text
    .split(separator)
    .map((part) => part.trim())
    .filter(Boolean);
}

/**
 * @param {string} name
 * @param {ComponentChildren} control
 */
function field(name, control) {
  return label("field", name, control);
}

/**
 * The default is set on the option, so that a live update does not undo the user's choice.
 * @param {string} name
 * @param {string[][]} choices each a value and its name
 * @param {string} initial
 */
function menu(name, choices, initial) {
  return select(
    { name },
    choices.map(([value, text]) =>
      option({ key: value, value, selected: value === initial }, text),
    ),
  );
}
