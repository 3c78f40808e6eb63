// Merging, splitting and setting aside topics, by hand or as the service suggests.

import { request } from "../api.js";
import { ask } from "../dialog.js";
import { howToKeep } from "../documents.js";
import { el, fill } from "../dom.js";
import { go, reload } from "../route.js";
import {
  actionButton,
  announce,
  feedbackArea,
  field,
  loading,
  progress,
  select,
  showError,
  worded,
} from "../widgets.js";
import { explained } from "../wording.js";

const POLL_MS = 400;
const NEW_VERSION = "This makes a new version, so you can go back under Versions.";

/** `nearest(topic)` gives the other topics, the most alike first. */
export function createEdits({ chosen, topics, signal, nearest }) {
  /** An edit is a job. Its result opens here; if anything is amiss, the job's own card says what. */
  async function run(edit, topicKey, feedback) {
    fill(feedback, progress("Making a new version"));
    let job = await request("train", { method: "POST", json: { model: chosen.name, ...edit } });
    const card = { view: "train", model: chosen.name, job: job.id };
    while (job && !job.finished_at) {
      await new Promise((resolve) => setTimeout(resolve, POLL_MS));
      job = await request(`jobs/${job.id}`).catch(() => null);
    }
    if (job?.error) announce(`The topics were not changed. ${explained(job.error)}`, "bad");
    else if (job?.promoted)
      announce(`Version ${job.version} of ${chosen.name} has the change, and is live.`, "good");
    if (signal.aborted || job?.error) return fill(feedback);
    go(job?.promoted ? { view: "topics", model: chosen.name, version: job.version, topic: topicKey } : card);
  }

  const merge = (keys, feedback) => run({ merge: [keys] }, keys[0], feedback);
  const split = ([key], feedback, parts = 2) => run({ split: { [key]: parts } }, key, feedback);

  async function setAside(keys, ignored = true) {
    for (const key of keys)
      await request(`topics/${key}`, { method: "PATCH", query: { model: chosen.ref }, json: { ignored } });
    if (!signal.aborted) reload();
  }

  /** Why an action cannot be taken on this version, if it cannot. */
  function obstacle(action) {
    if (action !== "ignore" && !chosen.live)
      return el(
        "p.muted",
        "Merging and splitting start from the live version. Choose it, or make this one live.",
      );
    return (
      action === "split" && !chosen.documents_kept && howToKeep(chosen, "Splitting needs the documents.")
    );
  }

  function askTo(action, question) {
    const content = obstacle(action);
    ask(content ? { title: question.title, content } : question);
  }

  function askToMerge(topic) {
    const menu = select(
      {},
      nearest(topic).map(({ topic_id, topic_key, label }) => [topic_key, `${topic_id} · ${label}`]),
    );
    askTo("merge", {
      title: `Merge “${topic.label}”`,
      content: field("With the topic", menu, `The nearest on the map come first. ${NEW_VERSION}`),
      confirm: "Merge",
      action: (feedback) => merge([topic.topic_key, menu.value], feedback),
    });
  }

  function askToSplit(topic) {
    const parts = el("input", { type: "number", min: 2, value: 2, required: true });
    askTo("split", {
      title: `Split “${topic.label}”`,
      content: field("Number of parts", parts, NEW_VERSION),
      confirm: "Split",
      action: (feedback) => split([topic.topic_key], feedback, parts.valueAsNumber),
    });
  }

  function suggest() {
    const [list, feedback] = [el("div.stack", loading()), feedbackArea()];
    const actions = {
      merge: ["Merge", merge],
      split: ["Split", split],
      ignore: ["Set aside", (keys) => setAside(keys)],
    };
    function entry({ action, topic_keys, detail }) {
      const [verb, act] = actions[action];
      const names = topic_keys
        .map((key) => `“${topics.find(({ topic_key }) => topic_key === key).label}”`)
        .join(" and ");
      // One at a time: each is about this version, which the first edit replaces.
      async function take() {
        list.inert = true;
        await act(topic_keys, feedback).finally(() => (list.inert = false));
      }
      return el(
        "li",
        el(
          "div.row",
          el("span.name.grow", names),
          !obstacle(action) &&
            actionButton("button.button.small", verb, feedback, take, { "aria-label": `${verb} ${names}` }),
        ),
        el("p.hint", worded(detail)),
      );
    }
    ask({ title: "Suggestions", content: list, feedback });
    request(`models/${chosen.ref}/suggestions`, { signal }).then(
      ({ suggestions }) =>
        fill(
          list,
          suggestions.length
            ? [
                el("ul.entries.scrolling", suggestions.map(entry)),
                suggestions.map(({ action }) => obstacle(action)).find(Boolean),
              ]
            : el("p.muted", "No topics look like twins, mixtures or junk."),
        ),
      (error) => {
        fill(list);
        showError(feedback, error);
      },
    );
  }

  return { askToMerge, askToSplit, setAside, suggest };
}
