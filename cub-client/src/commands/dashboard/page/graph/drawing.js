/** @import { Epic, Graph } from "../lib/types.js" */
/** @import { Edge } from "./layout.js" */
import { a, classes, div, path, span, svg } from "../lib/elements.js";
import { count } from "../lib/format.js";
import { epicHue, opens, priorityTag, stateIcon, stateOf } from "../parts/tasks.js";
import { useMemo, useState } from "../vendor/hooks.js";
import { h } from "../vendor/preact.js";
import { arrow, NODE, place } from "./layout.js";
import { Viewport } from "./viewport.js";

/** @param {{ graph: Graph, epics: Epic[] }} props */
export function Drawing({ graph, epics }) {
  const [pointed, setPointed] = useState("");
  const steps = new Set(graph.longest_chain.ids);

  // Groups of one size are packed in this order.
  const ids = graph.nodes
    .toSorted((one, other) => one.priority - other.priority)
    .map((task) => task.id);
  const anchor = ids.find((id) => id === graph.focus) ?? graph.longest_chain.ids[0] ?? ids[0];
  const critical = useMemo(() => chainEdges(graph), [graph]);
  /** @param {Edge} edge */
  const isCritical = ({ from, to }) => critical.has(`${from}\n${to}`);

  // A change of state or title moves nothing, so the slow part runs only when the shape changes.
  const shape = JSON.stringify([ids, graph.edges, graph.longest_chain]);
  const { width, height, corners, lines } = useMemo(
    () => place([anchor, ...ids], graph.edges, isCritical),
    [shape],
  );

  const paths = lines
    .toSorted((one, other) => Number(isCritical(one)) - Number(isCritical(other)))
    .map((line) =>
      path({
        class: classes(
          "edge",
          isCritical(line) && "critical",
          (line.from === pointed || line.to === pointed) && "pointed",
        ),
        d: arrow(line.points),
      }),
    );

  const nodes = graph.nodes.map((task) => {
    const { x, y } = corners.get(task.id) ?? { x: 0, y: 0 };
    return a(
      {
        ...opens(task.id),
        key: task.id,
        class: classes(
          "node",
          epicHue(epics, task.state ? task.epic : task.id),
          task.id === anchor && "anchor",
          steps.has(task.id) && "critical",
          task.root_blocker && "root",
          task.id === graph.focus && "focused",
        ),
        "data-state": stateOf(task),
        title: task.title,
        draggable: false,
        style: {
          left: `${x}px`,
          top: `${y}px`,
          width: `${NODE.width}px`,
          height: `${NODE.height}px`,
        },
        onPointerEnter: () => setPointed(task.id),
        onPointerLeave: () => setPointed(""),
        onFocus: () => setPointed(task.id),
      },
      div("row", stateIcon(task), span("id clip grow", task.id), priorityTag(task)),
      span("node-title", task.title),
      task.root_blocker && span("root-flag", `unblocks ${count(task.unblocks)}`),
    );
  });

  return h(Viewport, { width, height }, svg({ width, height, "aria-hidden": true }, paths), nodes);
}

/**
 * The lines from each step of the longest chain to the next, which may lead through epics.
 * @param {Graph} graph
 */
function chainEdges({ nodes, edges, longest_chain: { steps } }) {
  const drawn = new Map(nodes.map((task) => [task.id, task]));
  const keys = steps.flatMap((start, step) => {
    /** @type {Map<string, string[]>} the lines that lead to each */
    const ways = new Map(drawn.has(start) ? [[start, []]] : []);
    for (const [at, way] of ways) {
      if (at !== start && drawn.get(at)?.state) continue;
      for (const { from, to } of edges) {
        if (from === at && !ways.has(to)) ways.set(to, [...way, `${from}\n${to}`]);
      }
    }
    return ways.get(steps[step + 1]) ?? [];
  });
  return new Set(keys);
}
