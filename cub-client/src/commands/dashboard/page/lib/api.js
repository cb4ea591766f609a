/** @import { Answers, Outcome, Topic } from "./types.js" */
import { useEffect, useState } from "../vendor/hooks.js";
import { announce, onChange } from "./changes.js";
import { queryString } from "./route.js";
import { eventsOf } from "./stream.js";
import { authorization } from "./token.js";

/** A burst of changes costs one more request, this long after the last answer. */
const BREATHER_MS = 100;
/** After this, the user may try a change again. */
const PATIENCE_MS = 20_000;

/** @type {Topic[]} */
const ANYTHING = ["tasks", "ledger", "other"];

/** @type {Record<keyof Answers, Topic[]>} */
const DEPENDS_ON = {
  overview: ["tasks"],
  suggestion: ["tasks"],
  board: ANYTHING,
  "tasks/": ANYTHING,
  graph: ["tasks"],
  spend: ANYTHING,
  "spend/tasks": ANYTHING,
  forecast: ["tasks", "ledger"],
  live: ANYTHING,
  team: ANYTHING,
  changes: ["tasks"],
  inbox: ["tasks", "ledger", "inbox"],
  "inbox/": [],
  search: [],
};

export class ApiError extends Error {
  /**
   * @param {string} message
   * @param {string[]} hints what to do next
   * @param {number} status 0 when there was no answer
   * @param {string | null} [output] of a check that failed
   */
  constructor(message, hints, status, output) {
    super(message);
    this.hints = hints;
    this.status = status;
    this.output = output;
  }

  /** Whether the cause is the connection, which the page reports in one place. */
  get isOutage() {
    return this.status === 0 || this.status === 401 || this.status === 503;
  }
}

/**
 * @param {string} path
 * @param {RequestInit} [options]
 */
async function send(path, options = {}) {
  const headers = { ...authorization(), ...options.headers };
  const response = await fetch(`/api/${path}`, { ...options, headers }).catch(noAnswer);
  if (response.ok) return response;
  const refusal = await response.json().catch(noAnswer);
  throw new ApiError(refusal.error, refusal.hints, response.status, refusal.output);
}

/** @returns {never} */
function noAnswer() {
  const advice = "Try again. If the dashboard has stopped, run `cub dashboard`.";
  throw new ApiError("No answer came from the dashboard's server", [advice], 0);
}

/** @param {string} path */
async function request(path) {
  return (await send(path)).json().catch(noAnswer);
}

/**
 * Reads a resource once.
 * @template {keyof Answers} Name
 * @param {Name} name
 * @param {Record<string, string>} query
 * @returns {Promise<Answers[Name]>}
 */
export function read(name, query) {
  return request(name + queryString(query));
}

/**
 * The events of a stream, as they come.
 * @param {string} path
 * @param {AbortSignal} signal
 */
export async function* follow(path, signal) {
  yield* eventsOf(await send(path, { signal }));
}

/**
 * Makes a change, and shows it without waiting for the watcher.
 * @param {string} path
 * @param {object} body
 * @param {string} key the server makes the change once for each
 * @param {boolean} isSlow
 * @returns {Promise<{ answer: Outcome, isReplay: boolean }>}
 */
export async function post(path, body, key, isSlow) {
  const response = await send(path, {
    method: "POST",
    headers: { "Content-Type": "application/json", "Idempotency-Key": key },
    body: JSON.stringify(body),
    signal: isSlow ? null : AbortSignal.timeout(PATIENCE_MS),
  });
  const answer = await response.json().catch(noAnswer);
  announce(ANYTHING);
  return { answer, isReplay: response.headers.has("Idempotent-Replayed") };
}

/**
 * Reads a resource, and again whenever it may have changed. The last answer stays in place while
 * the next one loads or fails, so that nothing flickers.
 * @template {keyof Answers} Name
 * @param {Name} name
 * @param {Record<string, string | undefined>} [query]
 * @param {string} [id]
 * @returns {{ data?: Answers[Name], error?: ApiError }}
 */
export function useResource(name, query = {}, id = "") {
  const path = name + encodeURIComponent(id) + queryString(query);
  const [state, setState] = useState({});

  useEffect(() => {
    let wanted = true;
    let loading = false;
    let stale = false;
    let hasData = false;
    let hasFailed = false;
    async function load() {
      stale = true;
      if (loading) return;
      loading = true;
      while (stale && wanted) {
        stale = false;
        const outcome = await request(path).then(
          (data) => ({ data, error: undefined }),
          // What was read from another address must not pass for this one's.
          (error) => (hasData || error.isOutage ? { error } : { error, data: undefined }),
        );
        hasFailed = Boolean(outcome.error);
        hasData ||= !hasFailed;
        if (wanted) setState((before) => ({ ...before, ...outcome }));
        await new Promise((resolve) => setTimeout(resolve, BREATHER_MS));
      }
      loading = false;
    }
    void load();
    const unsubscribe = onChange((topics) => {
      if (hasFailed || topics.some((topic) => DEPENDS_ON[name].includes(topic))) void load();
    });
    return () => {
      wanted = false;
      unsubscribe();
    };
  }, [path]);

  return state;
}
