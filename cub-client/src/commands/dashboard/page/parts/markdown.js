// The server parses Markdown into a tree. Only these elements are built from it, and only web and
// mail links are followed; everything else is text.

/** @import { ComponentChildren } from "../vendor/preact.js" */
/** @import { Markdown } from "../lib/types.js" */
import { a, div, strong } from "../lib/elements.js";
import { stampOf } from "../lib/words.js";
import { h } from "../vendor/preact.js";
import { listPart } from "./lists.js";

const TAGS = new Set(
  "p h4 blockquote pre code ul ol li em strong del br hr table thead tr th td".split(" "),
);
const SAFE_LINK = /^(https?:\/\/|mailto:)/i;

/** @param {Markdown[]} nodes */
export function prose(nodes, kind = "") {
  return div(`prose ${kind}`, markdown(nodes));
}

/** @param {Markdown[][]} criteria */
export function criteriaPart(criteria) {
  return listPart("Acceptance criteria", criteria, (each) => prose(each, "criterion"));
}

/** @param {string} text */
function stamped(text) {
  return text.split(/^(?=\[)/m).map((line) => {
    const stamp = stampOf(line);
    return stamp ? [strong("", stamp[0]), stamp[1] ? `: ${stamp[1]}` : ". "] : line;
  });
}

/**
 * @param {Markdown[]} nodes
 * @returns {ComponentChildren[]}
 */
function markdown(nodes, isCode = false) {
  return nodes.map((node) => {
    if (typeof node === "string") return isCode ? node : stamped(node);
    const children = markdown(node.children, node.tag === "pre" || node.tag === "code");
    if (node.href && SAFE_LINK.test(node.href)) {
      return a({ href: node.href, target: "_blank", rel: "noopener noreferrer" }, ...children);
    }
    // What scrolls sideways must be in reach of the keyboard.
    const tabIndex = node.tag === "pre" || node.tag === "table" ? 0 : undefined;
    return TAGS.has(node.tag)
      ? h(node.tag, { start: node.start, tabIndex }, ...children)
      : children;
  });
}
