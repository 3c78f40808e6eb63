// The category that each topic would stand for, and adopting them all.

import { askToAdopt, changesTo } from "../categories/adoption.js";
import { el } from "../dom.js";
import { counted, percent, whole } from "../format.js";
import { link } from "../route.js";
import { orNone, scrollingTable } from "../tables.js";
import { notice } from "../widgets.js";

export function suggestionsCard(chosen, topics, suggested) {
  const offered = suggested.filter(({ category }) => category);
  if (!offered.length) return null;
  const changes = changesTo(topics, new Map(offered.map(({ topic_key, category }) => [topic_key, category])));
  const adopted = notice(`Adopted the categories of ${counted(offered.length, "topic")}.`, "good");
  const title = "Adopt these categories";
  const onclick = () => askToAdopt({ title, chosen, changes, onDone: () => button.replaceWith(adopted) });
  const button = el("button.button.primary", { type: "button", onclick }, title);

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
    el("div.row.spread", el("h2", "Suggested categories"), changes.length ? button : adopted),
    el("p.hint", "The commonest category among each topic's documents, and its share of them."),
    scrollingTable("Suggested categories", ["Topic", "Category", "Count", "Share"], rows, 2),
  );
}
