// Follows a run's events, and sorts them into attempts.

/** @import { Money, RunEvent } from "../lib/types.js" */
import { ApiError, follow } from "../lib/api.js";
import { NOTHING } from "../lib/money.js";
import { useEffect, useState } from "../vendor/hooks.js";

const RECONNECT_MS = 1000;

/**
 * @typedef {object} RunAttempt
 * @property {number} place in the run
 * @property {string} task
 * @property {{ title: string, attempt: number, max_attempts: number, model: string, folder: string }} start
 * @property {string} started_at
 * @property {Money} spend
 * @property {{ name: string, passed: boolean, output: string }[]} checks
 * @property {RunEvent[]} lines
 * @property {{ outcome: string, reason: string, kept_branch: string, seconds: number } | null} end
 */

export class RunLog {
  branch = "";
  /** @type {RunAttempt[]} */
  attempts = [];
  /** @type {RunEvent[]} those of no attempt */
  lines = [];
  /** @type {Map<string | null, RunAttempt>} by task */
  latest = new Map();
  /** No more events will come. */
  isOver = false;

  /** @param {RunEvent} event */
  add(event) {
    const { type, task_id: task, data } = event;
    if (type === "run_start") this.branch = data.branch;
    if (type === "task_start" && task) {
      const begun = { place: this.attempts.length, task, start: data, started_at: event.timestamp };
      const attempt = { ...begun, spend: NOTHING, checks: [], lines: [], end: null };
      this.attempts.push(attempt);
      this.latest.set(task, attempt);
    }
    const attempt = this.latest.get(task);
    if (attempt && type === "budget_update") attempt.spend = data.attempt;
    if (attempt && type === "check") attempt.checks.push(data);
    if (attempt && type === "task_end") [attempt.end, attempt.spend] = [data, data.spend];
    if (type !== "budget_update" && type !== "quota") (attempt ?? this).lines.push(event);
  }
}

/**
 * @param {string} id
 * @param {boolean} isLive a stream that ends while this holds has lost its daemon
 * @returns {{ data?: RunLog, error?: ApiError }}
 */
export function useRunLog(id, isLive) {
  const [state, setState] = useState({});
  useEffect(() => {
    const hangUp = new AbortController();
    const { signal } = hangUp;
    async function readAll() {
      const log = new RunLog();
      for await (const events of follow(`runs/${encodeURIComponent(id)}/log`, signal)) {
        for (const event of events) log.add(event);
        setState({ data: log });
      }
      log.isOver = !isLive;
      setState({ data: log });
    }
    async function keepReading() {
      while (!signal.aborted) {
        try {
          await readAll();
          if (!isLive) return;
        } catch (error) {
          if (error instanceof ApiError && !error.isOutage) return setState({ error });
        }
        await new Promise((resolve) => setTimeout(resolve, RECONNECT_MS));
      }
    }
    void keepReading();
    return () => hangUp.abort();
  }, [id, isLive]);
  return state;
}
