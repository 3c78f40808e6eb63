// The training options: their controls, filled in from a live model, and read back as a request.

import { el } from "../dom.js";
import { checkbox, field, select } from "../widgets.js";
import { AIMS, LABELS } from "../wording.js";

// A kind of option has a `control`, a way to `read` it, and the `blank` that undoes an inherited value.
const text = (placeholder, blank, read = String, attributes = {}) => ({
  control: () => el("input", { placeholder, autocapitalize: "none", ...attributes }),
  read,
  blank,
});
const number = (placeholder, min, blank = null, step = 1) =>
  text(placeholder, blank, Number, { type: "number", min, step });
const words = (placeholder) => text(placeholder, [], (typed) => typed.split(/[\s,]+/).filter(Boolean));
const choice = (blank, names) => ({
  control: () => select({}, [["", "Default"], ...Object.entries(names)]),
  read: String,
  blank,
});
const FLAG = { control: () => el("input", { type: "checkbox" }), read: Boolean, blank: false };

// Each option's kind, and its hint.
const OPTIONS = {
  n_topics: [
    text("10", undefined, (typed) => Number(typed) || typed, {
      pattern: "[1-9][0-9]*|auto",
      title: "A whole number, or auto",
    }),
    "A number, or “auto”.",
  ],
  fit_for: [choice(null, AIMS), "What to get as good as can be."],
  guide: [
    choice("none", { none: "None", embeddings: "Sentence encoder" }),
    "An encoder knows words that mean the same.",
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
  "text.stop_list": [
    choice("default", { default: "The language's", sklearn: "scikit-learn's", none: "None" }),
  ],
  "text.max_features": [number("50000", 1)],
  "text.min_df": [number("Automatic", 0, null, "any"), "In at least this many documents."],
  "text.max_df": [number("Automatic", 0, null, "any"), "In at most this share of them."],
  "text.stop_words": [words("regards, thanks")],
  "text.keep_words": [words("it, c++")],
  "text.stem": [FLAG],
  "text.phrases": [FLAG],
  "text.keep_numbers": [FLAG],
};

function createOption([name, [kind, hint]]) {
  const control = kind.control();
  const [property, shown] =
    kind === FLAG ? ["checked", Boolean] : ["value", (value) => [value ?? []].flat().join(", ")];
  let [inherited, edited] = [undefined, false];
  control.addEventListener("input", () => (edited = true));
  return {
    name,
    element: kind === FLAG ? checkbox(LABELS[name], control) : field(LABELS[name], control, hint),
    inherit(value) {
      inherited = value;
      if (!edited) control[property] = shown(value);
    },
    value(isInherited) {
      const typed = control[property];
      if (typed === shown(inherited)) return isInherited ? undefined : inherited;
      return typed ? kind.read(typed) : kind.blank;
    },
  };
}

export function createOptions() {
  const options = Object.entries(OPTIONS).map(createOption);
  const [topicCount, ...more] = options.map(({ element }) => element);
  const place = (request, name) =>
    name.startsWith("text.") ? [(request.text ??= {}), name.slice("text.".length)] : [request, name];
  return {
    topicCount,
    /** With categories to learn, the service chooses the number of topics if none is given. */
    setTaught(isTaught) {
      topicCount.querySelector("input").placeholder = isTaught ? "From the categories" : "10";
    },
    more: el("details", el("summary", "More options"), el("div.fields", more)),
    /** Show what a model was trained with, except where the user has chosen. */
    inherit(requested) {
      for (const option of options) {
        const [group, key] = place(requested, option.name);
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
