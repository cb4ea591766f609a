// The address holds everything that the page shows: the view, its filters and the open task.

import { useLayoutEffect, useState } from "../vendor/hooks.js";

export const VIEWS = /** @type {const} */ (["board", "graph", "spend", "live", "inbox"]);

/** @typedef {(typeof VIEWS)[number]} View */
/** @typedef {{ view: View, params: Record<string, string> }} Route */

/** @returns {Route} */
function currentRoute() {
  const view = VIEWS.find((name) => location.pathname === `/${name}`) ?? "board";
  return { view, params: Object.fromEntries(new URLSearchParams(location.search)) };
}

export function useRoute() {
  const [route, setRoute] = useState(currentRoute);
  useLayoutEffect(() => {
    const update = () => setRoute(currentRoute());
    addEventListener("popstate", update);
    return () => removeEventListener("popstate", update);
  }, []);
  return route;
}

/** @param {Record<string, string | undefined>} params those without a value are left out */
export function queryString(params) {
  const query = new URLSearchParams();
  for (const [name, value] of Object.entries(params)) if (value) query.set(name, value);
  return query.size ? `?${query}` : "";
}

/**
 * @param {View} view
 * @param {Record<string, string | undefined>} [params]
 */
export function linkTo(view, params = {}) {
  return `/${view}${queryString(params)}`;
}

/**
 * The current address with some parameters changed.
 * @param {Record<string, string>} changes
 */
export function linkWith(changes) {
  const { view, params } = currentRoute();
  return linkTo(view, { ...params, ...changes });
}

/** @param {string} href */
export function go(href, { replace = false } = {}) {
  history[replace ? "replaceState" : "pushState"](null, "", href);
  dispatchEvent(new PopStateEvent("popstate"));
}

/** Turns plain clicks on the page's own links into changes of route. */
export function followLinks() {
  addEventListener("click", (event) => {
    const link = event.target instanceof Element && event.target.closest("a[href^='/']");
    const modified = event.metaKey || event.ctrlKey || event.shiftKey || event.altKey;
    if (!link || modified || event.defaultPrevented) return;
    event.preventDefault();
    go(link.getAttribute("href") ?? "/");
  });
}
