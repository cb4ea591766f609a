// One bar or row of the spend, opened to its tasks.

/** @import { Epic } from "../lib/types.js" */
import { useResource } from "../lib/api.js";
import { a, div, dl, h2, li, p, span } from "../lib/elements.js";
import { compact, count, plural } from "../lib/format.js";
import { cost, total } from "../lib/money.js";
import { linkWith } from "../lib/route.js";
import { labelName } from "../lib/words.js";
import { shortened } from "../parts/lists.js";
import { Drawer } from "../parts/modal.js";
import { whenLoaded } from "../parts/notices.js";
import { opens } from "../parts/tasks.js";
import { figure } from "../parts/widgets.js";
import { h } from "../vendor/preact.js";
import { range } from "./calendar.js";

/**
 * @param {string} grouping
 * @param {string} [key]
 * @param {string} [last] of a range of days
 */
export function opensGroup(grouping, key = "", last = "") {
  return linkWith({ open: grouping, key, last });
}

/**
 * @param {Record<string, string>} params
 * @param {Epic | undefined} epic
 */
function titleOf({ open, key, last = key }, epic) {
  if (open === "task") return "All tasks, by cost";
  if (!key) return `With no ${open} on record`;
  if (open === "day") return `Spent: ${range(key, last)}`;
  if (open === "closed") return `Closed: ${range(key, last)}`;
  if (open === "waste") return `Waste: ${key} attempts`;
  return `${open}: ${epic?.title ?? labelName(key)}`;
}

/** @param {{ params: Record<string, string>, days: string, epics: Epic[] }} props */
export function GroupDrawer({ params, days, epics }) {
  const { open, key, last } = params;
  const epic = epics.find(({ id }) => open === "epic" && id === key);
  const title = titleOf(params, epic);
  const period = span("muted", days ? `In the last ${plural(Number(days), "day")}` : "All time");
  return h(
    Drawer,
    { name: title, head: period, params: ["open", "key", "last"] },
    div(
      "drawer-body group",
      h2("sentence", title),
      epic && p("", a({ ...opens(epic.id), class: "link" }, "Open the epic")),
      whenLoaded(useResource("spend/tasks", { days, by: open, key, last }), ({ tasks }) => {
        const sum = total(tasks);
        return [
          dl(
            "figures",
            figure("Tasks", count(tasks.length)),
            figure(open === "closed" ? "Their whole cost" : "Cost", cost(sum)),
            figure("Tokens", compact(sum.tokens)),
          ),
          shortened({
            items: tasks,
            row: (task) =>
              li(
                { key: task.key },
                a(
                  { ...opens(task.key), class: "task-row", title: task.title },
                  span("clip grow", task.title),
                  span("id", task.key),
                  span("value", cost(task)),
                ),
              ),
          }),
        ];
      }),
    ),
  );
}
