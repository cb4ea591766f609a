/** @import { InboxKind, Outcome } from "../lib/types.js" */
import { useDraft } from "../lib/drafts.js";
import { button, div, p, span, textarea } from "../lib/elements.js";
import { plural } from "../lib/format.js";
import { useSubmit } from "../parts/submit.js";
import { useState } from "../vendor/hooks.js";
import { dropRemarks, remarksOn, usePlaces } from "./remarks.js";

/** @typedef {"approve" | "reject" | "answer"} Decision */
/** @typedef {InboxKind | "closed"} Standing `closed` is work that has left the inbox */

/**
 * What can be decided, the likeliest last, and what the box is for.
 * @type {Record<Standing, { box: string, names: Partial<Record<Decision, string>> }>}
 */
const CHOICES = {
  review: { box: "Why you reject it", names: { reject: "Reject", approve: "Approve and land" } },
  landed: { box: "Why you reject it", names: { reject: "Reject and revert", approve: "Approve" } },
  closed: { box: "Why you reject it", names: { reject: "Reject and revert" } },
  approval: {
    box: "Why you reject it",
    names: { reject: "Reject and delete", approve: "Approve" },
  },
  answer: { box: "Your answer", names: { answer: "Send the answer" } },
  help: { box: "Your advice", names: { approve: "Try again", answer: "Send the advice" } },
};

/** @param {Standing | null} standing */
export function takesRemarks(standing) {
  return standing !== null && standing !== "approval" && "reject" in CHOICES[standing].names;
}

/** @param {{ id: string, standing: Standing | null, commit: string, onDone: (outcome: Outcome) => void }} props */
export function Decide({ id, standing, commit, onDone }) {
  const name = `decision ${id}`;
  const [text, setText] = useDraft(name, "");
  const [isWarned, setWarned] = useState(false);
  const { submit, report } = useSubmit(name);
  const places = usePlaces(id);

  /** @param {Decision} decision */
  async function decide(decision) {
    const comments = remarksOn(id);
    const dropsWords = decision === "approve" && (comments.length > 0 || text.trim() !== "");
    setWarned(dropsWords && !isWarned);
    if (dropsWords && !isWarned) return;
    const slowWork = decision === "answer" ? undefined : "Working. This may run the checks…";
    const path = `inbox/${encodeURIComponent(id)}/${decision}`;
    const reason = text.trim() || (comments.length > 0 ? "See the comments on the change." : "");
    const outcome = await submit(
      path,
      decision === "approve" ? { commit } : { text: reason, comments },
      slowWork,
    );
    if (!outcome) return;
    setText(null);
    dropRemarks(id);
    onDone(outcome);
  }

  const choices = standing && CHOICES[standing];
  const names = /** @type {[Decision, string][]} */ (Object.entries(choices?.names ?? {}));
  const buttons = names.map(([decision, title]) =>
    button(
      {
        key: decision,
        class: decision !== "reject" && title === names.at(-1)?.[1] ? "button primary" : "button",
        onClick: () => decide(decision),
      },
      title,
    ),
  );
  return div(
    "decide stack",
    report,
    isWarned &&
      p(
        { class: "notice", role: "alert" },
        "That sends none of what you wrote. Press again to go on.",
      ),
    choices &&
      div(
        "row",
        textarea({
          class: "grow",
          rows: "answer" in choices.names ? 3 : 1,
          "aria-label": choices.box,
          placeholder: choices.box,
          value: text,
          onInput: (event) => setText(event.currentTarget.value),
        }),
        places.length > 0 && span("muted", `and ${plural(places.length, "comment")}`),
        buttons,
      ),
  );
}
