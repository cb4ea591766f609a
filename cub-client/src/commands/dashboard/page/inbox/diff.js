// A task's change. Only the blocks of lines near the window are in the document, so a diff of any
// length costs about the same.

/** @import { FileDiff } from "../lib/types.js" */
/** @import { Row } from "./patch.js" */
/** @import { Place } from "./remarks.js" */
import { button, div, header, li, p, span } from "../lib/elements.js";
import { count } from "../lib/format.js";
import { icon } from "../parts/icons.js";
import { shortened } from "../parts/lists.js";
import { useEffect, useMemo, useRef, useState } from "../vendor/hooks.js";
import { h } from "../vendor/preact.js";
import { rowsOf } from "./patch.js";
import { beginRemark, Remark, usePlaces } from "./remarks.js";

const FILES_SHOWN = 100;
const BLOCK_ROWS = 100;
/** As in the style sheet. A line that wraps is taller, which counts once it has been drawn. */
const ROW_PIXELS = 20;
const NEAR = "1200px";
const SIGNS = { added: "+", removed: "-", same: " ", hunk: "", note: "" };

/** @param {{ id: string, files: FileDiff[], takesRemarks: boolean }} props */
export function Diff({ id, files, takesRemarks }) {
  const places = usePlaces(id);
  return shortened({
    items: files,
    kind: "rows diff",
    shown: FILES_SHOWN,
    row: (file, index) => {
      const own = places.filter((place) => place.file === file.path);
      return h(File, { key: `${index} ${file.path}`, id, file, places: takesRemarks ? own : null });
    },
  });
}

/** @param {{ id: string, file: FileDiff, places: Place[] | null }} props */
function File({ id, file, places }) {
  const { path, old_path: oldPath } = file;
  const [isOpen, setOpen] = useState(true);
  const blocks = useMemo(() => {
    const rows = rowsOf(file.patch);
    return Array.from({ length: Math.ceil(rows.length / BLOCK_ROWS) }, (_, index) =>
      rows.slice(index * BLOCK_ROWS, (index + 1) * BLOCK_ROWS),
    );
  }, [file.patch]);
  const whole = places?.find((place) => place.line === 0);
  return li(
    { class: "file", "data-file": path },
    header(
      "row",
      button(
        { class: "fold row grow", "aria-expanded": isOpen, onClick: () => setOpen(!isOpen) },
        icon("fold"),
        span({ class: "clip", title: path }, oldPath ? `${oldPath} → ${path}` : path),
      ),
      span("added", `+${count(file.added)}`),
      span("removed", `-${count(file.removed)}`),
      places &&
        button(
          {
            class: "link",
            "aria-label": `Comment on the file ${path}`,
            onClick: () => beginRemark(id, { file: path, line: 0 }),
          },
          "Comment",
        ),
    ),
    whole && h(Remark, { id, place: whole }),
    isOpen &&
      div(
        { onKeyDown: moveBetweenLines },
        blocks.map((rows, index) => h(Block, { key: index, id, path, rows, places })),
      ),
    isOpen && file.is_cut && p("notice", "The rest of this file's change is too long to show."),
  );
}

/** @param {{ id: string, path: string, rows: Row[], places: Place[] | null }} props */
function Block({ id, path, rows, places }) {
  const self = useRef(/** @type {HTMLDivElement | null} */ (null));
  /** Its height while it is far away, and null while it is drawn. */
  const [height, setHeight] = useState(/** @type {number | null} */ (rows.length * ROW_PIXELS));
  useEffect(() => {
    const block = /** @type {HTMLDivElement} */ (self.current);
    const observer = new IntersectionObserver(
      (entries) => {
        const isWanted = entries.at(-1)?.isIntersecting || block.contains(document.activeElement);
        setHeight(isWanted ? null : block.offsetHeight);
      },
      { root: block.closest("main"), rootMargin: NEAR },
    );
    observer.observe(block);
    return () => observer.disconnect();
  }, []);

  const placeAt = (/** @type {Row} */ row) => places?.find((place) => place.line === row.now);
  if (height !== null && !rows.some(placeAt)) {
    return div({ ref: self, class: "block", style: { height: `${height}px` } });
  }
  const first = rows.find((row) => row.target !== undefined);
  return div(
    { ref: self, class: "block" },
    rows.map((row) => {
      const { kind, text, old, now, target } = row;
      const numbers = [span("", old), span("", now)];
      const place = placeAt(row);
      const gutter =
        places && target !== undefined
          ? button(
              {
                class: "gutter",
                // Tab reaches one line of each block, and the arrows the others.
                tabIndex: row === first ? 0 : -1,
                "aria-label": now ? `Comment on line ${now}` : `Comment on removed line ${old}`,
                onClick: () =>
                  beginRemark(
                    id,
                    { file: path, line: target },
                    now ? "" : `On the removed line \`${text.trim()}\`: `,
                  ),
              },
              numbers,
            )
          : span("gutter", numbers);
      return [
        div(`line ${kind}`, gutter, span("sign", SIGNS[kind]), span("text", text)),
        place && h(Remark, { id, place }),
      ];
    }),
  );
}

/** @param {KeyboardEvent & { currentTarget: HTMLElement }} event */
function moveBetweenLines(event) {
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  const gutters = [...event.currentTarget.querySelectorAll("button.gutter")];
  const at = gutters.findIndex((gutter) => gutter === event.target);
  const next = step && at >= 0 && gutters[at + step];
  if (!(next instanceof HTMLElement)) return;
  event.preventDefault();
  next.focus();
}
