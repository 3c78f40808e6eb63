// Choosing a file of documents, and downloading it scored. Training and classifying share these.

import { download } from "./api.js";
import { el } from "./dom.js";
import { field, select } from "./widgets.js";

export const FILE_FORMATS =
  "CSV, TSV, Excel, JSON, JSON Lines, Parquet, text with a document a line, or a zip of text files.";

// Each option's label, and its values where there are few.
const READ_OPTIONS = {
  text_column: ["Text column"],
  id_column: ["Id column"],
  encoding: ["Encoding"],
  delimiter: ["Delimiter"],
  header_row: ["Header row"],
  sheet: ["Sheet"],
  quoted: ["Quoted", ["true", "false"]],
  file_format: ["File format", ["text", "document", "csv", "tsv", "json", "jsonl", "xlsx", "parquet"]],
};

function readOptionField([name, [label, values]]) {
  if (!values) return field(label, el("input", { name, placeholder: "Automatic" }));
  return field(label, select({ name }, [["", "Automatic"], ...values.map((value) => [value, value])]));
}

export const readOptionFields = () =>
  el(
    "details",
    el("summary", "Columns and encoding"),
    el("div.fields", Object.entries(READ_OPTIONS).map(readOptionField)),
  );

export const readOptions = (data) =>
  Object.fromEntries(Object.keys(READ_OPTIONS).map((name) => [name, data.get(name)]));

/** A refusal of a file usually names one of the read options, so show them with it. */
export function revealingReadOptions(fields, promise) {
  return promise.catch((error) => {
    fields.open = true;
    throw error;
  });
}

export function downloadScored(file, query) {
  const stem = file.name.replace(/\.[^.]*(\.gz)?$/, "");
  return download("infer/file", `${stem}-scored.${query.format}`, { method: "POST", file, query });
}
