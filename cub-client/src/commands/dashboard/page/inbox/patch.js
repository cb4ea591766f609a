/**
 * @typedef {object} Row
 * @property {"hunk" | "note" | "same" | "added" | "removed"} kind
 * @property {string} text
 * @property {number} [old] its number before the change
 * @property {number} [now] its number after it
 * @property {number} [target] the line that a comment on it is about. 0 is the whole file
 */

const HUNK = /^@@ -(\d+)(?:,\d+)? \+(\d+)(?:,\d+)? @@/;
/** What git's header says that the file's name and its lines do not. */
const TOLD_BY_HEADER = [
  [/^(Binary files|GIT binary patch)/, "A binary file"],
  [/^new file mode/, "A new file"],
  [/^deleted file mode/, "The file is deleted"],
  [/^new mode/, "Its mode changed"],
];

/**
 * One file's patch, as git prints it.
 * @param {string} patch
 * @returns {Row[]}
 */
export function rowsOf(patch) {
  /** @type {Row[]} */
  const rows = [];
  let [old, now, isInHunk] = [0, 0, false];
  for (const line of patch.replace(/\n$/, "").split("\n")) {
    const hunk = HUNK.exec(line);
    const text = line.slice(1).replace(/\r$/, "");
    if (line.startsWith("diff --git ")) isInHunk = false;
    if (hunk) {
      [old, now, isInHunk] = [Number(hunk[1]), Number(hunk[2]), true];
      rows.push({ kind: "hunk", text: line });
    } else if (!isInHunk) {
      const told = TOLD_BY_HEADER.find(([pattern]) => line.match(pattern));
      if (told) rows.push({ kind: "note", text: String(told[1]) });
    } else if (line[0] === "+") rows.push({ kind: "added", text, now: now++ });
    else if (line[0] === "-") rows.push({ kind: "removed", text, old: old++ });
    else if (line[0] === "\\") rows.push({ kind: "note", text: text.trim() });
    else rows.push({ kind: "same", text, old: old++, now: now++ });
  }
  // A removed line has no number in the new version, so a comment on it goes to the next that has.
  let next = 0;
  for (const row of rows.toReversed()) {
    next = row.kind === "hunk" ? 0 : (row.now ?? next);
    if (row.now ?? row.old) row.target = next;
  }
  return rows;
}
