/** @import { ComponentChildren } from "../vendor/preact.js" */
/** @import { ApiError } from "../lib/api.js" */
/** @import { Agent, Answers, Card } from "../lib/types.js" */
import { useResource } from "../lib/api.js";
import { a, div, dl, h2, li, p, span, ul } from "../lib/elements.js";
import { compact, count } from "../lib/format.js";
import { cost, isSomething, total } from "../lib/money.js";
import { go, linkTo, linkWith } from "../lib/route.js";
import { showAll } from "../parts/lists.js";
import { emptyState, whenLoaded } from "../parts/notices.js";
import { priorityTag, taskRow } from "../parts/tasks.js";
import { ago, costFigure, figure, panel } from "../parts/widgets.js";
import { h } from "../vendor/preact.js";
import { agentCard } from "./agent.js";
import { OtherMachines } from "./machines.js";

const QUEUE_ROWS = 6;

/** @param {{ live: { data?: Answers["live"], error?: ApiError } }} props */
export function LiveView({ live }) {
  return whenLoaded(live, ({ agents, past_runs: over, past_total: pastTotal }) => {
    const killed = over.filter((run) => run.state === "died");
    const past = over.filter((run) => run.state !== "died");
    const cards = [...killed, ...agents];
    return [
      agents.length > 0 && totals(agents),
      cards.length > 0
        ? div("agents", cards.map(agentCard))
        : emptyState(
            "live",
            "No agent is at work",
            "Sessions appear here when an agent starts in this project, and so does every `cub run`. If one is missing, `cub doctor` checks the hooks.",
            "cub run --once",
          ),
      h(OtherMachines, null),
      agents.length > 0 && h(Queue, null),
      past.length > 0 && [h2("muted", "Earlier runs"), div("agents past", past.map(agentCard))],
      over.length < pastTotal &&
        showAll(pastTotal, () => go(linkWith({ past: String(pastTotal) })), "earlier runs"),
    ];
  });
}

/** What the agents will take next, and what they last finished. */
function Queue() {
  const columns = useResource("board", { limit: String(QUEUE_ROWS) }).data?.columns ?? [];
  const [ready, closed] = ["ready", "closed"].map((state) =>
    columns.find((column) => column.state === state),
  );
  if (!ready || !closed) return null;
  /** @type {(tasks: Card[], trailing: (task: Card) => ComponentChildren, none: string) => ComponentChildren} */
  const rows = (tasks, trailing, none) =>
    tasks.length > 0
      ? ul(
          "rows",
          tasks.map((task) => li({ key: task.id }, taskRow(task, trailing(task)))),
        )
      : p("muted", none);
  return div(
    "queue",
    panel(
      "Up next",
      a({ class: "link", href: linkTo("board") }, `${count(ready.total)} ready`),
      rows(ready.tasks, priorityTag, "Nothing can start right now."),
    ),
    panel(
      "Last closed",
      a({ class: "link", href: linkTo("board") }, `${count(closed.total)} closed`),
      rows(closed.tasks, outcome, "Nothing is closed yet."),
    ),
  );
}

/** @param {Card} task */
function outcome(task) {
  return [ago(task.closed_at), isSomething(task) && span("value", cost(task))];
}

/** @param {Agent[]} agents */
function totals(agents) {
  const runs = agents.filter((agent) => agent.kind === "run").length;
  const spent = total(agents);
  return dl(
    "totals",
    figure("Runs", count(runs)),
    figure("Sessions", count(agents.length - runs)),
    costFigure("Cost so far", spent),
    figure("Tokens so far", compact(spent.tokens)),
  );
}
