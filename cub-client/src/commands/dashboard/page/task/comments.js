/** @import { Outcome, Task } from "../lib/types.js" */
import { readDraft, useDraft, writeDraft } from "../lib/drafts.js";
import { button, div, form, h3, li, p, section, strong, textarea } from "../lib/elements.js";
import { shortIds } from "../lib/format.js";
import { shortened } from "../parts/lists.js";
import { prose } from "../parts/markdown.js";
import { newWarnings, sends, useSubmit } from "../parts/submit.js";
import { ago } from "../parts/widgets.js";

const COMMENTS_SHOWN = 10;

/**
 * Puts a text into the box for a comment, so that it is not lost.
 * @param {string} id
 * @param {string} text
 */
export function draftComment(id, text) {
  const name = `comment ${id}`;
  writeDraft(name, [readDraft(name), text].filter(Boolean).join("\n\n"));
}

/** @param {{ task: Task, onWarning: (outcome: Outcome) => void }} props */
export function Comments({ task, onWarning }) {
  const name = `comment ${task.id}`;
  const [text, setText] = useDraft(name, "");
  const { submit, report } = useSubmit(name);

  async function send() {
    const outcome = await submit(`tasks/${encodeURIComponent(task.id)}/comment`, { text });
    if (!outcome) return;
    // The user may have begun the next one while this was on its way.
    const typed = readDraft(name) ?? "";
    setText(typed.startsWith(text) ? typed.slice(text.length) : typed);
    if (newWarnings(outcome.warnings).length > 0) onWarning(outcome);
  }

  return section(
    { class: "part", "aria-label": "Comments" },
    h3("", "Comments"),
    form(
      { class: "stack", onSubmit: sends(send) },
      textarea({
        rows: 2,
        placeholder: "Write a comment",
        "aria-label": "New comment",
        value: text,
        onInput: (event) => setText(event.currentTarget.value),
      }),
      report,
      text.trim() && div("row end", button("button", "Comment")),
    ),
    shortened({
      items: task.comments.toReversed(),
      shown: COMMENTS_SHOWN,
      row: ({ author, at, text: body }) =>
        li(
          "comment",
          p("row", strong("clip", shortIds(author) || "Someone"), ago(at)),
          prose(body),
        ),
    }),
  );
}
