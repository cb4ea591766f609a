/** @import { Change, Outcome } from "../lib/types.js" */
import { useResource } from "../lib/api.js";
import { a, button, classes, div, h2, li, p, span, strong, ul } from "../lib/elements.js";
import { count, shortIds } from "../lib/format.js";
import { changeInWords } from "../lib/words.js";
import { shortened } from "../parts/lists.js";
import { Drawer } from "../parts/modal.js";
import { Command, whenLoaded, withCode } from "../parts/notices.js";
import { Done, newWarnings, useSubmit } from "../parts/submit.js";
import { opens } from "../parts/tasks.js";
import { ago } from "../parts/widgets.js";
import { useState } from "../vendor/hooks.js";
import { h } from "../vendor/preact.js";

const FIRST_PAGE = 20;
const TASKS_SHOWN = 3;

export function HistoryDrawer() {
  return h(
    Drawer,
    { name: "History", head: h(Command, { text: "cub log" }), params: ["history"] },
    div("drawer-body", h2("", "History"), h(Changes, { task: "" })),
  );
}

/**
 * The changes to one task, or to all, newest first.
 * @param {{ task: string }} props
 */
export function Changes({ task }) {
  const [limit, setLimit] = useState(FIRST_PAGE);
  const [all, setAll] = useState("");
  const [outcome, setOutcome] = useState(/** @type {Outcome | null} */ (null));
  const { submit, report } = useSubmit();

  /** @param {Change} change */
  const undo = (change) => async () => {
    setOutcome(null);
    setOutcome(await submit(`changes/${change.id}/undo`, {}));
  };

  /** @param {Change} change */
  const row = (change) =>
    li(
      { key: change.id, class: classes("change", change.undone && "undone") },
      div(
        "row",
        strong("clip", shortIds(change.actor)),
        ago(change.at),
        change.is_commit && span({ class: "tag", title: change.id }, "commit"),
        change.is_undo && span("tag", "an undo"),
        change.undone && span("tag", "undone"),
        span("grow"),
        !change.is_commit &&
          !change.undone &&
          button(
            { class: "link", "aria-label": `Undo: ${change.summary}`, onClick: undo(change) },
            "Undo",
          ),
      ),
      shortened({
        items: change.tasks,
        shown: TASKS_SHOWN,
        total: change.total_tasks,
        onAll: () => change.tasks.length < change.total_tasks && setAll("true"),
        row: ({ id, title, summary }) =>
          li(
            "",
            !task && [a({ ...opens(id), class: "link" }, title), " "],
            span("what", changeInWords(summary)),
          ),
      }),
    );

  const older = () => setLimit(limit * 2);
  return div(
    "stack",
    outcome && h(Done, { outcome }),
    report,
    whenLoaded(useResource("changes", { task, limit: String(limit), all }), (listed) => [
      newWarnings(listed.warnings).map((warning) => p("notice", withCode(warning))),
      listed.changes.length > 0
        ? ul("rows changes", listed.changes.map(row))
        : p("muted", "No change is on record."),
      listed.has_more &&
        button({ class: "link show-all", onClick: older }, `Show ${count(limit)} older changes`),
    ]),
  );
}
