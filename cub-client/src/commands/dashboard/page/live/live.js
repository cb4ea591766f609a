/** @import { ComponentChildren } from "../vendor/preact.js" */
/** @import { ApiError } from "../lib/api.js" */
/** @import { Agent, Answers, Card } from "../lib/types.js" */
import { useResource } from "../lib/api.js";
import {
  a,
  classes,
  div,
  dl,
  h2,
  header,
  li,
  p,
  section,
  span,
  strong,
  ul,
} from "../lib/elements.js";
import { compact, count, money, shortIds } from "../lib/format.js";
import { icon } from "../parts/icons.js";
import { emptyState, whenLoaded } from "../parts/notices.js";
import { opens, priorityTag, taskRow } from "../parts/tasks.js";
import { Ago, figure, meter, panel } from "../parts/widgets.js";
import { h } from "../vendor/preact.js";

/** The share of a budget at which its bar changes colour. */
const NEARLY_SPENT = 0.8;
const QUEUE_ROWS = 6;

/** @param {{ live: { data?: Answers["live"], error?: ApiError } }} props */
export function LiveView({ live }) {
  return whenLoaded(live, ({ agents, past_runs: past }) => [
    agents.length > 0
      ? [totals(agents), div("agents", agents.map(agentCard))]
      : emptyState(
          "live",
          "No agent is at work",
          "Sessions appear here when an agent starts in this project, and so does every `cub run`. If one is missing, `cub doctor` checks the hooks.",
          "cub run --once",
        ),
    agents.length > 0 && h(Queue, null),
    past.length > 0 && [h2("muted", "Earlier runs"), div("agents past", past.map(agentCard))],
  ]);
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
      `${count(ready.total)} ready`,
      rows(ready.tasks, priorityTag, "Nothing can start right now."),
    ),
    panel(
      "Last closed",
      `${count(closed.total)} closed`,
      rows(closed.tasks, outcome, "Nothing is closed yet."),
    ),
  );
}

/** @param {Card} task */
function outcome({ closed_at: at, cost_usd: cost }) {
  return [at && span("muted", h(Ago, { at })), cost ? span("value", money(cost)) : null];
}

/** @param {Agent[]} agents */
function totals(agents) {
  const runs = agents.filter((agent) => agent.kind === "run").length;
  return dl(
    "totals",
    figure("Runs", count(runs)),
    figure("Sessions", count(agents.length - runs)),
    figure("Cost so far", money(agents.reduce((sum, agent) => sum + (agent.cost_usd ?? 0), 0))),
    figure("Tokens so far", compact(agents.reduce((sum, agent) => sum + agent.tokens, 0))),
  );
}

/** @param {Agent} agent */
function agentCard(agent) {
  return section(
    { key: agent.id, class: "panel agent", "data-agent": agent.id },
    header(
      "",
      span("pulse"),
      h2("", `${agent.harness} ${agent.kind}`.trim()),
      agent.model && span("tag clip", agent.model),
      span("grow"),
      agent.started_at && span("muted", "started ", h(Ago, { at: agent.started_at })),
    ),
    agent.tasks.length === 0 && p("agent-task idle muted", "No task is claimed."),
    agent.tasks.map(({ id, title, detail }) =>
      a(
        { ...opens(id), key: id, class: "agent-task" },
        span("id", detail ? `${id} · ${detail}` : id),
        strong("", title),
      ),
    ),
    agent.event &&
      p(
        "event",
        icon("agent"),
        span({ class: "clip grow", title: agent.event }, agent.event),
        agent.event_at && h(Ago, { at: agent.event_at }),
      ),
    div(
      "budgets",
      budget(
        agent.unpriced ? "Cost, of priced models only" : "Cost",
        agent.cost_usd,
        agent.budget.cost_usd,
        money,
      ),
      agent.budget.tokens === null
        ? budget("Tokens", agent.tokens, null, compact)
        : budget(
            "Tokens, cache reads aside",
            agent.budget.tokens_used,
            agent.budget.tokens,
            compact,
          ),
    ),
    p(
      "muted row",
      span("grow", agent.details.join(" · ")),
      span({ class: "id clip", title: agent.id }, shortIds(agent.id)),
    ),
  );
}

/**
 * @param {string} name
 * @param {number | null} used
 * @param {number | null} limit
 * @param {(value: number) => string} format
 */
function budget(name, used, limit, format) {
  if (used === null) return div("budget", span("muted", name), p("", strong("", "Unknown")));
  const tight = limit !== null && used >= limit * NEARLY_SPENT;
  return div(
    { class: classes("budget", tight && "tight"), "data-budget": name },
    span("muted", name),
    p("", strong("", format(used)), limit !== null && span("muted", ` of ${format(limit)}`)),
    limit !== null && meter(used, limit),
  );
}
