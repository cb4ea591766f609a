// Choosing tasks by a few words of their titles.

/** @import { Answers, Brief } from "../lib/types.js" */
import { read } from "../lib/api.js";
import { button, div, input, label, li, p, span, ul } from "../lib/elements.js";
import { count } from "../lib/format.js";
import { useEffect, useId, useLayoutEffect, useRef, useState } from "../vendor/hooks.js";
import { h } from "../vendor/preact.js";
import { icon } from "./icons.js";
import { stateIcon } from "./tasks.js";

/** @typedef {{ ids: string[], text: string }} Choice `text` is typed, and not yet chosen */

/** @type {Map<string, string>} */
const titles = new Map();

/** @param {{ id: string, title: string }[]} tasks */
export function learnTitles(tasks) {
  for (const { id, title } of tasks) titles.set(id, title);
}

/**
 * @typedef {object} SearchProps
 * @property {string} id
 * @property {string} text
 * @property {(text: string) => void} onText
 * @property {(task: Brief) => void} onPick
 * @property {string} placeholder
 * @property {string} [name] for a search with no label
 * @property {string[]} [except]
 * @property {boolean} [epics] only those
 */

/** @param {SearchProps} props */
export function TaskSearch({ id, text, onText, onPick, placeholder, name, except = [], epics }) {
  const [isOpen, setOpen] = useState(false);
  const [found, setFound] = useState(
    /** @type {(Answers["search"] & { text: string }) | null} */ (null),
  );
  const [marked, setMarked] = useState(0);
  const menu = useRef(/** @type {HTMLDivElement | null} */ (null));
  const search = async () => {
    const answer = await read("search", { q: text, epics: epics ? "true" : "" });
    return { ...answer, text };
  };
  /** @param {Brief[]} tasks */
  const allowed = (tasks = []) => tasks.filter((task) => !except.includes(task.id));
  const options = allowed(found?.tasks);
  const isShown = isOpen && found !== null;

  useEffect(() => {
    if (!isOpen) return setFound(null);
    let wanted = true;
    // A search that fails shows nothing, and the banner says why.
    search().then(
      (answer) => wanted && (setFound(answer), setMarked(0)),
      () => {},
    );
    return () => void (wanted = false);
  }, [isOpen, text]);
  useLayoutEffect(() => void menu.current?.scrollIntoView({ block: "nearest" }), [found]);

  /** @param {Brief} task */
  const pick = (task) => {
    learnTitles([task]);
    setOpen(false);
    onPick(task);
  };

  /** @param {KeyboardEvent & { currentTarget: HTMLInputElement }} event */
  async function press(event) {
    const { key, currentTarget: field } = event;
    const step = { ArrowDown: 1, ArrowUp: -1 }[key];
    if (!step && !(isOpen && (key === "Enter" || key === "Escape"))) return;
    event.preventDefault();
    if (step) {
      setMarked(isOpen ? Math.max(0, Math.min(options.length - 1, marked + step)) : 0);
      return setOpen(true);
    }
    if (key === "Escape") return setOpen(false);
    // The list may still be that of what was typed before.
    const fresh = found?.text === text ? null : await search().catch(() => null);
    const task = fresh ? allowed(fresh.tasks)[0] : options[marked];
    if (task) return pick(task);
    if (field.form) setOpen(false);
    field.form?.requestSubmit();
  }

  const rows = options.map((task, index) =>
    li(
      {
        key: task.id,
        id: `${id}-${index}`,
        role: "option",
        class: "task-row",
        "aria-selected": index === marked,
        onClick: () => pick(task),
      },
      stateIcon(task),
      span("clip grow", task.title),
      span("id", task.id),
    ),
  );
  const hasRows = isShown && rows.length > 0;
  return div(
    "combobox",
    input({
      id,
      type: "text",
      role: "combobox",
      placeholder,
      autocomplete: "off",
      value: text,
      "aria-label": name,
      "aria-autocomplete": "list",
      "aria-expanded": hasRows,
      "aria-controls": `${id}-options`,
      "aria-activedescendant": hasRows ? `${id}-${marked}` : undefined,
      onInput: (event) => (onText(event.currentTarget.value), setOpen(true)),
      onClick: () => setOpen(true),
      onBlur: () => setOpen(false),
      onKeyDown: press,
    }),
    isShown &&
      div(
        // A press in the list must not take the focus, which would close it.
        { ref: menu, class: "menu", onMouseDown: (event) => event.preventDefault() },
        hasRows
          ? ul(
              { id: `${id}-options`, role: "listbox", class: "rows", "aria-label": "Matches" },
              rows,
            )
          : p("muted", "Nothing matches."),
        found.total > found.tasks.length &&
          p("muted", `${count(found.total)} match. Type more to narrow them down.`),
      ),
  );
}

/**
 * A field of a form that holds other tasks, or one epic.
 * @param {{ name: string, choice: Choice, onChange: (choice: Choice) => void, self?: string, epic?: boolean }} props
 */
export function Picker({ name, choice, onChange, self = "", epic = false }) {
  const id = useId();
  const { ids, text } = choice;
  const chips = ids.map((chosen) =>
    li(
      { key: chosen, class: "chip", "data-chosen": chosen, title: chosen },
      span("clip", titles.get(chosen) ?? chosen),
      button(
        {
          type: "button",
          "aria-label": `Remove ${chosen}`,
          onClick: () => {
            onChange({ text, ids: ids.filter((other) => other !== chosen) });
            document.getElementById(id)?.focus();
          },
        },
        icon("dismiss"),
      ),
    ),
  );
  return div(
    "field",
    label({ for: id }, name),
    chips.length > 0 && ul("chips", chips),
    h(TaskSearch, {
      id,
      text,
      epics: epic,
      except: [self, ...ids],
      placeholder: epic ? `Find ${ids.length ? "another" : "an"} epic` : "Find a task",
      onText: (typed) => onChange({ ids, text: typed }),
      onPick: (task) => onChange({ ids: epic ? [task.id] : [...ids, task.id], text: "" }),
    }),
  );
}
