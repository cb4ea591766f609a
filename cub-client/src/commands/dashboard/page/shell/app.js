/** @import { Status } from "../lib/changes.js" */
/** @import { Route, View } from "../lib/route.js" */
import { Board } from "../board/board.js";
import { GraphView } from "../graph/graph.js";
import { HistoryDrawer } from "../history/history.js";
import { InboxView } from "../inbox/inbox.js";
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
import { RunDrawer } from "../live/run.js";
import { icon } from "../parts/icons.js";
import { whenLoaded, withCode } from "../parts/notices.js";
import { learnTitles } from "../parts/picker.js";
import { iconButton } from "../parts/widgets.js";
import { SpendView } from "../spend/spend.js";
import { CreateTask } from "../task/create.js";
import { TaskDrawer } from "../task/drawer.js";
import { useEffect, useState } from "../vendor/hooks.js";
import { h } from "../vendor/preact.js";
import { ShortcutList, useShortcuts } from "./shortcuts.js";
import { toggleTheme } from "./theme.js";

/** @type {Record<View, string>} */
const VIEW_NAMES = { board: "Board", graph: "Graph", spend: "Spend", live: "Live", inbox: "Inbox" };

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
  const live = useResource("live", { past: params.past });
  const inbox = useResource("inbox");
  const [sheet, setSheet] = useState(/** @type {"create" | "keys" | null} */ (null));
  const onCreate = () => setSheet("create");
  const onClose = () => setSheet(null);
  const project = overview.data?.project ?? "";
  const epics = overview.data?.epics ?? [];
  const agents = live.data?.agents ?? [];
  const waiting = inbox.data?.items.length ?? 0;
  const showHistory = () => go(linkWith({ history: "all" }));
  learnTitles(epics);
  const { name: connectionName, advice } = CONNECTIONS[status];

  useEffect(() => {
    const title = [params.task ?? VIEW_NAMES[view], project, "cub"].filter(Boolean).join(" · ");
    document.title = waiting > 0 ? `(${waiting}) ${title}` : title;
  }, [view, params.task, project, waiting]);

  useShortcuts({
    ...Object.fromEntries(VIEWS.map((to, index) => [index + 1, () => go(tabLink(route, to))])),
    "/": () => focusSearch(route),
    "?": () => setSheet("keys"),
    n: onCreate,
    t: toggleTheme,
    u: showHistory,
  });

  const content = {
    board: () => whenLoaded(overview, (data) => h(Board, { params, overview: data, onCreate })),
    graph: () => h(GraphView, { params, epics }),
    spend: () => h(SpendView, { params, epics, quotas: live.data?.quotas ?? [] }),
    live: () => h(LiveView, { live }),
    inbox: () => h(InboxView, { chosen: params.review ?? "", inbox }),
  }[view]();

  return div(
    "app",
    header(
      "top",
      h1("brand", img({ src: "/assets/icon.svg", alt: "" }), "cub", span("clip", project)),
      tabs(route, { live: agents.length, inbox: waiting }),
      span({ class: `connection ${status}`, role: "status" }, span("", connectionName)),
      iconButton("history", "History", showHistory),
      iconButton("keys", "Keyboard shortcuts", () => setSheet("keys")),
      iconButton("theme", "Switch between light and dark", toggleTheme),
      button(
        { class: "button primary", onClick: onCreate },
        icon("plus"),
        span("wordy", "New task"),
      ),
    ),
    advice && p({ class: "notice banner", role: "alert" }, span("", withCode(advice + cause))),
    warningList(overview.data?.warnings ?? []),
    main(view, content),
    params.history && h(HistoryDrawer, null),
    params.run &&
      h(RunDrawer, {
        id: params.run,
        task: params.of ?? "",
        isLive: agents.some(({ id }) => id === params.run),
      }),
    params.task && h(TaskDrawer, { id: params.task, epics, user: overview.data?.user ?? "" }),
    sheet === "create" && h(CreateTask, { epic: params.epic ?? "", onClose }),
    sheet === "keys" && h(ShortcutList, { onClose }),
  );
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
 * @param {Partial<Record<View, number>>} counts
 */
function tabs(route, counts) {
  return nav(
    { "aria-label": "Views" },
    VIEWS.map((view) =>
      a(
        { href: tabLink(route, view), "aria-current": view === route.view ? "page" : undefined },
        icon(view),
        VIEW_NAMES[view],
        Boolean(counts[view]) && span(`count of-${view}`, counts[view]),
      ),
    ),
  );
}

/** @param {Route} route */
function focusSearch(route) {
  if (route.view !== "board" && route.view !== "graph") go(tabLink(route, "board"));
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
