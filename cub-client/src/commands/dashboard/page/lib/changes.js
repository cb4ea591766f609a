// The one long request on which the server says that something changed.

/** @import { Topic } from "./types.js" */
import { useEffect, useState } from "../vendor/hooks.js";
import { eventsOf } from "./stream.js";
import { authorization } from "./token.js";

/** @typedef {"connecting" | "live" | "no-daemon" | "no-server" | "expired"} Status */
/** @typedef {{ status: Status, cause: string }} Connection */

const RECONNECT_MS = 1000;
const HIDDEN_LOOK_MS = 10_000;

/** @type {Set<(topics: Topic[]) => void>} */
const changeListeners = new Set();
/** @type {Set<(connection: Connection) => void>} */
const connectionListeners = new Set();
/** @type {Connection} */
let connection = { status: "connecting", cause: "" };

/** @param {(topics: Topic[]) => void} listener */
export function onChange(listener) {
  changeListeners.add(listener);
  return () => changeListeners.delete(listener);
}

/** @param {Topic[]} topics */
export function announce(topics) {
  for (const listener of changeListeners) listener(topics);
}

export function useConnection() {
  const [current, setCurrent] = useState(connection);
  useEffect(() => {
    connectionListeners.add(setCurrent);
    setCurrent(connection);
    return () => void connectionListeners.delete(setCurrent);
  }, []);
  return current;
}

/**
 * A hidden tab hangs up, because a browser allows only six connections to one server. It still
 * looks at the inbox now and then, for the count in its title.
 */
export function followChanges() {
  let hangUp = new AbortController();
  const restart = () => {
    hangUp.abort();
    hangUp = new AbortController();
    if (!document.hidden) return void stayConnected(hangUp.signal);
    const timer = setInterval(() => announce(["inbox"]), HIDDEN_LOOK_MS);
    hangUp.signal.addEventListener("abort", () => clearInterval(timer));
  };
  document.addEventListener("visibilitychange", restart);
  addEventListener("storage", restart);
  restart();
}

/** @param {AbortSignal} signal */
async function stayConnected(signal) {
  while (!signal.aborted) {
    const ending = await listen(signal).catch(() => /** @type {const} */ ("no-server"));
    if (signal.aborted) return;
    setConnection(ending);
    if (ending === "expired") return;
    await new Promise((resolve) => setTimeout(resolve, RECONNECT_MS));
  }
}

/**
 * @param {AbortSignal} signal
 * @returns {Promise<Status>} why the stream ended
 */
async function listen(signal) {
  const response = await fetch("/api/events", { headers: authorization(), signal });
  if (response.status === 401) return "expired";
  if (!response.ok) return "no-server";
  for await (const events of eventsOf(response)) {
    for (const { outage, changed } of events) {
      setConnection(outage ? "no-daemon" : "live", outage ?? "");
      announce(changed);
    }
  }
  return "no-server";
}

/** @param {Status} status */
function setConnection(status, cause = "") {
  if (status === connection.status && cause === connection.cause) return;
  connection = { status, cause };
  for (const listener of connectionListeners) listener(connection);
}
