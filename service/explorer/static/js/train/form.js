// The training form: uploads the file, then starts the job.

import { latestOnly, request } from "../api.js";
import { categoriesOf } from "../categories/names.js";
import { el, fill } from "../dom.js";
import { createFileFields, readReport } from "../files.js";
import { describeCorpus, withTemporaryUpload } from "../uploads.js";
import { feedbackArea, field, notice, onSubmit, progress, select, showError } from "../widgets.js";
import { LABELS, MODES, PROMOTIONS } from "../wording.js";
import { createColumns } from "./columns.js";
import { createOptions } from "./options.js";

const KEPT = "(kept)"; // no stored file's id

/**
 * `onStarted(job, upload)`: `upload` is the file with its read options, unless a stored file was used.
 * `onStored()` follows the upload of a file that the user keeps.
 */
export function trainForm({ models, chosen, signal, onStarted, onStored }) {
  const [feedback, files, options] = [feedbackArea(), createFileFields("File of documents"), createOptions()];
  const columns = createColumns({
    files,
    signal,
    categoryHint: "If the documents are sorted already, the model learns to sort as they are.",
  });
  const nextSignal = latestOnly(signal);
  // The live version under the name that is typed, and the loading of its choices.
  let [parent, inheriting] = [undefined, null];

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
  const source = select({ onchange: adapt }, [["", "Upload a file"]]);
  const keptSource = el("option", { value: KEPT }, "The model's kept documents and corrections");
  const sourceField = field("Source", source, "Stored documents have only the columns that were kept.");
  const mode = select({ name: "mode", onchange: adapt }, Object.entries(MODES));
  const promote = select({ name: "promote" }, Object.entries(PROMOTIONS));
  const retraining = el(
    "fieldset.stack",
    notice(
      "This retrains that model with its options, and surviving topics keep their ids and names. " +
        "For a separate model, type another name.",
    ),
    el("div.fields.roomy", field(LABELS.mode, mode), field(LABELS.promote, promote)),
  );

  async function inherit() {
    const signal = nextSignal();
    options.inherit(parent?.name);
    columns.category.expect({ categories: [] });
    if (!parent) return;
    const model = `${parent.name}@${parent.version}`;
    const [{ requested, quality }, { topics }] = await Promise.all([
      request(`models/${model}`, { signal }),
      request("topics", { query: { model, top_n: 1 }, signal }),
    ]);
    options.inherit(parent.name, requested);
    columns.category.expect({ categories: categoriesOf(topics), isTaught: quality?.accuracy != null });
  }

  /** Nothing that was chosen for one model passes to another. */
  function follow(live) {
    const before = parent;
    parent = live;
    if (live?.name !== before?.name) {
      mode.selectedIndex = promote.selectedIndex = 0;
      columns.setKeeping(live?.documents_kept);
    } else if (live?.version === before?.version) return;
    inheriting = inherit().catch((error) => {
      showError(feedback, error);
      if (error.name !== "AbortError") inheriting = null;
    });
  }

  function adapt() {
    follow(models.find((model) => model.name === name.value)?.versions.find(({ live }) => live));
    if (!parent?.documents_kept) keptSource.remove();
    else if (!keptSource.parentNode) source.add(keptSource, 1);
    sourceField.hidden = source.length <= 1;
    files.element.hidden = files.element.disabled = Boolean(source.value);
    columns.showFor(!source.value);
    retraining.hidden = retraining.disabled = !parent;
    options.expectTopics(mode.value !== "fresh" && parent?.n_topics);
  }

  /** Each time, because a browser cannot tell whether a file is still what it was. */
  const uploadAnd = (submit) =>
    files.send(async (file, given) => {
      const query = { ...given, ...(await columns.query()) };
      fill(feedback, progress(`Uploading and reading ${file.name}`));
      function use(corpus) {
        fill(feedback, readReport(corpus.read));
        return submit(corpus.id, { file, query });
      }
      if (!columns.keepFile.checked) return withTemporaryUpload(file, query, use, { toJob: true });
      const corpus = await request("corpora", { method: "POST", file, query });
      columns.keepFile.checked = false; // or each press of Start would store another copy
      onStored();
      return use(corpus);
    });

  async function start(data) {
    await (inheriting ?? inherit());
    const [model, mode, promote] = ["model", "mode", "promote"].map((key) => data.get(key) ?? undefined);
    const json = { model, promote, ...options.request(mode !== "fresh"), ...columns.request() };
    // Left out, the job refits whichever version is live when it runs, or starts afresh if none is.
    if (mode !== "refit") json.mode = mode;
    const submit = async (corpus_id, upload) =>
      onStarted(await request("train", { method: "POST", json: { ...json, corpus_id } }), upload);
    if (source.value) await submit(source.value === KEPT ? undefined : source.value);
    else await uploadAnd(submit);
  }

  function setCorpora(corpora) {
    const [chosenId, kept] = [source.value, corpora.filter(({ temporary }) => !temporary)];
    fill(
      source,
      source.firstChild,
      keptSource,
      kept.map((corpus) => el("option", { value: corpus.id }, describeCorpus(corpus))),
    );
    source.value = [...source.options].some(({ value }) => value === chosenId) ? chosenId : "";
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
    el("div.fields", field(LABELS.model, name), options.topicCount),
    names,
    retraining,
    sourceField,
    files.element,
    columns.element,
    options.categories,
    columns.keeping,
    options.more,
    el("div.row", el("button.button.primary", { type: "submit" }, "Start training")),
    feedback,
  );
  return { element: onSubmit(form, feedback, start), setModels, setCorpora };
}
