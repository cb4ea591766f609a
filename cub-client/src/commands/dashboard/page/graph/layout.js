// Places the graph. Dagre lays out each connected group, and the groups are then packed in rows;
// left to itself, dagre would stack unrelated tasks in one very tall column.

/** @import { Graph } from "../lib/types.js" */
import { Graph as Dagre, graphlib, layout } from "../vendor/dagre.js";
import { fold, TURN } from "./fold.js";

export const NODE = { width: 184, height: 76 };
const GAP = { rank: 56, node: 18, group: 32 };
/** The shape of a typical window, which the packing aims for. */
const ASPECT = 1.7;
/** Small groups stay within reach, however wide the largest is. */
const WIDEST_ROW = 1200;

/** @typedef {{ x: number, y: number, via?: number }} Point a line reaches it at the height `via`, from the row above */
/** @typedef {Graph["edges"][number]} Edge */
/**
 * @typedef {object} Drawing
 * @property {number} width
 * @property {number} height
 * @property {Map<string, Point>} corners the top left corner of each task
 * @property {(Edge & { points: Point[] })[]} lines
 */

/**
 * @param {string[]} ids the group of the first one comes first
 * @param {Edge[]} edges
 * @param {(edge: Edge) => boolean} isCritical such edges are kept straight
 * @returns {Drawing}
 */
export function place(ids, edges, isCritical) {
  const whole = new Dagre();
  for (const id of ids) whole.setNode(name(id), id);
  for (const { from, to } of edges) whole.setEdge(name(from), name(to));
  const groups = graphlib.alg
    .components(whole)
    .map((names) => new Set(names.map((each) => whole.node(each))))
    .sort((x, y) => Number(y.has(ids[0])) - Number(x.has(ids[0])) || y.size - x.size);
  return pack(groups.map((group) => placeGroup(group, edges, isCritical)));
}

/**
 * Dagre keeps nodes in plain objects, where an id such as `constructor` would be trouble.
 * @param {string} id
 */
function name(id) {
  return `task ${id}`;
}

/**
 * @param {Set<string>} ids
 * @param {Edge[]} allEdges
 * @param {(edge: Edge) => boolean} isCritical
 * @returns {Drawing}
 */
function placeGroup(ids, allEdges, isCritical) {
  const edges = allEdges.filter(({ from, to }) => ids.has(from) && from !== to);
  const graph = new Dagre();
  graph.setGraph({ rankdir: "LR", ranksep: GAP.rank, nodesep: GAP.node, edgesep: GAP.node });
  for (const id of ids) graph.setNode(name(id), { ...NODE });
  for (const edge of edges) {
    graph.setEdge(name(edge.from), name(edge.to), { weight: isCritical(edge) ? 8 : 1 });
  }
  layout(graph);

  /** @type {(id: string, side: number) => Point} side is -1 for the left edge, 1 for the right */
  const port = (id, side) => {
    const { x, y } = graph.node(name(id));
    return { x: x + (side * NODE.width) / 2, y };
  };
  const corners = new Map([...ids].map((id) => [id, shift(port(id, -1), 0, -NODE.height / 2)]));
  const lines = edges.map((edge) => {
    /** @type {Point[]} */
    const bends = graph.edge(name(edge.from), name(edge.to)).points.slice(1, -1);
    // Every second bend is in a column of tasks, which the line crosses level.
    const crossings = bends
      .filter((_, index) => index % 2 === 1)
      .flatMap((bend) => [shift(bend, -NODE.width / 2, 0), shift(bend, NODE.width / 2, 0)]);
    const [start, end] = [port(edge.from, 1), port(edge.to, -1)];
    return { ...edge, points: end.x > start.x ? [start, ...crossings, end] : [start, end] };
  });
  const { width, height } = graph.graph();
  const grid = { pitch: NODE.width + GAP.rank, gap: GAP.rank, aspect: ASPECT };
  return fold({ width, height, corners, lines }, grid);
}

/**
 * @param {Drawing[]} groups
 * @returns {Drawing}
 */
function pack(groups) {
  const area = groups.reduce((sum, g) => sum + (g.width + GAP.group) * (g.height + GAP.group), 0);
  const widest = Math.max(...groups.map((group) => group.width));
  const rowWidth = Math.min(WIDEST_ROW, Math.max(Math.sqrt(area * ASPECT), widest));
  /** @type {Drawing} */
  const all = { width: 0, height: 0, corners: new Map(), lines: [] };
  let [x, y] = [0, 0];
  for (const group of groups) {
    if (x > 0 && x + group.width > rowWidth) [x, y] = [0, all.height + GAP.group];
    for (const [id, corner] of group.corners) all.corners.set(id, shift(corner, x, y));
    for (const line of group.lines) {
      all.lines.push({ ...line, points: line.points.map((point) => shift(point, x, y)) });
    }
    all.width = Math.max(all.width, x + group.width);
    all.height = Math.max(all.height, y + group.height);
    x += group.width + GAP.rank;
  }
  return all;
}

/** @type {(point: Point, x: number, y: number) => Point} */
function shift(point, x, y) {
  return { x: point.x + x, y: point.y + y, via: point.via && point.via + y };
}

/**
 * An SVG path that leaves and meets each point level, and ends in an arrowhead.
 * @param {Point[]} points
 */
export function arrow([start, ...rest]) {
  let path = `M${start.x} ${start.y}`;
  let from = start;
  for (const to of rest) {
    const pull = Math.max(Math.abs(to.x - from.x), GAP.rank) * 0.6;
    path += to.via
      ? `Q${from.x + TURN} ${from.y} ${from.x + TURN} ${from.y + TURN}V${to.via - TURN}q0 ${TURN} -${TURN} ${TURN}` +
        `H${to.x}q-${TURN} 0 -${TURN} ${TURN}V${to.y - TURN}q0 ${TURN} ${TURN} ${TURN}`
      : `C${from.x + pull} ${from.y} ${to.x - pull} ${to.y} ${to.x} ${to.y}`;
    from = to;
  }
  return `${path}m-5 -4l5 4l-5 4`;
}
