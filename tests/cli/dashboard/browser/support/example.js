// Gives the example backlog a past and a present: ledger entries with invented figures, sessions
// told to the real hook, and a real `cub run` whose agent is a script.

import { execFileSync, spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { appendFileSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { cub, cubJson, jsonLines } from "./cub.js";

export const MODELS = ["claude-opus-5-6", "claude-sonnet-5-6", "claude-haiku-5-5"];
const DAY_MS = 86_400_000;

/** An entry for each closed task. Every third one took a second attempt, with a larger model. */
export function writeLedger() {
  mkdirSync(".cub/ledger/by-task", { recursive: true });
  for (const [n, task] of cubJson("task", "list", "--status", "closed").entries()) {
    const models = n % 3 === 0 ? [MODELS[1], MODELS[0]] : [MODELS[1 + (n % 4 === 1 ? 1 : 0)]];
    const attempts = models.map((model, index) => {
      const left = models.length - 1 - index;
      const at = new Date(Date.parse(task.closed_at) - left * DAY_MS).toISOString();
      const cost = (3 - MODELS.indexOf(model)) * (0.61 + ((n * 37) % 90) / 100);
      return {
        attempt_number: index + 1,
        run_id: `run-${n}`,
        started_at: at,
        completed_at: at,
        harness: "claude",
        model,
        success: left === 0,
        error_summary: left === 0 ? null : "The check `test` failed.",
        tokens: { input_tokens: 400_000 + n * 31_000, output_tokens: 21_000 },
        cost_usd: Math.round(cost * 100) / 100,
        duration_seconds: 380 + n * 47,
      };
    });
    const outcome = {
      success: true,
      completed_at: task.closed_at,
      total_cost_usd: attempts.reduce((sum, attempt) => sum + attempt.cost_usd, 0),
      total_attempts: attempts.length,
      files_changed: [`src/${task.labels[0]}/mod.rs`, `tests/${task.labels[0]}.rs`],
      commits: [{ hash: randomUUID().slice(0, 8), message: task.title, timestamp: task.closed_at }],
    };
    const { id, title, parent } = task;
    const entry = { version: 1, id, title, lineage: { epic_id: parent }, attempts, outcome };
    writeFileSync(`.cub/ledger/by-task/${id}.json`, JSON.stringify(entry));
  }
}

/**
 * A reply of the model, as Claude Code's transcript and stream both record it.
 * @param {string} model
 * @param {number} tokens
 * @param {object[]} content
 */
function reply(model, tokens, content = []) {
  const usage = { input_tokens: tokens, output_tokens: tokens / 10 };
  const message = { id: randomUUID(), role: "assistant", model, usage, content };
  return { type: "assistant", uuid: randomUUID(), timestamp: new Date().toISOString(), message };
}

export class Session {
  id = randomUUID();
  transcript = join(homedir(), `${this.id}.jsonl`);

  /** @param {string} model */
  constructor(model) {
    this.model = model;
    writeFileSync(this.transcript, "");
    this.tell("SessionStart", { source: "startup" });
  }

  /** @type {(event: string, fields?: object) => void} */
  tell(event, fields = {}) {
    const common = { session_id: this.id, transcript_path: this.transcript, cwd: process.cwd() };
    execFileSync("cub-hook", {
      input: JSON.stringify({ ...common, hook_event_name: event, ...fields }),
    });
  }

  /** @param {string} task */
  claim(task) {
    const env = { ...process.env, CLAUDECODE: "1", CLAUDE_CODE_SESSION_ID: this.id };
    execFileSync("cub", ["task", "claim", task], { env });
  }

  /** @type {(file: string, tokens: number) => void} */
  edit(file, tokens) {
    appendFileSync(
      this.transcript,
      jsonLines([{ ...reply(this.model, tokens), sessionId: this.id }]),
    );
    const input = { file_path: join(process.cwd(), file) };
    this.tell("PostToolUse", { tool_name: "Edit", tool_use_id: randomUUID(), tool_input: input });
  }
}

/** @param {string} script */
function installAgent(script) {
  // The first folder on the sandbox's PATH is the one for scripts.
  const scripts = (process.env.PATH ?? "").split(":")[0];
  mkdirSync(scripts, { recursive: true });
  writeFileSync(join(scripts, "claude"), `#!/bin/sh\ncat >/dev/null\n${script}\n`, { mode: 0o755 });
  execFileSync("sh", ["-c", "git add -A && git commit -q --allow-empty -m 'Before the run'"]);
}

/** A question, and a run named `night` whose work fails a check once and then waits for a review. */
export function fillInbox() {
  cub(
    "task",
    "ask",
    "shop-n4d",
    "How long does a reservation last when the payment page is left open?",
  );
  cub("task", "update", "shop-f8n", "--add-label", "review:human");
  const config = JSON.parse(readFileSync(".cub/config.json", "utf8"));
  const test = "if grep -qs 'tries < 6' src/limit.rs; then echo 'a sixth try got in'; exit 1; fi";
  const loop = { on_task_failure: "retry" };
  writeFileSync(".cub/config.json", JSON.stringify({ ...config, checks: { test }, loop }));
  const edit = { type: "tool_use", id: "t1", name: "Edit", input: { file_path: "src/limit.rs" } };
  const words = {
    type: "text",
    text: "I count the tries for each address, in a window of a minute.",
  };
  const result = {
    type: "result",
    subtype: "success",
    total_cost_usd: 0.42,
    usage: { input_tokens: 140_000 },
  };
  installAgent(`
    most=5; [ -e ~/tried ] || most=6; touch ~/tried; mkdir -p src
    printf '%s\\n' '/// Whether this address may try to sign in.' 'pub fn may_try(log: &Log, address: &str) -> bool {' \\
      '    let tries = log.since(address, MINUTE).count();' "    tries < $most" '}' > src/limit.rs
    cub task close shop-f8n --reason 'Five tries a minute for each address' >/dev/null
    printf %s '${jsonLines([reply(MODELS[1], 140_000, [words, edit]), result])}'`);
  cub("run", "--name", "night", "--task", "shop-f8n", "--model", MODELS[1]);
}

/**
 * Starts a run whose agent makes one tool call and then waits.
 * @param {string[]} flags
 * @returns {() => Promise<unknown>} ends the run
 */
export function startRun(...flags) {
  const call = { type: "tool_use", id: "t1", name: "Bash", input: { command: "cargo test tax" } };
  const stream = join(homedir(), "stream.jsonl");
  writeFileSync(stream, jsonLines([reply(MODELS[1], 420_000, [call])]));
  installAgent(`cat '${stream}'\nexec sleep 600`);
  const run = spawn("cub", ["run", "--model", MODELS[1], ...flags], {
    stdio: ["ignore", "ignore", "inherit"],
  });
  const ended = once(run, "exit");
  return () => {
    spawn("cub", ["run", "stop", "--now"], { stdio: "ignore" });
    return ended;
  };
}
