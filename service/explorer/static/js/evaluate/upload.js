// Evaluating a file. It is personal data, so the service keeps it only while it is evaluated.

import { request } from "../api.js";
import { el } from "../dom.js";
import { actionButton, feedbackArea, notice } from "../widgets.js";

/** Files that could not be deleted. It outlives the view, since the user may have left by then. */
export const leftovers = el("div.stack");

async function discard({ id, filename }) {
  const remove = () =>
    request(`corpora/${id}`, { method: "DELETE", keepalive: true }).catch((error) => {
      if (error.problem?.code !== "corpus_not_found") throw error;
    });
  await remove().catch((error) => {
    const feedback = feedbackArea();
    const again = actionButton("button.button", "Delete it", feedback, () =>
      remove().then(() => entry.remove()),
    );
    const warning = notice(`The service still holds ${filename}, as corpus ${id}. ${error.message}`, "bad");
    const entry = el("div.row", warning, again, feedback);
    leftovers.append(entry);
  });
}

/** Gives the evaluation, with the file's name and the report of its reading. */
export async function evaluateFile(model, file, query, signal) {
  // Not aborted on leaving: the service might store the file, and its id would be lost.
  const corpus = await request("corpora", { method: "POST", file, query });
  const onClosing = () => discard(corpus);
  addEventListener("pagehide", onClosing);
  try {
    const json = { model, corpus_id: corpus.id };
    const evaluation = await request("evaluate", { method: "POST", json, signal });
    return { ...evaluation, filename: file.name, read: corpus.read };
  } finally {
    await discard(corpus);
    removeEventListener("pagehide", onClosing);
  }
}
