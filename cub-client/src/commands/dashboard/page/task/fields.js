// The fields of a task, which the forms for a new one and for an edit share.

/** @import { Task } from "../lib/types.js" */
/** @import { Choice } from "../parts/picker.js" */
import { div, label, option, select, textarea } from "../lib/elements.js";
import { Picker } from "../parts/picker.js";
import { h } from "../vendor/preact.js";

/** @typedef {"title" | "description" | "criteria" | "notes" | "type" | "priority" | "assignee" | "due" | "labels"} TextField */
/** @typedef {Record<TextField, string> & Record<"parent" | "depends_on", Choice>} Values */

const TYPES = ["task", "feature", "bug", "epic", "gate"];
const PRIORITIES = ["critical", "high", "normal", "low", "someday"].map((name, priority) => [
  String(priority),
  `P${priority} ${name}`,
]);

/** @type {Values} */
export const BLANK = {
  title: "",
  description: "",
  criteria: "",
  notes: "",
  type: "task",
  priority: "2",
  assignee: "",
  due: "",
  labels: "",
  parent: { ids: [], text: "" },
  depends_on: { ids: [], text: "" },
};

/**
 * @param {Task} task
 * @returns {Values}
 */
export function valuesOf({ title, type, priority, assignee, due, labels, source }) {
  // A text area has only line feeds, so any other line end would count as a change.
  const lines = (/** @type {string} */ text) => text.replace(/\r\n?/g, "\n");
  return {
    title,
    description: lines(source.description),
    criteria: source.criteria.map((each) => lines(each).replaceAll("\n", "\n  ")).join("\n"),
    notes: lines(source.notes),
    type,
    priority: String(priority),
    assignee: assignee ?? "",
    due: due ?? "",
    labels: labels.join(", "),
    parent: { ids: source.parent ? [source.parent] : [], text: "" },
    depends_on: { ids: source.depends_on, text: "" },
  };
}

/**
 * What turns one set of values into another, as the API takes it. Whatever else changed meanwhile
 * is left alone.
 * @param {Values} before
 * @param {Values} after
 */
export function changesBetween(before, after) {
  const [was, is] = [before, after].map(fieldsOf);
  /** @type {Record<string, unknown>} */
  const changes = {};
  for (const name of /** @type {(keyof typeof is)[]} */ (Object.keys(is))) {
    if (JSON.stringify(was[name]) === JSON.stringify(is[name])) continue;
    if (name === "labels" || name === "depends_on") {
      changes[name] = is[name].filter((each) => !was[name].includes(each));
      changes[`remove_${name}`] = was[name].filter((each) => !is[name].includes(each));
    } else {
      changes[name] = is[name];
    }
  }
  return changes;
}

/** @param {Values} values */
function fieldsOf(values) {
  const { parent, depends_on: dependencies } = values;
  return {
    ...values,
    priority: Number(values.priority),
    assignee: values.assignee.trim(),
    criteria: split(values.criteria, /\n(?! {2})/).map((each) => each.replaceAll("\n  ", "\n")),
    labels: split(values.labels, /,/),
    // What was typed and not chosen is taken for an id, so that it is never dropped in silence.
    parent: parent.text.trim() || (parent.ids[0] ?? ""),
    depends_on: [...dependencies.ids, ...split(dependencies.text, /[\s,]/)],
  };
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
 * @param {Values} values
 * @param {(changes: Partial<Values>) => void} set
 * @param {string} [id] of the task, unless it is new
 */
export function taskFields(values, set, id) {
  /** @param {TextField} name */
  const bound = (name) => ({
    name,
    value: values[name],
    onInput: (/** @type {{ currentTarget: { value: string } }} */ event) =>
      set({ [name]: event.currentTarget.value }),
  });
  /** @type {(title: string, name: TextField, more?: object) => ReturnType<typeof label>} */
  const line = (title, name, more) =>
    label("field", title, h("input", { ...bound(name), ...more }));
  /** @type {(title: string, name: TextField, rows: number, placeholder: string) => ReturnType<typeof label>} */
  const area = (title, name, rows, placeholder) =>
    label("field", title, textarea({ ...bound(name), rows, placeholder }));
  /** @type {(title: string, name: TextField, choices: string[][]) => ReturnType<typeof label>} */
  const menu = (title, name, choices) =>
    label(
      "field",
      title,
      select(
        bound(name),
        choices.map(([value, text]) => option({ key: value, value }, text)),
      ),
    );
  const types = [...new Set([...TYPES, values.type])].map((type) => [type, type]);
  return [
    line("Title", "title", { required: true, autofocus: true }),
    area("Description", "description", id ? 7 : 4, "Markdown"),
    area("Criteria", "criteria", id ? 4 : 2, "One on each line"),
    div(
      "fields",
      menu("Type", "type", types),
      menu("Priority", "priority", PRIORITIES),
      line("Due", "due", { type: "date" }),
    ),
    div(
      "fields",
      line("Labels", "labels", { placeholder: "backend, security" }),
      line("Assignee", "assignee"),
    ),
    h(Picker, {
      name: "Epic",
      epic: true,
      self: id,
      choice: values.parent,
      onChange: (parent) => set({ parent }),
    }),
    h(Picker, {
      name: "Depends on",
      self: id,
      choice: values.depends_on,
      onChange: (choice) => set({ depends_on: choice }),
    }),
    id && area("Notes", "notes", 3, "Markdown"),
  ];
}
