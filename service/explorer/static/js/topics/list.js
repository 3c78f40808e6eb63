// Every topic at a glance. The list is one tab stop, walked with the arrow keys.

import { el, fill } from "../dom.js";
import { counted, decimal, percent } from "../format.js";
import { currentRoute } from "../route.js";
import { badge, empty, feedbackArea, meter, select } from "../widgets.js";
import { createSearch } from "./search.js";

const byShare = (a, b) => b.document_share - a.document_share;
const ORDERS = {
  theme: byShare,
  share: byShare,
  coherence: (a, b) => (b.coherence ?? -1) - (a.coherence ?? -1),
  id: (a, b) => a.topic_id - b.topic_id,
};
const SET_ASIDE = { label: "Set aside", colour: "var(--faint)" };
const STEPS = { ArrowDown: 1, ArrowUp: -1, PageDown: 10, PageUp: -10, End: Infinity, Home: -Infinity };

/** An unnamed topic's label is made of its words, so its second line gives the others. */
function furtherWords({ label, named, words }) {
  const shown = named ? [] : label.split(/,? /);
  return words
    .map(({ word }) => word)
    .filter((word) => !shown.includes(word))
    .join(", ");
}

export function createList({ chosen, topics, themes, signal, onOpen, onMatches }) {
  const largestShare = Math.max(...topics.map(({ document_share }) => document_share));
  const rows = topics.map(({ topic_id }) =>
    el("div.topic-row", {
      role: "option",
      id: `topic-${topic_id}`,
      "aria-selected": "false",
      onclick: () => onOpen(topic_id),
    }),
  );
  let [shown, matches, selected] = [[], null, null];

  const isGrouped = () => order.value === "theme" && !matches;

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
          topic.category &&
            !(isGrouped() && themes.of(topic)?.label === topic.category) && [
              badge(topic.category, "info"),
              " ",
            ],
          furtherWords(topic),
        ),
      ),
      topic.ignored
        ? el("span.hint", "set aside")
        : el("span", percent(topic.document_share), meter(topic.document_share / largestShare)),
      el("span.muted", decimal(topic.coherence)),
    );
  }

  function themeGroup({ label, document_share, colour }, members) {
    const heading = el(
      "div.theme",
      { "aria-hidden": "true" },
      el("span.swatch", { style: `--series: ${colour}` }),
      el("span.clip.name", label),
      el("span.name", document_share != null && percent(document_share)),
    );
    return el(
      "div",
      { role: "group", "aria-label": label },
      heading,
      members.map(({ topic_id }) => rows[topic_id]),
    );
  }

  function arrange() {
    const sorted = matches
      ? [...matches.keys()].map((topicId) => topics[topicId])
      : [...topics].sort((a, b) => a.ignored - b.ignored || ORDERS[order.value](a, b));
    const members = Map.groupBy(sorted, (topic) => themes.of(topic) ?? SET_ASIDE);
    const groups = isGrouped() && [...themes.all(), SET_ASIDE].filter((theme) => members.has(theme));
    shown = (groups ? groups.flatMap((theme) => members.get(theme)) : sorted).map(({ topic_id }) => topic_id);
    shown.forEach(relabel);
    fill(
      box,
      groups
        ? groups.map((theme) => themeGroup(theme, members.get(theme)))
        : shown.map((topicId) => rows[topicId]),
    );
    element.classList.toggle("with-coherence", order.value === "coherence");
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
    "No topic has that name or word",
    "Very rare words and stop words are not in the model's vocabulary.",
  );
  const count = el("span", { role: "status" });
  const order = select(
    { "aria-label": "Order", onchange: arrange },
    Object.keys(ORDERS).map((key) => [key, `By ${key}`]),
  );
  // Themes of one topic each would only say everything twice.
  if (!themes.all().some(({ topic_keys }) => topic_keys.length > 1) && !currentRoute().themes)
    order.value = "share";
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
  const element = el(
    "section.card.topic-list",
    el("div.stack", el("div.row", search, order), feedback),
    el(
      "div.topic-row.head.hint",
      el("span", "Id"),
      count,
      el("span", { title: "The share of the documents whose topic it is." }, "Share"),
      el("span", "Coherence"),
    ),
    box,
    nothing,
  );
  arrange();

  return {
    element,
    relabel,
    first: () => shown[0],
    /** Brings a theme to the top of the list, and gives its largest topic's id. */
    turnTo(theme) {
      order.value = "theme";
      search.value = "";
      search.dispatchEvent(new Event("input"));
      const first = shown.find((topicId) => themes.of(topics[topicId]) === theme);
      box.scrollTop = rows[first].parentNode.getBoundingClientRect().top - box.getBoundingClientRect().top;
      return first;
    },
    arrange() {
      arrange();
      scrollToSelected();
    },
    select(topicId) {
      rows[selected]?.setAttribute("aria-selected", "false");
      selected = topicId;
      rows[selected].setAttribute("aria-selected", "true");
      box.setAttribute("aria-activedescendant", rows[selected].id);
      requestAnimationFrame(scrollToSelected);
    },
  };
}
