// Files on the service. They are personal data, so one stays only if the user keeps it.

import { listAll, request } from "./api.js";
import { el, fill } from "./dom.js";
import { counted, moment } from "./format.js";
import { actionButton, feedbackArea } from "./widgets.js";

const erase = ({ id }, options) =>
  request(`corpora/${id}`, { method: "DELETE", ...options }).catch((error) => {
    if (error.problem?.code !== "corpus_not_found") throw error;
  });

/**
 * Uploads a temporary corpus and gives what `use(corpus)` gives. The corpus is then erased, unless `use`
 * has handed it `toJob`. If the page cannot do that, the service does a little later.
 */
export async function withTemporaryUpload(file, query, use, { toJob = false } = {}) {
  // Not aborted on leaving: the service might store the file, and its id would be lost.
  const corpus = await request("corpora", { method: "POST", file, query: { ...query, temporary: true } });
  const discard = () => erase(corpus, { keepalive: true, unasked: true }).catch(() => {});
  addEventListener("pagehide", discard);
  let isTaken = false;
  try {
    const result = await use(corpus);
    isTaken = toJob;
    return result;
  } finally {
    if (!isTaken) await discard();
    removeEventListener("pagehide", discard);
  }
}

export const describeCorpus = ({ id, filename, n_documents, created_at }) =>
  `${filename ?? id} · ${counted(n_documents, "document")} · ${moment(created_at)}`;

/** The list of stored files. `onChange(corpora)` hears of it whenever `load()` or a deletion ends. */
export function createStoredFiles(signal, onChange) {
  const [list, feedback] = [el("ul.entries"), feedbackArea()];
  const element = el(
    "section.card",
    { "aria-label": "Stored files" },
    el("h2", "Stored files"),
    list,
    feedback,
  );

  function entry(corpus) {
    const name = corpus.filename ?? corpus.id;
    async function remove() {
      if (!confirm(`Delete ${name} from the service? Models and their kept documents stay.`)) return;
      await erase(corpus);
      await load();
    }
    return el(
      "li",
      el(
        "div.row",
        el("span.grow", describeCorpus(corpus), corpus.temporary && " · temporary"),
        actionButton("button.button.small", "Delete", feedback, remove, { "aria-label": `Delete ${name}` }),
      ),
    );
  }

  async function load() {
    const corpora = await listAll("corpora", signal);
    fill(list, corpora.map(entry));
    element.hidden = !corpora.length;
    onChange(corpora);
  }

  return { element, load };
}
