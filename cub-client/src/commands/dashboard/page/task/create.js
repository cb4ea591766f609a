/** @import { Values } from "./fields.js" */
import { useDraft } from "../lib/drafts.js";
import { button, div, form, h2, header } from "../lib/elements.js";
import { go, linkWith } from "../lib/route.js";
import { Modal } from "../parts/modal.js";
import { sends, useSubmit } from "../parts/submit.js";
import { iconButton } from "../parts/widgets.js";
import { h } from "../vendor/preact.js";
import { BLANK, changesBetween, taskFields } from "./fields.js";

const DRAFT = "new task";

/** @param {{ epic: string, onClose: () => void }} props */
export function CreateTask({ epic, onClose }) {
  /** @type {Values} */
  const blank = { ...BLANK, parent: { ids: epic ? [epic] : [], text: "" } };
  const [values, setValues] = useDraft(DRAFT, blank);
  const { submit, report } = useSubmit(DRAFT);

  async function create() {
    const created = await submit("tasks", changesBetween(BLANK, values));
    if (!created) return;
    setValues(null);
    onClose();
    go(linkWith({ task: created.id ?? "" }));
  }

  return h(
    Modal,
    { name: "New task", kind: "sheet", onClose },
    form(
      { class: "sheet-body", autocomplete: "off", onSubmit: sends(create) },
      header("row", h2("grow", "New task"), iconButton("dismiss", "Dismiss", onClose)),
      taskFields(values, (changes) => setValues({ ...values, ...changes })),
      report,
      div(
        "row end",
        values !== blank &&
          button({ class: "button", type: "button", onClick: () => setValues(null) }, "Start over"),
        button("button primary", "Create task"),
      ),
    ),
  );
}
