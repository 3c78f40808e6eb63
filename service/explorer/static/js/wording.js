// The page's names for the API's options, and the service's messages put in those terms.

export const LABELS = {
  model: "Model name",
  n_topics: "Number of topics",
  categories: "Categories",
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

export const PROMOTIONS = { if_stable: "If it is no worse", always: "Always", never: "No, I will review it" };

export const AIMS = { topic_id: "The right topic", likelihood: "Best likelihood" };

// The service puts an option in backticks, alone or with a value, as in `"mode": "refit"`.
const OPTION = /`"?(?:body\.|query\.)?([a-z_.]+?)(?:\.\d+)?(?:": "?([\w.]+)"?)?`/g;

function control(mark, name, value) {
  const label = LABELS[name] ?? LABELS[`text.${name}`];
  if (typeof label !== "string") return value ? `\`${name}\` set to ${value}` : mark;
  return value
    ? `“${label}” set to “${MODES[value] ?? PROMOTIONS[value] ?? AIMS[value] ?? value}”`
    : `“${label}”`;
}

// The first sentence gives the cause. A later one that names a route is advice for programs.
const isForPeople = (sentence, at) => at === 0 || !/\b(GET|POST|PUT|PATCH|DELETE) \//.test(sentence);

export const inPageTerms = (message) =>
  message
    .split(/(?<=\.) /)
    .filter(isForPeople)
    .join(" ")
    .replace(OPTION, control)
    .replace(/\bdocuments\[(\d+)\]/g, (_, position) => `document ${Number(position) + 1}`);

// The service's cure for these is to call a route.
const MISSING = {
  model_not_found: "There is no such model.",
  version_not_found: "There is no such version.",
  no_live_version: "No version of this model is live.",
  topic_not_found: "There is no such topic.",
  job_not_found: "There is no such job.",
  corpus_not_found: "There is no such file.",
};

/** What the page says of an error of the service's. */
export function explained({ code, detail }) {
  if (code === "nothing_to_train_on") return `${detail.split(". ")[0]}. Upload a file under Train.`;
  if (code in MISSING) return `${MISSING[code]} Reload the page to see what there is now.`;
  return detail?.includes("LDA_") ? `${detail} Whoever runs the service can change its settings.` : detail;
}
