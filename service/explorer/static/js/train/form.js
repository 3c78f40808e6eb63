// The training form: uploads the file, then starts the job.

import { request } from "../api.js";
import { el, fill } from "../dom.js";
import { FILE_FORMATS, readOptionFields, readOptions, revealingReadOptions } from "../files.js";
import { counted, moment } from "../format.js";
import { checkbox, feedbackArea, field, notice, onSubmit, select } from "../widgets.js";

const ALGORITHMS = [
  ["", "Default"],
  ["vem", "Gibbs warm-up, then variational EM"],
  ["gibbs", "Gibbs sampling"],
  ["online", "Online (stepwise EM)"],
];
const MODES = [
  ["fresh", "Start afresh"],
  ["refit", "Refit the live topics"],
  ["update", "Add these documents"],
];
const PROMOTIONS = [
  ["if_stable", "If named topics survive"],
  ["always", "Always"],
  ["never", "No, I will review it"],
];

const nameFor = (file) =>
  file.name
    .split(".")[0]
    .toLowerCase()
    .replace(/[^a-z0-9_]+/g, "-")
    .replace(/^-|-$/g, "")
    .slice(0, 64);

/** A field left empty is left out, so that the service applies its default or inherits the live version's. */
function trainingOptions(data) {
  const given = (name, convert = String) => (data.get(name) ? convert(data.get(name)) : undefined);
  const text = {
    language: given("language"),
    stem: given("stem", Boolean),
    phrases: given("phrases", Boolean),
    stop_words: given("stop_words", (words) => words.split(/[\s,]+/).filter(Boolean)),
  };
  return {
    model: given("model"),
    n_topics: given("n_topics", (value) => (value === "auto" ? value : Number(value))),
    algorithm: given("algorithm"),
    mode: given("mode"),
    promote: given("promote"),
    seed: given("seed", Number),
    max_iter: given("max_iter", Number),
    text: Object.values(text).some(Boolean) ? text : undefined,
  };
}

const moreOptions = () =>
  el(
    "details",
    el("summary", "More options"),
    el(
      "div.fields",
      field("Algorithm", select({ name: "algorithm" }, ALGORITHMS)),
      field("Language", el("input", { name: "language", placeholder: "en, de, ja…" })),
      field(
        "Most iterations",
        el("input", { name: "max_iter", type: "number", min: 1, placeholder: "Automatic" }),
      ),
      field("Seed", el("input", { name: "seed", type: "number", min: 0, placeholder: "0" })),
    ),
    el(
      "div.stack",
      field("Words to ignore", el("input", { name: "stop_words", placeholder: "regards, thanks" })),
      checkbox("Join forms of a word (stemming)", { name: "stem" }),
      checkbox("Learn phrases, such as “wall street”", { name: "phrases" }),
    ),
  );

/** `onStarted(job, upload)`: `upload` is the file with its read options, unless an earlier corpus was used. */
export function trainForm({ models, corpora, onStarted }) {
  const [feedback, reading] = [feedbackArea(), readOptionFields()];
  let upload = null;

  const file = el("input", { type: "file", required: true, onchange: suggestName });
  const name = el("input", {
    name: "model",
    required: true,
    value: models.length ? "" : "default",
    pattern: "[a-z0-9_\\-]{1,64}",
    title: "1 to 64 of a-z, 0-9, - and _",
    list: "model-names",
    autocomplete: "off",
    autocapitalize: "none",
    oninput: adapt,
  });
  const topicCount = el("input", {
    name: "n_topics",
    pattern: "[1-9][0-9]*|auto",
    title: "A whole number, or auto",
  });
  const names = el("datalist", { id: "model-names" });
  const describeCorpus = ({ id, filename, n_documents, created_at }) => [
    id,
    `${filename ?? id} · ${counted(n_documents, "document")} · ${moment(created_at)}`,
  ];
  const source = select({ onchange: adapt }, [["", "Upload a file"], ...corpora.map(describeCorpus)]);
  const newFile = el("fieldset.stack", field("File of documents", file, FILE_FORMATS), reading);
  const mode = select({ name: "mode", onchange: adapt }, MODES);
  const retraining = el(
    "fieldset.stack",
    notice("That model exists. This adds a version, in which surviving topics keep their ids and names."),
    el("div.fields", field("Mode", mode), field("Make it live", select({ name: "promote" }, PROMOTIONS))),
  );

  function suggestName() {
    if (!name.value && file.files.length) name.value = nameFor(file.files[0]);
    adapt();
  }

  function adapt() {
    newFile.hidden = newFile.disabled = Boolean(source.value);
    const live = models.find((model) => model.name === name.value)?.versions.find((version) => version.live);
    retraining.hidden = retraining.disabled = !live;
    topicCount.placeholder = live && mode.value !== "fresh" ? live.n_topics : 10;
  }

  /** A second try with the same file does not send it again. */
  async function uploadOnce(query) {
    const [chosen] = file.files;
    if (upload?.file === chosen && JSON.stringify(upload.query) === JSON.stringify(query)) return upload;
    fill(
      feedback,
      el("progress", { "aria-label": "Uploading" }),
      el("p.hint", `Uploading and reading ${chosen.name}…`),
    );
    const { id } = await revealingReadOptions(
      reading,
      request("corpora", { method: "POST", file: chosen, query }),
    );
    fill(feedback);
    upload = { id, file: chosen, query };
    return upload;
  }

  async function start(data) {
    const uploaded = source.value ? null : await uploadOnce(readOptions(data));
    const json = { ...trainingOptions(data), corpus_id: uploaded?.id ?? source.value };
    onStarted(await request("train", { method: "POST", json }), uploaded);
  }

  function setModels(current) {
    models = current;
    fill(
      names,
      models.map((model) => el("option", { value: model.name })),
    );
    adapt();
  }
  setModels(models);

  const form = el(
    "form.card",
    corpora.length > 0 && field("Source", source),
    newFile,
    el(
      "div.fields",
      field("Model name", name),
      field("Number of topics", topicCount, "A number, or “auto”."),
    ),
    names,
    retraining,
    moreOptions(),
    el("div.row", el("button.button.primary", { type: "submit" }, "Start training")),
    feedback,
  );
  return { element: onSubmit(form, feedback, start), setModels };
}
