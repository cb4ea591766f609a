/** @import { ComponentChildren } from "../vendor/preact.js" */
/** @import { Epic, Money } from "../lib/types.js" */
/** @import { IconName } from "./icons.js" */
import {
  button,
  dd,
  div,
  dt,
  h2,
  header,
  option,
  section,
  select,
  span,
  time,
} from "../lib/elements.js";
import { duration, percent } from "../lib/format.js";
import { cost } from "../lib/money.js";
import { go, linkWith } from "../lib/route.js";
import { useEffect, useState } from "../vendor/hooks.js";
import { h } from "../vendor/preact.js";
import { icon } from "./icons.js";

/**
 * @param {IconName} picture
 * @param {string} name
 * @param {() => void} onClick
 */
export function iconButton(picture, name, onClick) {
  return button(
    { class: "icon-button", type: "button", title: name, "aria-label": name, onClick },
    icon(picture),
  );
}

/**
 * A thin bar. The figure itself is always written beside it.
 * @param {number} part
 * @param {number} whole
 */
export function meter(part, whole) {
  return span("meter", span({ style: { width: percent(part, whole) } }));
}

/**
 * A term and its figure, for a `dl`.
 * @param {string} name
 * @param {ComponentChildren} value
 * @param {ComponentChildren} [remark]
 */
export function figure(name, value, remark) {
  const title = dt("", name, remark && [", ", remark]);
  return div({ class: "figure", "data-figure": name }, title, dd("", value));
}

/**
 * @param {string} name
 * @param {Money} money
 */
export function costFigure(name, money) {
  const [first, ...rest] = cost(money).split(" + ");
  return figure(name, [first, rest.map((word) => span("rest", ` + ${word}`))]);
}

/**
 * @param {string} title
 * @param {ComponentChildren} remark
 * @param {ComponentChildren[]} body
 */
export function panel(title, remark, ...body) {
  return section(
    { class: "panel", "aria-label": title },
    header("", h2("", title), span("muted", remark)),
    ...body,
  );
}

/**
 * A menu that sets one parameter of the address.
 * @param {string} param
 * @param {string} value
 * @param {string[][]} choices each a value and its name
 */
export function filterMenu(param, value, choices) {
  const known = !value || choices.some(([choice]) => choice === value);
  return select(
    {
      "aria-label": `Filter by ${param}`,
      value,
      disabled: !value && choices.length === 0,
      onChange: (event) => go(linkWith({ [param]: event.currentTarget.value })),
    },
    [["", `All ${param}s`], ...choices, ...(known ? [] : [[value, value]])].map(([choice, name]) =>
      option({ key: choice, value: choice }, name),
    ),
  );
}

/**
 * Choices for a menu of epics, with the open ones first.
 * @param {Epic[]} epics
 */
export function epicChoices(epics) {
  return epics
    .toSorted((one, other) => Number(one.is_closed) - Number(other.is_closed))
    .map((epic) => [epic.id, epic.is_closed ? `${epic.title} (closed)` : epic.title]);
}

/**
 * How long ago something happened. It keeps counting.
 * @param {{ at: string }} props
 */
export function Ago({ at }) {
  const [tick, setTick] = useState(0);
  const seconds = Math.max(0, (Date.now() - Date.parse(at)) / 1000);
  useEffect(() => {
    const timer = setTimeout(() => setTick(tick + 1), seconds < 60 ? 1000 : 30_000);
    return () => clearTimeout(timer);
  }, [at, tick]);
  return time({ dateTime: at, title: new Date(at).toLocaleString() }, `${duration(seconds)} ago`);
}

/** @param {string | null} at */
export function ago(at) {
  return at && span("muted", h(Ago, { at }));
}
