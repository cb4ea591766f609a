// One function per element: `div("card", ...)` takes class names, `div({ id: "x" }, ...)` takes
// attributes. A string child is always text, so nothing here can turn a user's words into markup.

/** @import { ComponentChildren, JSX, VNode } from "../vendor/preact.js" */
import { h } from "../vendor/preact.js";

/**
 * @template {keyof JSX.IntrinsicElements} Name
 * @typedef {string | (JSX.IntrinsicElements[Name] & { [data: `data-${string}`]: unknown })} Attributes
 */

/**
 * @template {keyof JSX.IntrinsicElements} Name
 * @param {Name} name
 * @returns {(attributes: Attributes<Name>, ...children: ComponentChildren[]) => VNode<any>}
 */
function element(name) {
  // Loosely typed inside: checking this against every element's attributes takes tsc minutes.
  /** @type {(attributes: string | object, ...children: ComponentChildren[]) => VNode<any>} */
  const build = (attributes, ...children) => {
    const props = typeof attributes === "string" ? { class: attributes || undefined } : attributes;
    return h(/** @type {any} */ (name), props, ...children);
  };
  return /** @type {any} */ (build);
}

export const a = element("a");
export const aside = element("aside");
export const button = element("button");
export const code = element("code");
export const dd = element("dd");
export const details = element("details");
export const dialog = element("dialog");
export const div = element("div");
export const dl = element("dl");
export const dt = element("dt");
export const form = element("form");
export const h1 = element("h1");
export const h2 = element("h2");
export const h3 = element("h3");
export const header = element("header");
export const img = element("img");
export const input = element("input");
export const kbd = element("kbd");
export const label = element("label");
export const li = element("li");
export const main = element("main");
export const nav = element("nav");
export const ol = element("ol");
export const option = element("option");
export const p = element("p");
export const path = element("path");
export const pre = element("pre");
export const section = element("section");
export const select = element("select");
export const span = element("span");
export const strong = element("strong");
export const summary = element("summary");
export const svg = element("svg");
export const table = element("table");
export const tbody = element("tbody");
export const td = element("td");
export const textarea = element("textarea");
export const th = element("th");
export const thead = element("thead");
export const time = element("time");
export const tr = element("tr");
export const ul = element("ul");

/** @param {(string | false | undefined)[]} names */
export function classes(...names) {
  return names.filter(Boolean).join(" ");
}
