// A window onto a large drawing: drag or use the arrows to pan; scroll, pinch or type to zoom.

/** @import { ComponentChildren } from "../vendor/preact.js" */
/** @import { Point } from "./layout.js" */
import { div } from "../lib/elements.js";
import { iconButton } from "../parts/widgets.js";
import { useLayoutEffect, useRef } from "../vendor/hooks.js";

const SCALE = {
  least: 0.08,
  readable: 0.55,
  comfortable: 0.85,
  natural: 1.1,
  most: 2.5,
  step: 1.25,
};
const MARGIN = 28;
const PAN_STEP = 80;
/** A press that moves further than this is a drag, not a click. */
const SLACK = 4;

class Camera {
  x = 0;
  y = 0;
  scale = 1;
  /** @type {Map<number, Point>} */
  pointers = new Map();
  dragged = 0;

  /** @param {HTMLElement} frame its first child is the drawing */
  constructor(frame) {
    this.frame = frame;
    this.drawing = /** @type {HTMLElement} */ (frame.firstElementChild);
  }

  /** @type {(x: number, y: number) => void} */
  pan(x, y) {
    this.x += x;
    this.y += y;
    this.drawing.style.transform = `translate(${this.x}px, ${this.y}px) scale(${this.scale})`;
  }

  /**
   * @param {number} factor
   * @param {Point} [around] the place in the window that stays still
   */
  zoom(factor, around) {
    const box = this.frame.getBoundingClientRect();
    const x = around ? around.x - box.left : box.width / 2;
    const y = around ? around.y - box.top : box.height / 2;
    const scale = Math.min(SCALE.most, Math.max(SCALE.least, this.scale * factor));
    const shrink = 1 - scale / this.scale;
    this.scale = scale;
    this.pan((x - this.x) * shrink, (y - this.y) * shrink);
  }

  /** Shows the whole drawing, or its top left at scale `instead` if that takes less than `least`. */
  fit(least = SCALE.least, instead = least) {
    const { clientWidth, clientHeight } = this.frame;
    const { offsetWidth, offsetHeight } = this.drawing;
    const needed = Math.min(
      (clientWidth - 2 * MARGIN) / offsetWidth,
      (clientHeight - 2 * MARGIN) / offsetHeight,
    );
    this.scale = needed < least ? instead : Math.min(SCALE.natural, needed);
    this.x = Math.max(MARGIN, (clientWidth - offsetWidth * this.scale) / 2);
    this.y = Math.max(MARGIN, (clientHeight - offsetHeight * this.scale) / 2);
    this.pan(0, 0);
  }

  /** @param {HTMLElement | null} anchor as near the middle as the drawing's top and bottom allow */
  open(anchor) {
    this.fit(SCALE.readable, SCALE.comfortable);
    const lowest = this.frame.clientHeight - MARGIN - this.drawing.offsetHeight * this.scale;
    if (anchor && lowest < MARGIN) {
      const middle = (anchor.offsetTop + anchor.offsetHeight / 2) * this.scale;
      this.y = Math.min(MARGIN, Math.max(lowest, this.frame.clientHeight / 2 - middle));
      this.pan(0, 0);
    }
    this.reveal(anchor);
  }

  /** @param {Element | null} element brought to the middle, along each axis on which it is cut off */
  reveal(element) {
    if (!element) return;
    const box = this.frame.getBoundingClientRect();
    const { left, right, top, bottom } = element.getBoundingClientRect();
    this.pan(
      left < box.left || right > box.right ? (box.left + box.right - left - right) / 2 : 0,
      top < box.top || bottom > box.bottom ? (box.top + box.bottom - top - bottom) / 2 : 0,
    );
  }

  /** @param {PointerEvent} event */
  press(event) {
    if (event.button !== 0) return;
    if (event.isPrimary) this.pointers.clear();
    this.pointers.set(event.pointerId, { x: event.clientX, y: event.clientY });
    this.dragged = 0;
  }

  /** @param {PointerEvent} event */
  move(event) {
    const from = this.pointers.get(event.pointerId);
    if (!from || event.buttons === 0) return;
    const to = { x: event.clientX, y: event.clientY };
    const other = [...this.pointers.values()].find((point) => point !== from);
    this.pointers.set(event.pointerId, to);
    this.dragged += distance(from, to);
    // Capturing also sends the final click to the frame, so that a drag opens no task.
    if (this.dragged > SLACK) this.frame.setPointerCapture(event.pointerId);
    if (other) this.zoom(distance(to, other) / (distance(from, other) || 1), other);
    else this.pan(to.x - from.x, to.y - from.y);
  }

  /** @param {WheelEvent} event */
  wheel(event) {
    event.preventDefault();
    // A trackpad's pinch arrives as a wheel with Ctrl held, in much smaller steps.
    const speed = event.ctrlKey ? 0.01 : 0.0015;
    this.zoom(Math.exp(-event.deltaY * speed), { x: event.clientX, y: event.clientY });
  }

  /** @param {KeyboardEvent} event */
  key(event) {
    const action = {
      ArrowLeft: () => this.pan(PAN_STEP, 0),
      ArrowRight: () => this.pan(-PAN_STEP, 0),
      ArrowUp: () => this.pan(0, PAN_STEP),
      ArrowDown: () => this.pan(0, -PAN_STEP),
      "+": () => this.zoom(SCALE.step),
      "=": () => this.zoom(SCALE.step),
      "-": () => this.zoom(1 / SCALE.step),
      0: () => this.fit(),
    }[event.key];
    if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    action();
  }
}

/** @type {(one: Point, other: Point) => number} */
function distance(one, other) {
  return Math.hypot(one.x - other.x, one.y - other.y);
}

/**
 * It opens on the child with the class `anchor`, and then moves only when the user moves it.
 * @param {{ width: number, height: number, children?: ComponentChildren }} props
 */
export function Viewport({ width, height, children }) {
  const frame = useRef(/** @type {HTMLDivElement | null} */ (null));
  const camera = useRef(/** @type {Camera | null} */ (null));

  useLayoutEffect(() => {
    if (!frame.current) return;
    camera.current = new Camera(frame.current);
    camera.current.open(frame.current.querySelector(".anchor"));
  }, []);

  return div(
    { class: "viewport", onKeyDown: (event) => camera.current?.key(event) },
    div(
      {
        ref: frame,
        class: "frame",
        tabIndex: 0,
        role: "group",
        "aria-label": "Dependency graph. Arrow keys pan; plus and minus zoom.",
        onPointerDown: (event) => camera.current?.press(event),
        onPointerMove: (event) => camera.current?.move(event),
        onPointerUp: (event) => camera.current?.pointers.delete(event.pointerId),
        onWheel: (event) => camera.current?.wheel(event),
        onFocusIn: (event) =>
          camera.current?.reveal(event.currentTarget.querySelector(":focus-visible")),
      },
      div({ class: "drawing", style: { width: `${width}px`, height: `${height}px` } }, children),
    ),
    div(
      "zoom",
      iconButton("plus", "Zoom in", () => camera.current?.zoom(SCALE.step)),
      iconButton("minus", "Zoom out", () => camera.current?.zoom(1 / SCALE.step)),
      iconButton("fit", "Fit to window", () => camera.current?.fit()),
    ),
  );
}
