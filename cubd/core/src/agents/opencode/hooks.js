// Written by cub. `cub hooks install` replaces this file, and `cub hooks uninstall` removes it.
// It tells `cub-hook` what happens in OpenCode, and does nothing where cub is not installed.

import { execFile } from "node:child_process";
import { resolve } from "node:path";

const TIMEOUT_MS = 10_000;

/**
 * @typedef {{ sessionID: string }} InSession
 * @typedef {InSession & { tool: string, callID: string, args?: Record<string, string> }} ToolCall
 * @typedef {{ id: string, type: string, text?: string, synthetic?: boolean }} Part
 * @typedef {{ id: string, parentID?: string }} Session
 * @typedef {{ get(request: { path: { id: string } }): Promise<{ data?: Session }> }} Sessions
 */

/**
 * Gives what cub has to tell the model. It never fails.
 * @param {object} payload
 * @returns {Promise<string>}
 */
function callHook(payload) {
  return new Promise((done) => {
    const hook = execFile("cub-hook", ["opencode"], { timeout: TIMEOUT_MS }, (_, output) => {
      try {
        done(JSON.parse(output).hookSpecificOutput.additionalContext);
      } catch {
        done("");
      }
    });
    hook.stdin?.on("error", () => {}).end(JSON.stringify(payload));
  })
    .then(String)
    .catch(() => "");
}

/**
 * A tool call in Claude Code's terms, without the contents of any file. Nothing for one that only reads.
 * @param {ToolCall} call
 */
function describe({ tool, args = {} }) {
  if (tool === "bash") return { tool_name: "Bash", tool_input: { command: args.command } };
  if (["write", "edit", "multiedit"].includes(tool)) {
    return {
      tool_name: tool === "write" ? "Write" : "Edit",
      tool_input: { file_path: args.filePath },
    };
  }
  if (tool === "apply_patch") {
    const headers = String(args.patchText).match(/^\*\*\* .*/gm) ?? [];
    return { tool_name: tool, tool_input: { command: headers.join("\n") } };
  }
  return tool.startsWith("cub_") ? { tool_name: `mcp_${tool}` } : undefined;
}

/** @param {{ client: { session: Sessions }, directory: string }} opencode */
export const Cub = async ({ client, directory }) => {
  // A run keeps its own records.
  if (process.env.CUB_RUN_ACTIVE) return {};

  /** @type {Map<string, string>} The conversation that a session is, or is a subagent of. */
  const conversations = new Map();
  /** @type {Map<string, Promise<string>>} What the model is told, in each conversation under way. */
  const contexts = new Map();
  /** @type {Set<string>} */
  const created = new Set();
  /** @type {Map<string, number>} When each tool call began. */
  const starts = new Map();
  let last = Promise.resolve("");

  /** @type {(id: string) => Promise<string>} */
  async function conversationOf(id) {
    const known = conversations.get(id);
    if (known) return known;
    const found = await client.session.get({ path: { id } }).catch(() => undefined);
    const root = found?.data?.parentID ? await conversationOf(found.data.parentID) : id;
    conversations.set(id, root);
    return root;
  }

  /**
   * OpenCode waits for no handler of an event, so this keeps them in order.
   * @type {(name: string, id: string, fields?: object) => Promise<string>}
   */
  function report(name, id, fields) {
    last = last.then(async () => {
      const root = await conversationOf(id);
      const agent = root === id ? undefined : id;
      const common = { hook_event_name: name, session_id: root, agent_id: agent, cwd: directory };
      return callHook({ ...common, ...fields });
    });
    return last;
  }

  /** @type {(id: string, source: string) => void} */
  function start(id, source) {
    contexts.set(id, report("SessionStart", id, { source }));
  }

  return {
    /** @param {{ event: { type: string, properties: InSession } }} input */
    async event({ event: { type, properties } }) {
      const id = properties?.sessionID;
      if (type === "session.created") created.add(id);
      if (!conversations.has(id)) return;
      if (type === "session.idle") report(contexts.has(id) ? "Stop" : "SubagentStop", id);
      if (type === "session.compacted" && contexts.has(id)) start(id, "compact");
      if (type === "session.deleted" && contexts.delete(id))
        report("SessionEnd", id, { reason: "other" });
    },

    /** @type {(input: InSession, output: { parts: Part[] }) => Promise<void>} */
    async "chat.message"({ sessionID: id }, { parts }) {
      if ((await conversationOf(id)) === id && !contexts.has(id)) {
        start(id, created.has(id) ? "startup" : "resume");
      }
      const typed = parts.filter((part) => part.type === "text" && !part.synthetic);
      const prompt = typed.map((part) => part.text).join("\n");
      const text = await report("UserPromptSubmit", id, { prompt });
      if (text) parts.push({ ...typed[0], id: `${typed[0].id}cub`, text, synthetic: true });
    },

    /** @type {(input: InSession, output: { system: string[] }) => Promise<void>} */
    async "experimental.chat.system.transform"({ sessionID }, { system }) {
      const context = await contexts.get(sessionID);
      if (context && !system[0]?.startsWith("You are a title generator")) system.push(context);
    },

    /** @type {(input: Partial<InSession>, output: { env: Record<string, string> }) => Promise<void>} */
    async "shell.env"({ sessionID }, { env }) {
      if (sessionID) env.OPENCODE_SESSION_ID = await conversationOf(sessionID);
    },

    /** @param {ToolCall} call */
    async "tool.execute.before"({ tool, callID }) {
      if (tool === "bash") starts.set(callID, Date.now());
    },

    /** @type {(call: ToolCall, result?: { metadata?: { exit?: number | null } }) => Promise<void>} */
    async "tool.execute.after"(call, result) {
      const [use, began] = [describe(call), starts.get(call.callID)];
      starts.delete(call.callID);
      if (!use) return;
      const failed = call.tool === "bash" && result?.metadata?.exit !== 0;
      await report(failed ? "PostToolUseFailure" : "PostToolUse", call.sessionID, {
        ...use,
        // Some providers give every call the same id.
        timestamp: `${Date.now()} ${call.callID}`,
        tool_use_id: call.callID,
        duration_ms: began && Math.max(1, Date.now() - began),
        cwd: resolve(directory, call.args?.workdir ?? ""),
      });
    },

    async dispose() {
      for (const id of contexts.keys()) report("SessionEnd", id, { reason: "other" });
      await last;
    },
  };
};
