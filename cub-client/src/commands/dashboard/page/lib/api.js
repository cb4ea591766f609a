/** @import { Answers, Card, Topic } from "./types.js" */
import { useEffect, useState } from "../vendor/hooks.js";
import { announce, onChange } from "./changes.js";
import { queryString } from "./route.js";
import { authorization } from "./token.js";

/** A burst of changes costs one more request, this long after the last answer. */
const BREATHER_MS = 100;

/** @type {Topic[]} */
const ANYTHING = ["tasks", "ledger", "other"];

/** @type {Record<keyof Answers, Topic[]>} */
const DEPENDS_ON = {
  overview: ["tasks"],
  suggestion: ["tasks"],
  board: ANYTHING,
  tasks: ANYTHING,
  graph: ["tasks"],
  spend: ANYTHING,
  live: ANYTHING,
};

export class ApiError extends Error {
  /**
   * @param {string} message
   * @param {string[]} hints what to do next
   * @param {number} status 0 when there was no answer
   */
  constructor(message, hints, status) {
    super(message);
    this.hints = hints;
    this.status = status;
  }

  /** Whether the cause is the connection, which the page reports in one place. */
  get isOutage() {
    return this.status === 0 || this.status === 401 || this.status === 503;
  }
}

/**
 * @param {string} path
 * @param {object} [body] makes it a POST
 */
async function request(path, body) {
  let response, answer;
  try {
    response = await fetch(`/api/${path}`, {
      method: body ? "POST" : "GET",
      headers: { ...authorization(), "Content-Type": "application/json" },
      body: body && JSON.stringify(body),
    });
    answer = await response.json();
  } catch {
    throw new ApiError("The dashboard's server does not answer", ["Run `cub dashboard`"], 0);
  }
  if (!response.ok) throw new ApiError(answer.error, answer.hints, response.status);
  return answer;
}

/**
 * Makes a change, and shows it without waiting for the watcher.
 * @param {string} path
 * @param {object} body
 * @returns {Promise<Card>}
 */
export async function post(path, body) {
  const answer = await request(path, body);
  announce(ANYTHING);
  return answer;
}

/**
 * Reads a resource, and again whenever it may have changed. The last answer stays in place while
 * the next one loads or fails, so that nothing flickers.
 * @template {keyof Answers} Name
 * @param {Name} name
 * @param {Record<string, string>} [query]
 * @param {string} [id]
 * @returns {{ data?: Answers[Name], error?: ApiError }}
 */
export function useResource(name, query = {}, id = "") {
  const path = name + (id && `/${encodeURIComponent(id)}`) + queryString(query);
  const [state, setState] = useState({});

  useEffect(() => {
    let wanted = true;
    let loading = false;
    let stale = false;
    async function load() {
      stale = true;
      if (loading) return;
      loading = true;
      while (stale && wanted) {
        stale = false;
        const outcome = await request(path).then(
          (data) => ({ data, error: undefined }),
          (error) => ({ error }),
        );
        if (wanted) setState((before) => ({ ...before, ...outcome }));
        await new Promise((resolve) => setTimeout(resolve, BREATHER_MS));
      }
      loading = false;
    }
    void load();
    const unsubscribe = onChange((topics) => {
      if (topics.some((topic) => DEPENDS_ON[name].includes(topic))) void load();
    });
    return () => {
      wanted = false;
      unsubscribe();
    };
  }, [path]);

  return state;
}
