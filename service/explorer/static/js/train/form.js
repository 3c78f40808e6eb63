// The training form: uploads the file, then starts the job.

import { latestOnly, request } from "../api.js";
import { el, fill } from "../dom.js";
import { createFileFields, readReport } from "../files.js";
import { describeCorpus, withTemporaryUpload } from "../uploads.js";
import { checkbox, feedbackArea, field, notice, onSubmit, select, showError } from "../widgets.js";
import { LABELS, MODES } from "../wording.js";
import { createColumns } from "./columns.js";
import { createOptions } from "./options.js";

const PROMOTIONS = [
  ["if_stable", "If named topics survive"],
  ["always", "Always"],
  ["never", "No, I will review it"],
];

/**
 * `onStarted(job, upload)`: `upload` is the file with its read options, unless a stored file was used.
 * `onStored()` follows the upload of a file that the user keeps.
 */
export function trainForm({ models, chosen, signal, onStarted, onStored }) {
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
  const source = el("select", { onchange: adapt });
  const sourceField = field("Source", source);
  const keepFile = el("input", { type: "checkbox" });
  const keepFileField = el(
    "div",
    checkbox("Keep the file", keepFile),
    el("p.hint", "To train on it again without uploading. Otherwise it is erased when the training ends."),
  );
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
    sourceField.hidden = source.length <= 1;
    keepFileField.hidden = files.element.hidden = files.element.disabled = Boolean(source.value);
    columns.showFor(!source.value);
    const record = models.find((model) => model.name === name.value)?.versions.find(({ live }) => live);
    const live = record ? `${record.name}@${record.version}` : null;
    columns.inheritKeeping(Boolean(record?.documents_kept));
    retraining.hidden = retraining.disabled = !live;
    if (live === parent) return;
    parent = live;
    inheriting = inherit().catch((error) => showError(feedback, error));
  }

  /** Each time, because a browser cannot tell whether a file is still what it was. */
  const uploadAnd = (submit) =>
    files.send(async (file, given) => {
      const query = { ...given, ...(await columns.query()) };
      fill(
        feedback,
        el("progress", { "aria-label": "Uploading" }),
        el("p.hint", `Uploading and reading ${file.name}…`),
      );
      function use(corpus) {
        fill(feedback, readReport(corpus.read));
        return submit(corpus.id, { file, query });
      }
      if (!keepFile.checked) return withTemporaryUpload(file, query, use, { toJob: true });
      const corpus = await request("corpora", { method: "POST", file, query });
      keepFile.checked = false; // or each press of Start would store another copy
      onStored();
      return use(corpus);
    });

  async function start(data) {
    await inheriting;
    const [model, mode, promote] = ["model", "mode", "promote"].map((key) => data.get(key) ?? undefined);
    const json = { model, promote, ...options.request(mode !== "fresh"), ...columns.request() };
    // Left out, the job refits whichever version is live when it runs, or starts afresh if none is.
    if (mode !== "refit") json.mode = mode;
    const submit = async (corpus_id, upload) =>
      onStarted(await request("train", { method: "POST", json: { ...json, corpus_id } }), upload);
    await (source.value ? submit(source.value) : uploadAnd(submit));
  }

  function setCorpora(corpora) {
    const [chosenId, kept] = [source.value, corpora.filter(({ temporary }) => !temporary)];
    fill(
      source,
      el("option", { value: "" }, "Upload a file"),
      kept.map((corpus) => el("option", { value: corpus.id }, describeCorpus(corpus))),
    );
    if (kept.some(({ id }) => id === chosenId)) source.value = chosenId;
    adapt();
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
    keepFileField,
    el("div.fields", field(LABELS.model, name), options.topicCount),
    names,
    retraining,
    options.more,
    el("div.row", el("button.button.primary", { type: "submit" }, "Start training")),
    feedback,
  );
  return { element: onSubmit(form, feedback, start), setModels, setCorpora };
}
