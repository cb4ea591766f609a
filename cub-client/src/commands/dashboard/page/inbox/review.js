// All that a decision on one task needs.

/** @import { Feedback, InboxItem, Outcome, Review, Verdict } from "../lib/types.js" */
import { useResource } from "../lib/api.js";
import { a, code, div, dl, h2, p, section, span, strong } from "../lib/elements.js";
import { count, NEED_NAMES, plural } from "../lib/format.js";
import { cost } from "../lib/money.js";
import { icon } from "../parts/icons.js";
import { listPart, part } from "../parts/lists.js";
import { criteriaPart, prose } from "../parts/markdown.js";
import { output, whenLoaded, withCode } from "../parts/notices.js";
import { newWarnings } from "../parts/submit.js";
import { opens, priorityTag, taskRow } from "../parts/tasks.js";
import { ago, figure } from "../parts/widgets.js";
import { useMemo } from "../vendor/hooks.js";
import { h } from "../vendor/preact.js";
import { Decide, takesRemarks } from "./decide.js";
import { Diff } from "./diff.js";
import { placeName } from "./remarks.js";

/** @type {Record<string, string>} */
const VERIFICATIONS = { pass: "Passed", fail: "Failed", skip: "None to run", pending: "Not run" };
/** @type {Record<string, string>} */
const VERDICTS = { approved: "Approved", refused: "Refused", none: "No verdict" };

/** @param {{ id: string, item?: InboxItem, onDone: (outcome: Outcome) => void }} props */
export function ReviewPane({ id, item, onDone }) {
  // A diff is slow to make, so it is asked for again only when the task's wait changes.
  const resource = useResource("inbox/", { wait: item && `${item.kind} ${item.since}` }, id);
  const { data } = resource;
  const hasWork = data?.task.is_closed && data.files.length > 0;
  const standing = data?.item?.kind ?? (hasWork ? "closed" : null);
  const diff = useMemo(
    () => data && h(Diff, { id, files: data.files, takesRemarks: takesRemarks(standing) }),
    [data],
  );
  return section(
    { class: "review", "aria-label": "Review" },
    whenLoaded(resource, (review) => [
      head(review),
      ...facts(review),
      part(changeTitle(review), review.files, diff),
    ]),
    h(Decide, { id, standing, commit: data?.commit ?? "", onDone }),
  );
}

/** @param {Review} review */
function head({ task, item }) {
  return [
    div("row", a({ ...opens(task.id), class: "id link" }, task.id), priorityTag(task)),
    h2("", task.title),
    item
      ? div(
          "notice need",
          p("row", strong("grow", NEED_NAMES[item.kind]), ago(item.since)),
          item.reason && p("reason sentence", withCode(item.reason)),
        )
      : p("muted", "This task is not in the inbox."),
  ];
}

/** @param {Review} review */
function facts(review) {
  const { task, branch, attempts, verification } = review;
  const words = review.summary.length > 0 ? review.summary : review.last_words;
  return [
    newWarnings(review.warnings).map((warning) => p("notice", withCode(warning))),
    dl(
      "figures",
      attempts > 0 && figure("Attempts", count(attempts)),
      attempts > 0 && figure("Cost", cost(task)),
      attempts > 0 && verification && figure("Checks", VERIFICATIONS[verification] ?? verification),
      task.unblocks > 0 && figure("Unblocks", count(task.unblocks)),
      branch && figure("Branch", branch),
    ),
    part("Description", review.description, prose(review.description)),
    criteriaPart(review.criteria),
    part("The agent says", words, prose(words)),
    listPart("Checks", review.checks, (check) => p("", withCode(check))),
    review.output && output("The last lines of output", review.output),
    listPart("Verdicts", review.verdicts.toReversed(), verdictRow, { shown: 1 }),
    listPart("Earlier feedback", review.feedback.toReversed(), feedbackRow, { shown: 3 }),
    listPart("Built on it", review.built_on_it, (other) => taskRow(other), { shown: 5 }),
  ];
}

/** @param {Review} review */
function changeTitle({ files }) {
  return `Changes in ${plural(new Set(files.map((file) => file.path)).size, "file")}`;
}

/** @param {Verdict} verdict */
function verdictRow(verdict) {
  return div(
    "verdict stack",
    p(
      "row",
      strong("", VERDICTS[verdict.outcome] ?? verdict.outcome),
      span("muted clip grow", `by ${verdict.reviewer}, on attempt ${verdict.attempt}`),
      span("value", cost(verdict)),
    ),
    verdict.summary && p("", verdict.summary),
    verdict.criteria.map(({ criterion, met, evidence }) =>
      div(
        "finding",
        span(
          { class: "state", role: "img", "aria-label": met ? "Met" : "Not met" },
          icon(met ? "closed" : "blocked"),
        ),
        div("", p("", criterion), p("muted", evidence)),
      ),
    ),
  );
}

/** @param {Feedback} feedback */
function feedbackRow({ at, by, question, text, comments }) {
  return div(
    "comment",
    p("row", strong("", `${by || "Someone"} ${question ? "answered" : "rejected it"}`), ago(at)),
    question && p("muted", question),
    p("reason", text),
    comments.map((comment) => p("reason", code("", placeName(comment)), " ", comment.text)),
  );
}
