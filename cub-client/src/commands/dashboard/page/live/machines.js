// What the team's other machines work on.

/** @import { Hold } from "../lib/types.js" */
import { post, useResource } from "../lib/api.js";
import { a, div, li, p, span, ul } from "../lib/elements.js";
import { icon } from "../parts/icons.js";
import { opens } from "../parts/tasks.js";
import { ago, panel } from "../parts/widgets.js";
import { useEffect, useState } from "../vendor/hooks.js";

/** A git remote tells nobody of a change, so it is asked this often while the view is in sight. */
const SYNC_MS = 30_000;

export function OtherMachines() {
  const team = useResource("team").data;
  const trouble = useSync(team?.remote);
  if (!team?.remote) return null;
  const holds = team.holds.filter((hold) => !hold.here && hold.state !== "done");
  return panel(
    "Other machines",
    team.heard_at && [`Heard from ${team.remote} `, ago(team.heard_at)],
    trouble && p({ class: "muted", role: "status" }, trouble),
    holds.length > 0 ? ul("rows", holds.map(row)) : p("muted", "No other machine holds a task."),
  );
}

/**
 * @param {string | null | undefined} remote
 * @returns {string} what went wrong the last time
 */
function useSync(remote) {
  const [trouble, setTrouble] = useState("");
  useEffect(() => {
    if (!remote) return;
    const sync = () => {
      if (document.hidden) return;
      post("team", {}, crypto.randomUUID(), false).then(
        ({ answer }) => setTrouble(answer.warnings.join(" ")),
        (/** @type {Error} */ error) => setTrouble(error.message),
      );
    };
    sync();
    const timer = setInterval(sync, SYNC_MS);
    return () => clearInterval(timer);
  }, [remote]);
  return trouble;
}

/** @param {Hold} hold */
function row(hold) {
  const name = [
    icon("in_progress"),
    span("clip grow", hold.title || hold.task_id),
    ago(hold.since),
  ];
  const where = [hold.holder, `on ${hold.machine}`, hold.branch && `branch ${hold.branch}`];
  const lapse = hold.state === "expired" && "Its lease has run out, so anyone may take it.";
  return li(
    { key: hold.task_id, class: "not-closed" },
    hold.title ? a({ ...opens(hold.task_id), class: "task-row" }, name) : div("task-row", name),
    p("muted", `${where.filter(Boolean).join(", ")}. `, lapse),
  );
}
