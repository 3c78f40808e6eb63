// The category that each topic would stand for, and adopting them all.

import { request } from "../api.js";
import { el, fill } from "../dom.js";
import { counted, percent, whole } from "../format.js";
import { link } from "../route.js";
import { actionButton, feedbackArea, notice } from "../widgets.js";
import { orNone, scrollingTable } from "./tables.js";

export function suggestionsCard(chosen, topics, suggested) {
  const offered = suggested.filter(({ category }) => category);
  if (!offered.length) return null;
  const pending = () => offered.filter(({ topic_id, category }) => topics[topic_id].category !== category);
  const feedback = feedbackArea();
  const adopted = () => notice(`Adopted the categories of ${counted(offered.length, "topic")}.`, "good");

  /** It goes on when the user leaves: half of the categories would route wrongly. */
  async function adopt() {
    const progress = el("progress", { "aria-label": "Adopting", max: pending().length, value: 0 });
    fill(feedback, progress);
    for (const { topic_id, topic_key, category } of pending()) {
      const options = { method: "PATCH", query: { model: chosen.ref }, json: { category } };
      topics[topic_id] = await request(`topics/${topic_key}`, options).catch((error) => {
        const done = offered.length - pending().length;
        throw new Error(`${done} of ${offered.length} are set; adopt again for the rest. ${error.message}`);
      });
      progress.value += 1;
    }
    fill(feedback, adopted());
  }
  if (!pending().length) fill(feedback, adopted());

  const topicLink = ({ topic_id, topic_key }) =>
    el(
      "a",
      { href: link({ view: "topics", model: chosen.name, version: chosen.version, topic: topic_key }) },
      `${topic_id} · ${topics[topic_id].label}`,
    );
  const rows = suggested.map((one) => [
    topicLink(one),
    orNone(one.category),
    whole(one.n_documents),
    percent(one.share),
  ]);
  return el(
    "section.card",
    el(
      "div.row.spread",
      el("h2", "Suggested categories"),
      pending().length > 0 &&
        actionButton("button.button.primary", "Adopt these categories", feedback, adopt),
    ),
    el(
      "p.hint",
      "The commonest category among each topic's documents, and its share of them. " +
        "Adopting sets it at once in every version that has the topic, also in the live one.",
    ),
    feedback,
    scrollingTable("Suggested categories", ["Topic", "Category", "Count", "Share"], rows, 2),
  );
}
