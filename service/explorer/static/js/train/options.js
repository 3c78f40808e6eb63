// The training options: their controls, filled in from a live model, and read back as a request.

import { el } from "../dom.js";
import { checkbox, field, select } from "../widgets.js";
import { AIMS, LABELS } from "../wording.js";

// A kind of option has a `control`, ways to `show` a value in it and to `read` it, and the `blank` that
// undoes an inherited value.
const listed = (value) => [value ?? []].flat().join(", ");
const text = (placeholder, blank, read = String, attributes = {}) => ({
  control: () => el("input", { placeholder, autocapitalize: "none", ...attributes }),
  show: listed,
  read,
  blank,
});
const number = (placeholder, min, blank = null, step = 1) =>
  text(placeholder, blank, Number, { type: "number", min, step });
const words = (placeholder) => text(placeholder, [], (typed) => typed.split(/[\s,]+/).filter(Boolean));
const choice = (blank, names) => ({
  control: () => select({}, [["", "Automatic"], ...Object.entries(names)]),
  show: (value) => (Object.hasOwn(names, value) ? value : ""),
  read: String,
  blank,
});
const FLAG = { control: () => el("input", { type: "checkbox" }), show: Boolean, read: Boolean, blank: false };

const CATEGORIES = {
  control: () =>
    el("textarea", { rows: 4, dir: "auto", placeholder: "Billing: invoices and refunds\nDelivery" }),
  show: (value) =>
    (Array.isArray(value)
      ? value
      : Object.entries(value ?? {}).map((parts) => parts.filter(Boolean).join(": "))
    ).join("\n"),
  read(typed) {
    const lines = typed.split("\n").filter((line) => line.trim());
    const entries = lines.map((line) => line.split(/:(?:\s|$)(.*)/, 2).map((part) => part.trim()));
    return entries.some(([, description]) => description)
      ? Object.fromEntries(entries.map(([name, description = ""]) => [name, description]))
      : entries.map(([name]) => name);
  },
  blank: null,
};

// Each option's kind, and its hint.
const OPTIONS = {
  n_topics: [
    text("", undefined, (typed) => Number(typed) || typed, {
      pattern: "[1-9][0-9]*|auto",
      title: "A whole number, or auto",
    }),
    "Optional. A number, or “auto”.",
  ],
  categories: [
    CATEGORIES,
    "Optional. To sort documents into categories of your own, name one a line. A description may follow a colon.",
  ],
  fit_for: [choice(null, AIMS), "What to get as good as can be."],
  guide: [
    choice("auto", { none: "None", embeddings: "Sentence encoder" }),
    "What knows which words mean the same.",
  ],
  algorithm: [
    choice("vem", {
      vem: "Gibbs warm-up, then variational EM",
      gibbs: "Gibbs sampling",
      online: "Online (stepwise EM)",
    }),
  ],
  max_iter: [number("Automatic", 1)],
  seed: [number("0", 0, 0)],
  "text.language": [text("auto", "auto"), "Found in the documents. Or name it: “de” or “en, fr”."],
  "text.stop_list": [choice("auto", { default: "The language's", sklearn: "scikit-learn's", none: "None" })],
  "text.max_features": [number("50000", 1)],
  "text.min_df": [number("Automatic", 0, null, "any"), "In at least this many documents."],
  "text.max_df": [number("Automatic", 0, null, "any"), "In at most this share of them."],
  "text.stop_words": [words("regards, thanks")],
  "text.keep_words": [words("it, c++")],
  "text.stem": [FLAG],
  "text.phrases": [FLAG],
  "text.keep_numbers": [FLAG],
};

/** `edits()` is where what the user has typed for the present model is kept, by option. */
function createOption(name, [kind, hint], edits) {
  const control = kind.control();
  const property = kind === FLAG ? "checked" : "value";
  let inherited;
  control.addEventListener("input", () => edits().set(name, control[property]));
  return {
    name,
    element: kind === FLAG ? checkbox(LABELS[name], control) : field(LABELS[name], control, hint),
    inherit(value) {
      inherited = value;
      control[property] = edits().get(name) ?? kind.show(value);
    },
    value(isInherited) {
      const typed = kind === FLAG ? control.checked : control.value.trim();
      if (typed === kind.show(inherited)) return isInherited ? undefined : inherited;
      return typed ? kind.read(typed) : kind.blank;
    },
  };
}

export function createOptions() {
  let edits = new Map();
  const editsByModel = new Map([[undefined, edits]]);
  const options = Object.entries(OPTIONS).map(([name, option]) => createOption(name, option, () => edits));
  const [topicCount, categories, ...more] = options.map(({ element }) => element);
  const place = (request, name) =>
    name.startsWith("text.") ? [(request.text ??= {}), name.slice("text.".length)] : [request, name];
  return {
    topicCount,
    categories,
    more: el("details", el("summary", "More options"), el("div.fields", more)),
    /** Say what an empty number of topics means: the number that is kept, if there is one. */
    expectTopics(kept) {
      topicCount.querySelector("input").placeholder = kept ? `${kept}, as now` : "Automatic";
    },
    /** Show what a model was trained with, and what the user has typed for it. New models have no name. */
    inherit(model, requested = {}) {
      edits = editsByModel.get(model) ?? new Map();
      editsByModel.set(model, edits);
      // Were the number filled in, nothing would tell keeping it from asking for it.
      const shown = { ...requested, n_topics: undefined };
      for (const option of options) {
        const [group, key] = place(shown, option.name);
        option.inherit(group[key]);
      }
    },
    /** What the user did not set is left out, for the service to choose or, if `isInherited`, to inherit. */
    request(isInherited) {
      const request = {};
      for (const option of options) {
        const value = option.value(isInherited);
        if (value === undefined) continue;
        const [group, key] = place(request, option.name);
        group[key] = value;
      }
      return request;
    },
  };
}
