// Choosing a file of documents, what was read of it, and downloading it scored.

import { download } from "./api.js";
import { el, fill } from "./dom.js";
import { counted, whole } from "./format.js";
import { FILE_FORMATS } from "./service.js"; // written by the service
import { feedbackArea, field, select } from "./widgets.js";
import { LABELS } from "./wording.js";

const FORMATS_HINT = `One of these, or several in a zip: ${Object.values(FILE_FORMATS).join(", ")}.`;

// Each option's values, where there are few.
const READ_OPTIONS = {
  text_column: null,
  id_column: null,
  no_category: null,
  category_separator: null,
  encoding: null,
  delimiter: null,
  header_row: null,
  sheet: null,
  quoted: ["true", "false"],
  file_format: Object.keys(FILE_FORMATS),
};

// An empty field leaves an option to the service, so the empty answer is typed as the service writes it.
const EMPTY = "''";
const sent = (value) => (value === EMPTY ? [""] : value);

const menu = (attributes, blank, values) =>
  select(attributes, [["", blank], ...values.map((value) => (value ? [value, value] : [EMPTY, "None"]))]);

/** The file and the options for reading it. `send(action)` gives both to `action(file, query)`. */
export function createFileFields(label) {
  const question = feedbackArea();
  const input = el("input", { type: "file", required: true, onchange: showEarlierChoices });
  const controls = Object.entries(READ_OPTIONS).map(([name, values]) =>
    values ? menu({ name }, "Automatic", values) : el("input", { name, placeholder: "Automatic" }),
  );
  const details = el(
    "details",
    el("summary", "Columns and encoding"),
    el(
      "div.fields",
      controls.map((control) => field(LABELS[control.name], control)),
    ),
  );

  /** What was chosen for the last file applies to the next, so it must not be out of sight. */
  function showEarlierChoices() {
    fill(question);
    details.open ||= controls.some(({ value }) => value);
  }

  /** A refusal of a file lists an option's values, or at least names the option. */
  function offer({ problem, message }) {
    const control = controls.find(({ name }) => problem?.choices?.[name]);
    details.open ||= !control && controls.some(({ name }) => message.includes(`${name}\``));
    if (!control) return;
    const onchange = () => (control.value = choices.value);
    const choices = menu({ onchange }, "Choose…", problem.choices[control.name]);
    fill(question, field(`Choose the ${LABELS[control.name].toLowerCase()}`, choices));
    // A preview's refusal may come while the user is typing elsewhere.
    if (!document.activeElement.matches("input:not([type=file])")) choices.focus();
  }

  return {
    element: el("fieldset.stack", field(label, input, FORMATS_HINT), question, details),
    isChosen: () => input.files.length > 0,
    send: (action) =>
      action(
        input.files[0],
        Object.fromEntries(controls.map(({ name, value }) => [name, sent(value)])),
      ).catch((error) => {
        offer(error);
        throw error;
      }),
  };
}

export function readReport(report) {
  const { n_documents, file_format, other_formats, sheet, text_columns, id_column, passed_over } = report;
  const quoted = (names) => names.map((name) => `“${name}”`).join(", ");
  const read = [
    `Read ${counted(n_documents, "document")} as ${[file_format, ...other_formats].join(", ")}`,
    report.encoding?.startsWith("utf-") === false && `encoding ${report.encoding}`,
    sheet && `sheet ${quoted([sheet])}`,
    text_columns.length > 0 && `text from ${quoted(text_columns)}`,
    id_column ? `ids from ${quoted([id_column])}` : text_columns.length > 0 && "no id column",
  ];
  const passed = passed_over.map(({ kind, count, first }) => {
    const more = count > first.length ? ` and ${whole(count - first.length)} more` : "";
    return el("p", `Passed over ${kind.replaceAll("_", " ")}: ${first.join(", ")}${more}.`);
  });
  return el(
    `div.notice.${passed.length ? "warn" : "good"}`,
    { role: "status" },
    el("p", `${read.filter(Boolean).join(", ")}.`),
    passed,
  );
}

/** A CSV file is for a spreadsheet, to stand row by row beside its input. Says in `feedback` what was read. */
export async function downloadScored(file, query, feedback) {
  const stem = file.name.replace(/\.[^.]*(\.gz)?$/, "");
  const forSheet = query.format === "csv" && { bom: true, keep_blank_rows: true };
  const options = { method: "POST", file, query: { ...query, ...forSheet } };
  const headers = await download("infer/file", `${stem}-scored.${query.format}`, options);
  fill(feedback, readReport(JSON.parse(headers.get("X-Read-Report"))));
}
