// The command line, in the sandbox that the script runs in.

import { execFileSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";

const TASK_FILE = ".cub/tasks.jsonl";

/** @param {string[]} words */
export function cub(...words) {
  return execFileSync("cub", words, { encoding: "utf8", maxBuffer: Infinity, stdio: "pipe" });
}

/** @param {string[]} words */
export function cubJson(...words) {
  return JSON.parse(cub(...words, "--json"));
}

/**
 * Rewrites the task file in place, as an editor would.
 * @param {(text: string) => string} edit
 */
export function editTaskFile(edit) {
  writeFileSync(TASK_FILE, edit(readFileSync(TASK_FILE, "utf8")));
}

/** @param {object[]} records */
export function jsonLines(records) {
  return records.map((record) => `${JSON.stringify(record)}\n`).join("");
}

/**
 * Leaves a file in the home folder, for an agent's script that waits for it or reads it.
 * @param {string} name
 */
export function signal(name, text = "") {
  writeFileSync(join(homedir(), name), `${text}\n`);
}
