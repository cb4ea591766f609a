// What a view shows in place of its data, and the commands that it offers.

/** @import { ComponentChildren } from "../vendor/preact.js" */
/** @import { ApiError } from "../lib/api.js" */
/** @import { IconName } from "./icons.js" */
import { button, code, div, h2, p, pre, span, strong } from "../lib/elements.js";
import { inWords } from "../lib/words.js";
import { useEffect, useState } from "../vendor/hooks.js";
import { h } from "../vendor/preact.js";
import { icon } from "./icons.js";

const COPIED_MS = 1500;

/**
 * One of cub's own messages, in which backticks mark a command.
 * @param {string} message
 */
export function withCode(message) {
  return inWords(message)
    .split("`")
    .map((part, index) => (index % 2 ? code("", part) : part));
}

/** @param {{ text: string }} props */
export function Command({ text }) {
  const [copied, setCopied] = useState(false);
  useEffect(() => {
    const timer = setTimeout(() => setCopied(false), COPIED_MS);
    return () => clearTimeout(timer);
  }, [copied]);
  const copy = () => navigator.clipboard.writeText(text).then(() => setCopied(true));
  return button(
    {
      class: "command",
      type: "button",
      title: "Copy",
      "aria-label": `Copy ${text}`,
      onClick: copy,
    },
    span("clip", text),
    icon(copied ? "check" : "copy"),
  );
}

/**
 * @param {IconName} picture
 * @param {string} title
 * @param {string} advice
 * @param {ComponentChildren[]} actions a string is a command to copy
 */
export function emptyState(picture, title, advice, ...actions) {
  const offers = actions.map((text) => (typeof text === "string" ? h(Command, { text }) : text));
  return div("empty", icon(picture), h2("", title), p("", withCode(advice)), div("row", ...offers));
}

/**
 * What a program printed, without the codes that colour it in a terminal.
 * @param {string} name
 * @param {string} text
 */
export function output(name, text) {
  const plain = text.replace(/\p{Cc}\[[\d;?]*[a-zA-Z]/gu, "").trimEnd();
  return pre({ class: "output", tabIndex: 0, role: "group", "aria-label": name }, plain);
}

/** @param {ApiError} error */
export function errorNotice(error) {
  return div(
    { class: "notice error", role: "alert" },
    icon("warning"),
    div(
      "grow",
      p("", strong("", withCode(error.message))),
      error.hints.map((hint) => p("", withCode(hint))),
      error.output && output("The output of the check", error.output),
    ),
  );
}

/**
 * Draws a resource once it has loaded. Through an error the last answer stays on screen.
 * @template Data
 * @param {{ data?: Data, error?: ApiError }} resource
 * @param {(data: Data) => ComponentChildren} draw
 */
export function whenLoaded({ data, error }, draw) {
  const notice = error && !error.isOutage && errorNotice(error);
  const waiting = !notice && p({ class: "loading", role: "status" }, "Loading…");
  return [notice, data === undefined ? waiting : draw(data)];
}
