// The card of one run or session.

/** @import { Agent, Lane } from "../lib/types.js" */
import {
  a,
  button,
  classes,
  code,
  div,
  h2,
  header,
  li,
  p,
  section,
  span,
  strong,
} from "../lib/elements.js";
import { compact, shortIds } from "../lib/format.js";
import { cost, dollars, isSomething, priced } from "../lib/money.js";
import { linkWith } from "../lib/route.js";
import { icon } from "../parts/icons.js";
import { shortened } from "../parts/lists.js";
import { withCode } from "../parts/notices.js";
import { useSubmit } from "../parts/submit.js";
import { opens } from "../parts/tasks.js";
import { ago, Ago, meter } from "../parts/widgets.js";
import { useLayoutEffect, useRef, useState } from "../vendor/hooks.js";
import { h } from "../vendor/preact.js";

/** The share of a budget at which its bar changes colour. */
const NEARLY_SPENT = 0.8;
const UNFINISHED_SHOWN = 3;

/** @param {Agent} agent */
export function isAtWork({ state }) {
  return state === "running" || state === "stopping";
}

/** @param {Agent} agent */
export function agentCard(agent) {
  const { budget: limits } = agent;
  const isRun = agent.kind === "run";
  // A task that is being tried again has a lane, which says more.
  const unfinished = agent.unfinished.filter(({ id }) => agent.tasks.every((it) => it.id !== id));
  return section(
    { key: agent.id, class: `panel agent ${agent.state}`, "data-agent": agent.id },
    header(
      "",
      span("pulse"),
      h2("", `${agent.harness} ${agent.kind}`.trim()),
      agent.state === "stopping" && span("tag", "stopping"),
      agent.model && span("tag clip", agent.model),
      span("grow"),
      agent.started_at && span("muted", "started ", h(Ago, { at: agent.started_at })),
    ),
    agent.tasks.length === 0 && isAtWork(agent) && p("muted", "No task is claimed."),
    agent.tasks.map((task) => lane(agent, task)),
    latest(agent),
    agent.hints.map((hint) => p("notice", withCode(hint))),
    unfinished.length > 0 &&
      shortened({
        items: unfinished.toReversed(),
        shown: UNFINISHED_SHOWN,
        row: (task) => notClosed(agent, task),
      }),
    div(
      "budgets",
      budget("Cost", cost(agent), priced(agent), limits.cost_usd, dollars),
      limits.tokens === null
        ? budget("Tokens", compact(agent.tokens), agent.tokens, null, compact)
        : budget(
            "Tokens, cache reads aside",
            compact(limits.tokens_used),
            limits.tokens_used,
            limits.tokens,
            compact,
          ),
    ),
    p(
      "muted row",
      span("grow", agent.details.join(" · ")),
      span({ class: "id clip", title: agent.id }, shortIds(agent.id)),
    ),
    isRun && h(RunButtons, { run: agent }),
  );
}

/**
 * @param {Agent} agent
 * @param {Lane} task
 */
function lane(agent, task) {
  const doing = agent.state === "died" ? "" : task.activity;
  const failure = agent.unfinished.find(({ id }) => id === task.id);
  return div(
    { key: task.id, class: "lane", "data-lane": task.id },
    div(
      "row",
      span("id clip grow", [task.id, task.detail].filter(Boolean).join(" · ")),
      isSomething(task) && span("value", cost(task)),
      agent.kind === "run" && logLink(agent, task.id),
    ),
    a({ ...opens(task.id), class: "agent-task" }, strong("", task.title)),
    failure && p("muted", "Last time: ", withCode(failure.reason)),
    doing && p("event", icon("agent"), span({ class: "clip grow", title: doing }, doing)),
  );
}

/**
 * The latest event, unless a lane shows it.
 * @param {Agent} agent
 */
function latest(agent) {
  const { event, state } = agent;
  if (!event || agent.tasks.some((task) => task.activity === event)) return null;
  return p(
    "event latest",
    icon(state === "died" ? "warning" : "agent"),
    isAtWork(agent)
      ? span({ class: "clip grow", title: event }, event)
      : span("grow sentence", withCode(event)),
    ago(agent.event_at),
  );
}

/**
 * @param {Agent} run
 * @param {Agent["unfinished"][number]} task
 */
function notClosed(run, { id, reason, branch }) {
  return li(
    { key: id, class: "not-closed" },
    div(
      "row",
      icon("blocked"),
      a({ ...opens(id), class: "id clip" }, id),
      span("grow"),
      logLink(run, id),
    ),
    p("sentence", withCode(reason)),
    branch && p("muted", "Its work is on ", code("", branch)),
  );
}

/**
 * @param {Agent} run
 * @param {string} task
 */
function logLink(run, task) {
  const href = linkWith({ run: run.id, of: task });
  return a({ class: "link", href, "aria-label": `Log of ${task}` }, "Log");
}

/** @param {{ run: Agent }} props */
function RunButtons({ run }) {
  const [isAsking, setAsking] = useState(false);
  const { submit, report } = useSubmit();
  const self = useRef(/** @type {HTMLDivElement | null} */ (null));
  useLayoutEffect(() => void (isAsking && self.current?.focus()), [isAsking]);

  /** @type {(text: string, now: boolean) => ReturnType<typeof button>} */
  const stop = (text, now) => {
    const onClick = async () => {
      if (await submit(`runs/${encodeURIComponent(run.id)}/stop`, { now })) setAsking(false);
    };
    return button({ class: "button", onClick }, text);
  };
  return div(
    { ref: self, class: "actions", tabIndex: -1 },
    isAsking && isAtWork(run)
      ? div(
          "row",
          run.state === "running" && stop("Stop after the current work", false),
          stop("Stop now", true),
          button({ class: "button", onClick: () => setAsking(false) }, "Cancel"),
        )
      : div(
          "row",
          a({ class: "button", href: linkWith({ run: run.id, of: "" }) }, "Attempts and logs"),
          isAtWork(run) && button({ class: "button", onClick: () => setAsking(true) }, "Stop…"),
        ),
    report,
  );
}

/**
 * @param {string} name
 * @param {string} text what is used
 * @param {number} used
 * @param {number | null} limit
 * @param {(value: number) => string} format
 */
function budget(name, text, used, limit, format) {
  const tight = limit !== null && used >= limit * NEARLY_SPENT;
  return div(
    { class: classes("budget", tight && "tight"), "data-budget": name },
    span("muted", name),
    p("", strong("", text), limit !== null && span("muted", ` of ${format(limit)}`)),
    limit !== null && meter(used, limit),
  );
}
