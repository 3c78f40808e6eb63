// The training form: uploads the file, then starts the job.

import { latestOnly, request } from "../api.js";
import { el, fill } from "../dom.js";
import { createFileFields, readReport } from "../files.js";
import { counted, moment } from "../format.js";
import { feedbackArea, field, notice, onSubmit, select, showError } from "../widgets.js";
import { LABELS, MODES } from "../wording.js";
import { createColumns } from "./columns.js";
import { createOptions } from "./options.js";

const PROMOTIONS = [
  ["if_stable", "If named topics survive"],
  ["always", "Always"],
  ["never", "No, I will review it"],
];

const corpusOption = ({ id, filename, n_documents, created_at }) =>
  el(
    "option",
    { value: id },
    `${filename ?? id} · ${counted(n_documents, "document")} · ${moment(created_at)}`,
  );

/** `onStarted(job, upload)`: `upload` is the file with its read options, unless an earlier corpus was used. */
export function trainForm({ models, chosen, corpora, signal, onStarted }) {
  const [feedback, files, options] = [feedbackArea(), createFileFields("File of documents"), createOptions()];
  const columns = createColumns({ files, signal, onCategory: options.setTaught });
  const nextSignal = latestOnly(signal);
  let [parent, inheriting] = [null, null];

  const name = el("input", {
    name: "model",
    required: true,
    value: chosen?.name ?? "default",
    pattern: "[a-z0-9_\\-]{1,64}",
    title: "1 to 64 of a-z, 0-9, - and _",
    list: "model-names",
    autocomplete: "off",
    autocapitalize: "none",
    oninput: adapt,
  });
  const names = el("datalist", { id: "model-names" });
  const source = el(
    "select",
    { onchange: adapt },
    el("option", { value: "" }, "Upload a file"),
    corpora.map(corpusOption),
  );
  const sourceField = field("Source", source);
  const retraining = el(
    "fieldset.stack",
    notice(
      "This retrains that model with its options, and surviving topics keep their ids and names. " +
        "For a separate model, type another name.",
    ),
    el(
      "div.fields",
      field(LABELS.mode, select({ name: "mode" }, Object.entries(MODES))),
      field(LABELS.promote, select({ name: "promote" }, PROMOTIONS)),
    ),
  );

  async function inherit() {
    const loading = nextSignal();
    options.inherit({});
    if (!parent) return;
    const { requested, n_topics } = await request(`models/${parent}`, { signal: loading });
    options.inherit({ ...requested, n_topics });
  }

  function adapt() {
    sourceField.hidden = source.length === 1;
    files.element.hidden = files.element.disabled = Boolean(source.value);
    columns.showFor(!source.value);
    const version = models.find((model) => model.name === name.value)?.live_version;
    const live = version ? `${name.value}@${version}` : null;
    retraining.hidden = retraining.disabled = !live;
    if (live === parent) return;
    parent = live;
    inheriting = inherit().catch((error) => showError(feedback, error));
  }

  /** Each time, because a browser cannot tell whether a file is still what it was. */
  const upload = () =>
    files.send(async (file, given) => {
      const query = { ...given, ...(await columns.query()) };
      fill(
        feedback,
        el("progress", { "aria-label": "Uploading" }),
        el("p.hint", `Uploading and reading ${file.name}…`),
      );
      const corpus = await request("corpora", { method: "POST", file, query });
      fill(feedback, readReport(corpus.read));
      source.firstChild.after(corpusOption(corpus));
      adapt();
      return { id: corpus.id, file, query };
    });

  async function start(data) {
    await inheriting;
    const [model, mode, promote] = ["model", "mode", "promote"].map((key) => data.get(key) ?? undefined);
    const json = { model, mode, promote, ...options.request(mode !== "fresh"), ...columns.request() };
    const uploaded = source.value ? null : await upload();
    json.corpus_id = uploaded?.id ?? source.value;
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
    sourceField,
    files.element,
    columns.element,
    columns.keeping,
    el("div.fields", field(LABELS.model, name), options.topicCount),
    names,
    retraining,
    options.more,
    el("div.row", el("button.button.primary", { type: "submit" }, "Start training")),
    feedback,
  );
  return { element: onSubmit(form, feedback, start), setModels };
}
