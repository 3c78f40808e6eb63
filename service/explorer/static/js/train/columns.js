// The chosen file's first rows, what its columns are for, and whether the documents are kept.

import { inTurn, request } from "../api.js";
import { el, fill } from "../dom.js";
import { checkbox, notice } from "../widgets.js";
import { LABELS } from "../wording.js";
import { createCategoryColumn } from "./category.js";

const firstRows = ({ columns, rows }) =>
  el(
    "div.preview",
    { tabindex: 0, role: "group", "aria-label": "First rows" },
    el(
      "table",
      el(
        "thead",
        el(
          "tr",
          (columns.length ? columns : ["Text"]).map((name) => el("th", { scope: "col" }, name)),
        ),
      ),
      el(
        "tbody",
        rows.map((row) =>
          el(
            "tr",
            row.map((cell) => el("td", { dir: "auto", title: cell }, cell)),
          ),
        ),
      ),
    ),
  );

function ticks(legend, hint, names, isTicked) {
  const boxes = names.map((value) => el("input", { type: "checkbox", value, checked: isTicked(value) }));
  const labelled = boxes.map((box) => checkbox(box.value, box));
  return {
    element: el("fieldset.ticks", el("legend", legend), el("div.row", labelled), el("p.hint", hint)),
    boxes,
    values: () => boxes.filter((box) => box.checked && !box.disabled).map((box) => box.value),
  };
}

/** What the user chose `earlier` stands, as far as the columns are still there. */
function createChoices({ columns, text_columns, id_column }, earlier, keeps) {
  const isText = (name) => text_columns.includes(name);
  const picked = (earlier?.pickedTexts() ?? []).filter((name) => columns.includes(name));
  const texts = ticks(LABELS.text_columns, "Several columns are joined.", columns, (name) =>
    picked.length ? picked.includes(name) : isText(name),
  );
  const isField = (name) => earlier?.keeps(name) ?? name !== id_column;
  const kept = ticks(LABELS.keep_columns, "Trends can be charted by these.", columns, isField);
  const isKept = () => keeps.some(({ checked }) => checked);

  function adapt() {
    kept.element.hidden = !isKept();
    kept.boxes.forEach((box, at) => (box.parentNode.hidden = box.disabled = texts.boxes[at].checked));
  }
  for (const control of [texts.element, ...keeps]) control.onchange = adapt;
  adapt();

  // The reader's own choice is left to it, as a JSON file may mix text, tokens and counts.
  const pickedTexts = () => (String(texts.values()) === String(columns.filter(isText)) ? [] : texts.values());

  return {
    pickedTexts,
    keeps: (name) => kept.boxes[columns.indexOf(name)]?.checked,
    element: texts.element,
    kept: kept.element,
    query() {
      if (!texts.values().length)
        throw new Error(`Under “${LABELS.text_columns}”, tick the column with the text.`);
      return {
        ...(pickedTexts().length > 0 && { text_column: null, text_columns: pickedTexts() }),
        keep_columns: isKept() ? kept.values() : [],
      };
    },
  };
}

const explainedBox = (label, box, hint) => el("div", checkbox(label, box), el("p.hint", hint));

/** Follows `files`. `query()` is for the upload, and `request()` for the job. */
export function createColumns({ files, signal, categoryHint }) {
  const [element, kept, queue] = [el("div.stack"), el("div.stack"), inTurn()];
  const category = createCategoryColumn(categoryHint);
  const [keep, keepFile] = [el("input", { type: "checkbox" }), el("input", { type: "checkbox" })];
  const keepFileField = explainedBox(
    "Keep the file",
    keepFile,
    "To train on it again without uploading. Otherwise it is erased when the training ends.",
  );
  let [choices, earlier, previewing, wantsKeeping] = [null, null, null, false];
  keep.addEventListener("input", () => (wantsKeeping = keep.checked));

  function show(...content) {
    fill(element, content);
    fill(kept, choices?.kept);
    element.inert = kept.inert = false;
  }

  async function preview(isLatest) {
    if (!files.isChosen()) return show();
    try {
      const start = await files.send((file, query) =>
        request("corpora/preview", { method: "POST", file, query, signal }),
      );
      if (!isLatest()) return;
      choices = start.columns.length ? createChoices(start, earlier, [keep, keepFile]) : null;
      category.showFile(start);
      const isUnclear = choices && !start.text_columns.length && !choices.pickedTexts().length;
      const question = isUnclear && notice("It is not clear which column holds the text. Tick it.", "warn");
      show(firstRows(start), question, choices && [choices.element, category.element]);
    } catch (error) {
      if (isLatest()) show(notice(error.message, "warn"));
    }
  }

  files.element.addEventListener("change", () => {
    [earlier, choices] = [choices ?? earlier, null];
    // What is shown keeps its place meanwhile: a click on a button below may be what ended the typing.
    element.inert = kept.inert = true;
    if (!element.firstChild) fill(element, el("p.hint", { role: "status" }, "Reading the first rows…"));
    previewing = queue(preview);
  });

  return {
    element,
    category,
    keepFile,
    keeping: el(
      "div.stack",
      explainedBox(
        LABELS.keep_documents,
        keep,
        "For quotes, trends and splitting a topic. They are stored until you erase them.",
      ),
      keepFileField,
      kept,
    ),
    showFor(isUpload) {
      element.hidden = kept.hidden = keepFileField.hidden = !isUpload;
    },
    /** As the live version did. A new model has none, so what the user last ticked stands. */
    setKeeping(isKept) {
      keep.checked = isKept ?? wantsKeeping;
      keep.dispatchEvent(new Event("change"));
    },
    async query() {
      await previewing;
      // The preview may have failed for a passing reason, and only it offers the category column.
      if (!choices) await queue(preview);
      return choices && { ...choices.query(), category_column: category.value() };
    },
    request: () => ({ keep_documents: keep.checked }),
  };
}
