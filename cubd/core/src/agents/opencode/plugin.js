// Holds an OpenCode agent to the rules in `cub`, which rules.rs puts before this text, and
// reports its retries.
/* global cub */

/** @typedef {Record<string, string | Record<string, string>>} Permission */
/** @typedef {{ permission?: Permission }} Agent */

// That variable was for OpenCode's start, and not for the agent's commands.
if (cub.unset) delete process.env[cub.unset];

/**
 * The [pattern, action] rules for the shell in a `permission` setting, whose keys are patterns too.
 * @param {Permission} permission
 */
function shellRules(permission = {}) {
  /** @param {string} key */
  const isShell = (key) =>
    new RegExp(
      `^${key
        .replace(/[^\w*?]/g, "\\$&")
        .replace(/\*/g, ".*")
        .replace(/\?/g, ".")}$`,
    ).test("bash");
  return Object.entries(permission)
    .filter(([key]) => isShell(key))
    .flatMap(([, rules]) => (typeof rules === "string" ? [["*", rules]] : Object.entries(rules)));
}

/**
 * A `permission` setting in which our allows come first, then the user's rules, then our denies.
 * @param {Permission | undefined} permission
 * @param {string[][]} theirs
 */
function withOurRules(permission, theirs) {
  // A default of "allow" or "ask" is for work with a person, and our list takes its place.
  const start = theirs.findLastIndex(([pattern, action]) => pattern === "*" && action !== "deny");
  const rules = [
    ["*", "deny"],
    ...cub.allowed.map((pattern) => [pattern, "allow"]),
    // Nobody is there to ask.
    ...theirs
      .slice(start + 1)
      .map(([pattern, action]) => [pattern, action === "allow" ? action : "deny"]),
    ...cub.forbidden.map((pattern) => [pattern, "deny"]),
  ];
  const denied = cub.tools.map((tool) => [tool, "deny"]);
  return inOrder([...Object.entries(permission ?? {}), ...denied, ["bash", inOrder(rules)]]);
}

/**
 * An object in which a repeated key stands at its last place, not at its first.
 * @param {unknown[][]} entries
 */
function inOrder(entries) {
  /** @type {Record<string, any>} */
  const object = {};
  for (const [key, value] of entries) {
    delete object[String(key)];
    object[String(key)] = value;
  }
  return object;
}

/**
 * No pattern can tell where a path leads, so only descriptors and /dev/null pass.
 * @param {string} line
 */
function redirectsToFile(line) {
  const hereDocument = /(?<!<)<<-?\s*(["']?)(\w+)\1([^\n]*)\n(?:[^\n]*\n)*?\s*\2$/gm;
  const inert = /\\.|'[^']*'|"(?:\\.|[^"\\])*"|(?<=^|\s)#[^\n]*/gs;
  const harmless = /(?:>&[\d-]+|>>?\s*\/dev\/null)(?=$|[\s;&|)])/g;
  return line.replace(hereDocument, "$3").replace(inert, "_").replace(harmless, "").includes(">");
}

export const CubRules = async () => ({
  /**
   * Otherwise it sleeps in silence, for as long as the provider asks.
   * @param {{ event: { type: string, properties: { status: { type: string } } } }} input
   */
  async event({ event: { type, properties } }) {
    if (type === "session.status" && properties.status.type === "retry") {
      process.stdout.write(`${JSON.stringify({ ...properties.status, type: "cub_retry" })}\n`);
    }
  },

  /** @param {Agent & { agent?: Record<string, Agent> }} config */
  async config(config) {
    const { [cub.lock]: lock, ...general } = config.permission ?? {};
    if (!lock) return;
    const theirs = shellRules(general);
    for (const agent of Object.values(config.agent ?? {})) {
      agent.permission = withOurRules(agent.permission, [
        ...theirs,
        ...shellRules(agent.permission),
      ]);
    }
    config.permission = withOurRules(general, theirs);
  },

  /** @type {(call: { tool: string }, input: { args: { command: string } }) => Promise<void>} */
  async "tool.execute.before"({ tool }, { args }) {
    if (cub.lock && tool === "bash" && redirectsToFile(args.command)) {
      throw new Error(
        "cub has a rule which prevents redirection to a file. Write files with your tools.",
      );
    }
  },
});
