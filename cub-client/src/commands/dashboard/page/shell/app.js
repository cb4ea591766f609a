/** @import { Status } from "../lib/changes.js" */
/** @import { Route, View } from "../lib/route.js" */
import { Board } from "../board/board.js";
import { GraphView } from "../graph/graph.js";
import { useResource } from "../lib/api.js";
import { useConnection } from "../lib/changes.js";
import {
  a,
  button,
  details,
  div,
  h1,
  header,
  img,
  main,
  nav,
  p,
  span,
  summary,
} from "../lib/elements.js";
import { plural } from "../lib/format.js";
import { go, linkTo, linkWith, useRoute, VIEWS } from "../lib/route.js";
import { LiveView } from "../live/live.js";
import { icon } from "../parts/icons.js";
import { whenLoaded, withCode } from "../parts/notices.js";
import { iconButton } from "../parts/widgets.js";
import { SpendView } from "../spend/spend.js";
import { CreateTask } from "../task/create.js";
import { TaskDrawer } from "../task/drawer.js";
import { useEffect, useState } from "../vendor/hooks.js";
import { h } from "../vendor/preact.js";
import { ShortcutList, useShortcuts } from "./shortcuts.js";
import { toggleTheme } from "./theme.js";

/** @type {Record<View, string>} */
const VIEW_NAMES = { board: "Board", graph: "Graph", spend: "Spend", live: "Live" };

/** @type {Record<Status, { name: string, advice?: string }>} */
const CONNECTIONS = {
  connecting: { name: "Connecting" },
  live: { name: "Connected" },
  "no-daemon": { name: "Reconnecting", advice: "Starting the daemon again, because " },
  "no-server": {
    name: "Offline",
    advice: "The dashboard has stopped, so this page may be out of date. Run `cub dashboard`.",
  },
  expired: {
    name: "Offline",
    advice: "This page is from an earlier launch. Open the address that `cub dashboard` printed.",
  },
};

export function App() {
  const route = useRoute();
  const { view, params } = route;
  const { status, cause } = useConnection();
  const overview = useResource("overview");
  const live = useResource("live");
  const [sheet, setSheet] = useState(/** @type {"create" | "keys" | null} */ (null));
  const onCreate = () => setSheet("create");
  const onClose = () => setSheet(null);
  const project = overview.data?.project ?? "";
  const epics = overview.data?.epics ?? [];
  const { name: connectionName, advice } = CONNECTIONS[status];

  useEffect(() => {
    document.title = [params.task ?? VIEW_NAMES[view], project, "cub"].filter(Boolean).join(" · ");
  }, [view, params.task, project]);

  useShortcuts({
    ...Object.fromEntries(VIEWS.map((to, index) => [index + 1, () => go(tabLink(route, to))])),
    "/": () => focusSearch(route),
    "?": () => setSheet("keys"),
    n: onCreate,
    t: toggleTheme,
  });

  const content = {
    board: () => whenLoaded(overview, (data) => h(Board, { params, overview: data, onCreate })),
    graph: () => h(GraphView, { params, epics }),
    spend: () => h(SpendView, { params, epics }),
    live: () => h(LiveView, { live }),
  }[view]();

  return div(
    "app",
    header(
      "top",
      h1("brand", img({ src: "/assets/icon.svg", alt: "" }), "cub", span("clip", project)),
      tabs(route, live.data?.agents.length ?? 0),
      span({ class: `connection ${status}`, role: "status" }, span("", connectionName)),
      iconButton("keys", "Keyboard shortcuts", () => setSheet("keys")),
      iconButton("theme", "Switch between light and dark", toggleTheme),
      button({ class: "button primary", onClick: onCreate }, icon("plus"), "New task"),
    ),
    advice && p({ class: "notice banner", role: "alert" }, span("", withCode(advice + cause))),
    warningList(overview.data?.warnings ?? []),
    main(view, content),
    params.task && h(TaskDrawer, { id: params.task, epics, onClose: closeTask }),
    sheet === "create" && h(CreateTask, { epics, epic: params.epic ?? "", onClose }),
    sheet === "keys" && h(ShortcutList, { onClose }),
  );
}

function closeTask() {
  go(linkWith({ task: "" }));
}

/**
 * The chosen epic stays chosen between the board and the graph.
 * @param {Route} route
 * @param {View} view
 */
function tabLink(route, view) {
  return linkTo(view, view === "board" || view === "graph" ? { epic: route.params.epic } : {});
}

/**
 * @param {Route} route
 * @param {number} agents
 */
function tabs(route, agents) {
  return nav(
    { "aria-label": "Views" },
    VIEWS.map((view) =>
      a(
        { href: tabLink(route, view), "aria-current": view === route.view ? "page" : undefined },
        icon(view),
        VIEW_NAMES[view],
        view === "live" && agents > 0 && span("count", agents),
      ),
    ),
  );
}

/** @param {Route} route */
function focusSearch(route) {
  if (route.view !== "board") go(tabLink(route, "board"));
  setTimeout(() => document.getElementById("search")?.focus());
}

/** @param {string[]} warnings */
function warningList(warnings) {
  if (warnings.length === 0) return null;
  return details(
    "notice banner",
    summary("", `${plural(warnings.length, "warning")} about the task file`),
    warnings.map((warning) => p("", withCode(warning))),
  );
}
