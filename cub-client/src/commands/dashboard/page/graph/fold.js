// Breaks a drawing that is much wider than high into rows, as a long line of text is broken.

/** @import { Drawing, Point } from "./layout.js" */

/** A drawing of no more columns than this fits as it is. */
const FEWEST_COLUMNS = 6;
/** Between two rows, where lines run back to the left. */
const GUTTER = 56;
/** On either side, where they turn. */
export const TURN = 22;

/**
 * @param {Drawing} drawing its tasks stand in columns
 * @param {{ pitch: number, gap: number, aspect: number }} grid from one column to the next, the
 *   space between them, and the shape to aim for
 * @returns {Drawing}
 */
export function fold(drawing, { pitch, gap, aspect }) {
  const columns = Math.round((drawing.width + gap) / pitch);
  const rowHeight = drawing.height + GUTTER;
  const extent = (/** @type {number} */ perRow) =>
    Math.max(perRow * pitch, aspect * Math.ceil(columns / perRow) * rowHeight);
  let perRow = columns;
  for (let fewer = columns - 1; fewer >= FEWEST_COLUMNS; fewer--) {
    if (extent(fewer) < extent(perRow)) perRow = fewer;
  }
  if (perRow === columns) return drawing;

  const rowOf = (/** @type {Point} */ { x }) => Math.floor((x + gap / 2) / (perRow * pitch));
  /** @type {(point: Point) => Point} */
  const move = (point) => ({
    x: point.x - rowOf(point) * perRow * pitch + TURN,
    y: point.y + rowOf(point) * rowHeight,
  });
  const lines = drawing.lines.map((line) => {
    const points = line.points.map((point, index) => {
      const isNextRow = index > 0 && rowOf(point) > rowOf(line.points[index - 1]);
      return isNextRow
        ? { ...move(point), via: rowOf(point) * rowHeight - GUTTER / 2 }
        : move(point);
    });
    return { ...line, points };
  });
  return {
    width: perRow * pitch - gap + 2 * TURN,
    height: Math.ceil(columns / perRow) * rowHeight - GUTTER,
    corners: new Map([...drawing.corners].map(([id, corner]) => [id, move(corner)])),
    lines,
  };
}
