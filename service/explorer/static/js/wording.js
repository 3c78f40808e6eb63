// The page's names for the API's options, and the service's messages put in those terms.

export const LABELS = {
  model: "Model name",
  n_topics: "Number of topics",
  mode: "Mode",
  promote: "Make it live",
  fit_for: "Aim",
  guide: "Guide",
  algorithm: "Algorithm",
  max_iter: "Most iterations",
  seed: "Seed",
  "text.language": "Language",
  "text.stop_list": "Stop list",
  "text.min_df": "Rarest words",
  "text.max_df": "Commonest words",
  "text.max_features": "Most words",
  "text.stop_words": "Words to ignore",
  "text.keep_words": "Words to keep",
  "text.stem": "Join forms of a word",
  "text.phrases": "Learn phrases",
  "text.keep_numbers": "Keep numbers",
  text_column: "Text column",
  text_columns: "Text",
  category_column: "Category column",
  no_category: "Marks for no category",
  category_separator: "Separator of categories",
  keep_columns: "Columns to keep",
  keep_documents: "Keep the documents",
  interval: "Period",
  date_order: "Order of dates",
  id_column: "Id column",
  encoding: "Encoding",
  delimiter: "Delimiter",
  header_row: "Header row",
  sheet: "Sheet",
  quoted: "Quoted",
  file_format: "File format",
  label: "Topic name",
  category: "Category",
};

export const MODES = { refit: "Refit the live topics", update: "Add these documents", fresh: "Start afresh" };

export const AIMS = { topic_id: "The right topic", likelihood: "Best likelihood" };

const control = (found, name) => {
  const label = LABELS[name] ?? LABELS[`text.${name}`] ?? MODES[name] ?? AIMS[name];
  return typeof label === "string" ? `“${label}”` : found;
};

// In order. A sentence may hold a full stop, as in a file's name, but not one before a space.
const REWORDINGS = [
  [/`"mode": "(\w+)"`/g, control],
  [/`"(\w+)": "(\w+)"`/g, "`$1` set to `$2`"],
  [/(?<=the mode )"(\w+)"/g, control],
  [/`(?:body\.|query\.)?([a-z_.]+?)(?:\.\d+)?`/g, control],
  [/(?<![\w'"])(text\.[a-z_]+)/g, control],
  [/try it by that name, and promote it with PUT \S+(?=\.)/g, "compare it and make it live under Versions"],
  [/raise LDA_\w+/g, "ask whoever runs the service to raise the limit"],
  [/(?<=\. )(?:(?!\. ).)*\bLDA_(?:(?!\. ).)*/g, "Tell whoever runs the service."],
  [/(?<=\. )(?:(?!\. ).)*\b(?:GET|POST|PUT) \/.*/g, "Reload the page to see what there is now."],
];

export const reworded = (message) => REWORDINGS.reduce((text, rule) => text.replace(...rule), message);
