/** @import { ApiError } from "../lib/api.js" */
/** @import { Answers, InboxItem, Outcome } from "../lib/types.js" */
import { a, div, li, nav, p, section, span, strong } from "../lib/elements.js";
import { count, NEED_NAMES } from "../lib/format.js";
import { go, linkWith } from "../lib/route.js";
import { shortened } from "../parts/lists.js";
import { emptyState, whenLoaded } from "../parts/notices.js";
import { Done } from "../parts/submit.js";
import { ago } from "../parts/widgets.js";
import { useLayoutEffect, useState } from "../vendor/hooks.js";
import { h } from "../vendor/preact.js";
import { ReviewPane } from "./review.js";

/** @param {{ chosen: string, inbox: { data?: Answers["inbox"], error?: ApiError } }} props */
export function InboxView({ chosen, inbox }) {
  const [decided, setDecided] = useState(/** @type {[string, Outcome] | null} */ (null));
  const first = inbox.data?.items[0]?.task.id;
  // The address holds the choice, so that no update puts another task under the user's pointer.
  useLayoutEffect(() => {
    if (!chosen && first) go(linkWith({ review: first }), { replace: true });
  }, [chosen, first]);
  useLayoutEffect(() => {
    setDecided(null);
    document.querySelector("main")?.scrollTo(0, 0);
  }, [chosen]);

  return whenLoaded(inbox, ({ items }) => {
    if (!chosen && items.length === 0) {
      return emptyState(
        "inbox",
        "Nothing waits for you",
        "Work to review, agents' questions and the tasks that they propose appear here.",
      );
    }
    const pane =
      decided?.[0] === chosen
        ? afterwards(decided[1], items, chosen)
        : h(ReviewPane, {
            key: chosen,
            id: chosen,
            item: items.find((item) => item.task.id === chosen),
            onDone: (outcome) => setDecided([chosen, outcome]),
          });
    return div(
      "inbox-body",
      items.length > 0 &&
        nav(
          { class: "items", "aria-label": "Inbox" },
          shortened({ items, row: (item) => itemRow(item, chosen) }),
        ),
      chosen && pane,
    );
  });
}

/**
 * @param {Outcome} outcome
 * @param {InboxItem[]} items
 * @param {string} chosen
 */
function afterwards(outcome, items, chosen) {
  const next = items.find((item) => item.task.id !== chosen)?.task;
  return section(
    { class: "review", "aria-label": "Review" },
    h(Done, { outcome }),
    next
      ? p("", a({ class: "link", href: linkWith({ review: next.id }) }, `Next: ${next.title}`))
      : p("muted", "Nothing else waits for you."),
  );
}

/**
 * @param {InboxItem} item
 * @param {string} chosen
 */
function itemRow({ task, kind, since }, chosen) {
  return li(
    { key: task.id },
    a(
      {
        class: "item",
        href: linkWith({ review: task.id }),
        "data-task": task.id,
        "aria-current": task.id === chosen,
      },
      div("row", span(`tag need-${kind}`, NEED_NAMES[kind]), span("grow"), ago(since)),
      strong("", task.title),
      span("id", task.id, task.unblocks > 0 && ` · unblocks ${count(task.unblocks)}`),
    ),
  );
}
