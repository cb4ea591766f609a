// The comments on lines that the user has begun. Each text is a draft of its own, so that typing
// draws only its box again.

/** @import { LineComment } from "../lib/types.js" */
import { readDraft, useDraft, writeDraft } from "../lib/drafts.js";
import { div, textarea } from "../lib/elements.js";
import { iconButton } from "../parts/widgets.js";

/** @typedef {{ file: string, line: number }} Place */

/** @type {(id: string, place: Place) => string} */
const nameOf = (id, { file, line }) => `remark ${JSON.stringify([id, file, line])}`;

/** @type {(id: string) => Place[]} */
const placesOf = (id) => readDraft(`remarks ${id}`) ?? [];

/** @param {string} id */
export function usePlaces(id) {
  return useDraft(`remarks ${id}`, /** @type {Place[]} */ ([]))[0];
}

/**
 * @param {string} id
 * @param {Place} place
 * @param {string} opening what its text begins with
 */
export function beginRemark(id, place, opening = "") {
  const name = nameOf(id, place);
  if (opening) writeDraft(name, [readDraft(name), opening].filter(Boolean).join("\n"));
  const others = placesOf(id).filter((other) => nameOf(id, other) !== name);
  writeDraft(`remarks ${id}`, [...others, place]);
  setTimeout(() => {
    const box = document.querySelector(`[data-remark="${CSS.escape(name)}"]`);
    if (!(box instanceof HTMLElement)) return;
    box.focus();
    // To the browser, what lies under the buttons is in view already.
    box.scrollIntoView({ block: "nearest" });
  });
}

/**
 * @param {string} id
 * @param {Place[]} [places]
 */
export function dropRemarks(id, places = placesOf(id)) {
  const names = places.map((place) => nameOf(id, place));
  for (const name of names) writeDraft(name, null);
  const kept = placesOf(id).filter((place) => !names.includes(nameOf(id, place)));
  writeDraft(`remarks ${id}`, kept);
}

/**
 * Those that have a text.
 * @param {string} id
 * @returns {LineComment[]}
 */
export function remarksOn(id) {
  return placesOf(id)
    .map((place) => ({ ...place, text: (readDraft(nameOf(id, place)) ?? "").trim() }))
    .filter(({ text }) => text);
}

/** @param {Place} place */
export function placeName({ file, line }) {
  return line ? `${file}:${line}` : file;
}

/** @param {{ id: string, place: Place }} props */
export function Remark({ id, place }) {
  const name = nameOf(id, place);
  const [text, setText] = useDraft(name, "");
  return div(
    "remark",
    textarea({
      rows: 2,
      "data-remark": name,
      "aria-label": `Comment on ${placeName(place)}`,
      placeholder: "The agent gets this when you reject",
      value: text,
      onInput: (event) => setText(event.currentTarget.value),
    }),
    iconButton("bin", "Remove the comment", () => dropRemarks(id, [place])),
  );
}
