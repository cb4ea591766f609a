// The server parses Markdown into a tree. Only these elements are built from it, and only web and
// mail links are followed; everything else is text.

/** @import { ComponentChildren } from "../vendor/preact.js" */
/** @import { Markdown } from "../lib/types.js" */
import { a } from "../lib/elements.js";
import { h } from "../vendor/preact.js";

const TAGS = new Set(
  "p h4 blockquote pre code ul ol li em strong del br hr table thead tr th td".split(" "),
);
const SAFE_LINK = /^(https?:\/\/|mailto:)/i;

/**
 * @param {Markdown[]} nodes
 * @returns {ComponentChildren[]}
 */
export function markdown(nodes) {
  return nodes.map((node) => {
    if (typeof node === "string") return node;
    const children = markdown(node.children);
    if (node.href && SAFE_LINK.test(node.href)) {
      return a({ href: node.href, target: "_blank", rel: "noopener noreferrer" }, ...children);
    }
    return TAGS.has(node.tag) ? h(node.tag, { start: node.start }, ...children) : children;
  });
}
