// Each topic's fate against the version that this one followed. What may break a caller comes first.

import { el } from "../dom.js";
import { decimal, percent, whole } from "../format.js";
import { link } from "../route.js";
import { badge, empty, figures, notice, select } from "../widgets.js";

const FATES = ["gone", "new", "split", "merged", "kept"];

function qualityFigures(before, after) {
  const change = (name, key, format) =>
    before?.[key] != null && after?.[key] != null && [name, `${format(before[key])} → ${format(after[key])}`];
  return [
    change("Accuracy", "accuracy", percent),
    change("Coherence", "coherence", decimal),
    change("Diversity", "diversity", percent),
    change("Perplexity", "perplexity", whole),
  ];
}

export function comparison({ chosen, changes, topics, quality, qualityBefore }) {
  if (changes.parent_version == null) {
    return el(
      "section.card",
      empty(
        "Nothing to compare yet",
        "This version followed no other. Train again under the same name to see which topics stay, appear and go.",
      ),
    );
  }

  // The report holds the labels of its day; the topics may have been named since.
  const current = ({ topic_id, topic_key }) =>
    el(
      "a.name",
      { href: link({ view: "topics", model: chosen.name, version: chosen.version, topic: topic_key }) },
      `${topic_id} · ${topics[topic_id].label}`,
    );
  const earlier = ({ topic_id, label }) => el("span.name", `${topic_id} · ${label}`);
  const joined = (items) => items.map((item, index) => [index > 0 && " + ", item]);
  const words = (topic) => el("p.hint", topic.words.join(", "));
  const entry = (fate, tone, title, ...details) =>
    el("li", { "data-fate": fate }, badge(fate, tone), el("div", title), details);

  const kept = (topic) =>
    entry(
      "kept",
      "plain",
      [
        current(topic),
        el(
          "span.hint",
          ` · similarity ${decimal(topic.similarity)}`,
          topic.previous_id !== topic.topic_id && ` · was id ${topic.previous_id}`,
        ),
      ],
      topic.words_gained.length > 0 && el("p.hint.gained", `+ ${topic.words_gained.join(", ")}`),
      topic.words_lost.length > 0 && el("p.hint.lost", `− ${topic.words_lost.join(", ")}`),
    );

  const list = el(
    "ul.entries.changes",
    { tabindex: 0, "aria-label": "Changes" },
    changes.gone.map((topic) => entry("gone", "bad", earlier(topic), words(topic))),
    changes.new.map((topic) => entry("new", "good", current(topic), words(topic))),
    changes.split.map(({ source, into }) =>
      entry("split", "warn", [earlier(source), " → ", joined(into.map(current))]),
    ),
    changes.merged.map(({ sources, into }) =>
      entry("merged", "warn", [joined(sources.map(earlier)), " → ", current(into)]),
    ),
    [...changes.kept].sort((a, b) => a.similarity - b.similarity).map(kept),
  );

  function onchange({ target }) {
    for (const item of list.children)
      item.hidden = Boolean(target.value) && item.dataset.fate !== target.value;
    list.scrollTop = 0;
  }
  const fates = FATES.filter((fate) => changes[fate].length).map((fate) => [
    fate,
    `Only ${fate} (${changes[fate].length})`,
  ]);
  const filter = select({ "aria-label": "Show", onchange }, [["", "All changes"], ...fates]);

  const changedIds = changes.changed_ids.map(({ topic_id }) => topic_id);
  return el(
    "section.card",
    el("div.row.spread", el("h2", `Compared with version ${changes.parent_version}`), filter),
    figures([
      ["Kept", whole(changes.kept.length)],
      ["New", whole(changes.new.length)],
      ["Gone", whole(changes.gone.length)],
      changes.rerouted != null && [
        "Rerouted",
        percent(changes.rerouted),
        "The share of this version's documents that the earlier version gives another category or, with no categories, another topic.",
      ],
      ...qualityFigures(qualityBefore, quality),
    ]),
    changedIds.length > 0
      ? notice(`Topic ids that no longer mean what they did: ${changedIds.join(", ")}.`, "warn")
      : !chosen.held_back.length && notice("Every earlier topic id means what it did.", "good"),
    list,
  );
}
