// One run, attempt by attempt.

/** @import { RunEvent } from "../lib/types.js" */
/** @import { RunAttempt, RunLog } from "./log.js" */
import { a, code, div, h2, h3, li, p, span, time } from "../lib/elements.js";
import { duration, plural } from "../lib/format.js";
import { cost } from "../lib/money.js";
import { linkWith } from "../lib/route.js";
import { icon } from "../parts/icons.js";
import { Disclosure, shortened, showAll } from "../parts/lists.js";
import { Drawer } from "../parts/modal.js";
import { Command, output, whenLoaded, withCode } from "../parts/notices.js";
import { opens } from "../parts/tasks.js";
import { ago } from "../parts/widgets.js";
import { useLayoutEffect, useRef, useState } from "../vendor/hooks.js";
import { h } from "../vendor/preact.js";
import { useRunLog } from "./log.js";

const ATTEMPTS_SHOWN = 20;
const LINES_SHOWN = 200;
/** A reader who is this near the end, in pixels, is following it. */
const NEAR_THE_END = 24;

/** @type {Record<string, [import("../parts/icons.js").IconName, string]>} */
const OUTCOMES = {
  working: ["in_progress", "At work"],
  killed: ["blocked", "Killed"],
  closed: ["closed", "Closed"],
  failed: ["blocked", "Failed"],
  held: ["on_hold", "Waits for you"],
  conflict: ["blocked", "Sent back"],
  refused: ["blocked", "Refused by the reviewer"],
  interrupted: ["on_hold", "Interrupted"],
};

/** @typedef {{ id: string, task: string, isLive: boolean }} Props `task` is empty for all */

/** @param {Props} props */
export function RunDrawer(props) {
  const { id } = props;
  return h(
    Drawer,
    { name: `Run ${id}`, head: h(Command, { text: id }), params: ["run", "of"], wide: true },
    h(Attempts, { key: id, ...props }),
  );
}

/** @param {Props} props */
function Attempts({ id, task, isLive }) {
  return div(
    "drawer-body",
    whenLoaded(useRunLog(id, isLive), (log) => {
      const attempts = log.attempts.filter((each) => !task || each.task === task).toReversed();
      const everything = a({ class: "link", href: linkWith({ of: "" }) }, "Show the whole run");
      return [
        h2("", plural(attempts.length, "attempt"), task && ` at ${task}`),
        attempts.length < log.attempts.length && p("", everything),
        shortened({
          items: attempts,
          shown: ATTEMPTS_SHOWN,
          row: (attempt, index) => attemptRow(attempt, log, index === 0),
        }),
        h(Disclosure, { title: "The run's own events" }, h(Lines, { lines: log.lines })),
      ];
    }),
  );
}

/**
 * @param {RunAttempt} attempt
 * @param {RunLog} log
 * @param {boolean} isLatest
 */
function attemptRow(attempt, log, isLatest) {
  const { place, task, start, end, checks, lines } = attempt;
  const outcome = end?.outcome ?? (log.isOver ? "killed" : "working");
  const [picture, name] = OUTCOMES[outcome] ?? OUTCOMES.failed;
  const facts = [
    task,
    `attempt ${start.attempt} of ${start.max_attempts}`,
    start.model,
    end && duration(end.seconds),
  ];
  const where = {
    working: ["Works in ", code("", start.folder), " for ", code("", log.branch)],
    closed: ["Landed on ", code("", log.branch)],
  }[outcome];
  const branch = end?.kept_branch ? ["Its work is on ", code("", end.kept_branch)] : where;
  return li(
    { key: place, class: "run-attempt stack", "data-attempt": `${task} ${start.attempt}` },
    div(
      "row",
      h3("clip grow", a(opens(task), start.title)),
      span("tag state-tag", icon(picture), name),
    ),
    div(
      "row muted",
      span("clip grow", facts.filter(Boolean).join(" · ")),
      ago(attempt.started_at),
      span("value", cost(attempt.spend)),
    ),
    end?.reason && p("reason sentence", withCode(end.reason)),
    branch && p("branch muted", ...branch),
    checks.map(({ name: check, passed, output: said }) =>
      div(
        "check",
        p("row", icon(passed ? "closed" : "blocked"), `${check} ${passed ? "passed" : "failed"}`),
        said && output(`The output of ${check}`, said),
      ),
    ),
    h(
      Disclosure,
      { title: `Log, ${plural(lines.length, "line")}`, open: isLatest || !end },
      h(Lines, { lines }),
    ),
  );
}

/**
 * The end of a log. It follows new lines, unless the reader has scrolled back.
 * @param {{ lines: RunEvent[] }} props
 */
function Lines({ lines }) {
  const [isWhole, setWhole] = useState(false);
  const self = useRef(/** @type {HTMLDivElement | null} */ (null));
  const reading = useRef({ follows: true, first: 0 });
  // The lines that are being read must not slide away.
  if (reading.current.follows) reading.current.first = Math.max(0, lines.length - LINES_SHOWN);
  const first = isWhole ? 0 : reading.current.first;
  useLayoutEffect(() => {
    if (self.current && reading.current.follows) self.current.scrollTop = self.current.scrollHeight;
  }, [lines.length]);

  const rows = lines
    .slice(first)
    .map(({ type, timestamp, message, hints, data }, index) =>
      div(
        { key: first + index, class: `log-line ${type} ${data.text ? "said" : ""}` },
        time({ dateTime: timestamp }, new Date(timestamp).toTimeString().slice(0, 8)),
        span("", [data.text?.trim() || message, ...hints].join("\n")),
      ),
    );
  return div(
    {
      ref: self,
      class: "output log",
      role: "log",
      "aria-label": "Log",
      tabIndex: 0,
      onScroll: ({ currentTarget: box }) => {
        reading.current.follows =
          box.scrollHeight - box.scrollTop - box.clientHeight < NEAR_THE_END;
      },
    },
    first > 0 && showAll(lines.length, () => setWhole(true), "lines"),
    rows,
  );
}
