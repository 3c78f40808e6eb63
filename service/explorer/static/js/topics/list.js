// Every topic at a glance. The list is one tab stop, walked with the arrow keys.

import { el, fill } from "../dom.js";
import { counted, decimal, percent } from "../format.js";
import { badge, empty, feedbackArea, meter, select } from "../widgets.js";
import { createSearch } from "./search.js";

const ORDERS = {
  share: (a, b) => b.share - a.share,
  coherence: (a, b) => b.coherence - a.coherence,
  id: (a, b) => a.topic_id - b.topic_id,
};
const STEPS = { ArrowDown: 1, ArrowUp: -1, PageDown: 10, PageUp: -10, End: Infinity, Home: -Infinity };

/** An unnamed topic's label is its first words, so its second line goes on from there. */
function furtherWords({ label, named, words }) {
  const shown = named ? [] : label.split(", ");
  return words
    .map(({ word }) => word)
    .filter((word) => !shown.includes(word))
    .join(", ");
}

export function createList({ chosen, topics, signal, onOpen, onMatches }) {
  const largestShare = Math.max(...topics.map(({ share }) => share));
  const rows = topics.map(({ topic_id }) =>
    el("div.topic-row", {
      role: "option",
      id: `topic-${topic_id}`,
      "aria-selected": "false",
      onclick: () => onOpen(topic_id),
    }),
  );
  let [shown, matches, selected] = [[], null, null];

  function relabel(topicId) {
    const topic = topics[topicId];
    const use = matches?.get(topicId);
    fill(
      rows[topicId],
      el("span.muted", String(topicId)),
      el(
        "span",
        el("span.clip.name", topic.label),
        el(
          "span.clip.hint",
          use && el("b", `${percent(use.share)} of “${use.word}” · `),
          topic.category && [badge(topic.category, "info"), " "],
          furtherWords(topic),
        ),
      ),
      el("span", percent(topic.share), meter(topic.share / largestShare)),
      el("span.muted", decimal(topic.coherence)),
    );
  }

  function arrange() {
    shown = matches
      ? [...matches.keys()]
      : [...topics].sort(ORDERS[order.value]).map(({ topic_id }) => topic_id);
    shown.forEach(relabel);
    fill(
      box,
      shown.map((topicId) => rows[topicId]),
    );
    box.scrollTop = 0;
    box.hidden = !shown.length;
    nothing.hidden = Boolean(shown.length);
    order.disabled = Boolean(matches);
    count.textContent = matches ? `${shown.length} of ${counted(topics.length, "topic")}` : "Topic";
  }

  function onkeydown(event) {
    if (event.key === "Enter") return onOpen(selected);
    if (!Object.hasOwn(STEPS, event.key)) return;
    event.preventDefault();
    const position = shown.indexOf(selected) + STEPS[event.key];
    onOpen(shown[Math.max(0, Math.min(shown.length - 1, position))], { walking: true });
  }

  // scrollIntoView would move the page as well.
  function scrollToSelected() {
    if (!rows[selected].isConnected) return;
    const [row, view] = [rows[selected].getBoundingClientRect(), box.getBoundingClientRect()];
    box.scrollTop += Math.min(0, row.top - view.top) + Math.max(0, row.bottom - view.bottom);
  }

  const box = el("div", { role: "listbox", tabindex: 0, "aria-label": "Topics", onkeydown });
  const nothing = empty(
    "No topic uses that word",
    "Very rare words and stop words are not in the model's vocabulary.",
  );
  const count = el("span", { role: "status" });
  const order = select(
    { "aria-label": "Order", onchange: arrange },
    Object.keys(ORDERS).map((key) => [key, `By ${key}`]),
  );
  const feedback = feedbackArea();
  const search = createSearch({
    chosen,
    topics,
    signal,
    feedback,
    onOpen,
    onMatches(found) {
      matches = found;
      arrange();
      onMatches(found);
    },
  });
  arrange();

  return {
    element: el(
      "section.card.topic-list",
      el("div.stack", el("div.row", search, order), feedback),
      el("div.topic-row.head.hint", el("span", "Id"), count, el("span", "Share"), el("span", "Coherence")),
      box,
      nothing,
    ),
    relabel,
    select(topicId) {
      rows[selected]?.setAttribute("aria-selected", "false");
      selected = topicId;
      rows[selected].setAttribute("aria-selected", "true");
      box.setAttribute("aria-activedescendant", rows[selected].id);
      requestAnimationFrame(scrollToSelected);
    },
  };
}
