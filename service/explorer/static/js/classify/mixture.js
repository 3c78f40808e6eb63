// One document's topics, and its text with each word in its topic's colour.

import { el } from "../dom.js";
import { counted, percent, whole } from "../format.js";
import { empty, notice } from "../widgets.js";
import { answer } from "./answer.js";

/** How many topics get a colour of their own; more could not be told apart. */
export const COLOURS = 6;
const SMALLEST_PART = 0.01;
const MOST_MARKED_WORDS = 20_000;

const tint = (series) => `--series: var(--series-${series})`;

export function colouredText(text, spans, seriesOf, topics) {
  // The service counts code points; a JavaScript string is indexed by UTF-16 units.
  const characters = [...text];
  const slice = (start, end) => characters.slice(start, end).join("");
  const pieces = [];
  let position = 0;
  for (const { start, end, topic_id } of spans.slice(0, MOST_MARKED_WORDS)) {
    if (start < position) continue;
    const series = seriesOf(topic_id);
    const attributes = {
      style: tint(series),
      "data-series": series,
      title: `Topic ${topic_id}: ${topics[topic_id].label}`,
    };
    pieces.push(slice(position, start), el("mark", attributes, slice(start, end)));
    position = end;
  }
  return el(
    "div.coloured",
    { dir: "auto", tabindex: 0, role: "group", "aria-label": "Text coloured by topic" },
    pieces,
    slice(position),
  );
}

/** The topics worth a colour, then the rest as one part. */
function partsOf({ explain }, topics) {
  const parts = explain.topics
    .filter(({ probability }, rank) => rank === 0 || probability >= SMALLEST_PART)
    .slice(0, COLOURS)
    .map(({ topic_id, probability, words }, series) => ({
      topic_id,
      probability,
      series,
      label: topics[topic_id].label,
      note: `Topic ${topic_id} · from ${words
        .slice(0, 5)
        .map(({ word }) => word)
        .join(", ")}`,
    }));
  const rest = 1 - parts.reduce((sum, { probability }) => sum + probability, 0);
  return parts.length < topics.length
    ? [...parts, { probability: rest, series: "other", label: "All other topics" }]
    : parts;
}

/** `correction` stands under the answer. */
export function mixture(text, result, topics, correction) {
  if (result.status === "no_known_words") {
    const reason = "None of these words is in the model's vocabulary, so the text has no topic.";
    return [empty("No known words", reason), correction];
  }
  const parts = partsOf(result, topics);
  const seriesOf = (topicId) => parts.find(({ topic_id }) => topic_id === topicId)?.series ?? "other";
  const coloured = colouredText(text, result.explain.spans, seriesOf, topics);

  // Picking a topic dims the other words, which also serves those who cannot tell the colours apart.
  function pick(button, series) {
    const picked = button.ariaPressed !== "true";
    for (const other of buttons) other.ariaPressed = picked && other === button;
    for (const mark of coloured.children)
      mark.classList.toggle("dimmed", picked && mark.dataset.series !== String(series));
  }
  const buttons = parts.map(({ series, label, note, probability }) =>
    el(
      "button.part",
      {
        type: "button",
        style: tint(series),
        "aria-pressed": "false",
        onclick: (event) => pick(event.currentTarget, series),
      },
      el("span.swatch"),
      el("span", el("span.clip.name", label), note && el("span.clip.hint", note)),
      el("span", percent(probability)),
    ),
  );

  return [
    answer(result),
    correction,
    el(
      "div.row.spread",
      el("h2", "Topic mixture"),
      el(
        "span.hint",
        { role: "status" },
        `${whole(result.n_known)} of ${counted(result.n_tokens, "word")} known`,
      ),
    ),
    result.status === "not_converged" &&
      notice("The mixture had not quite settled; its figures are approximate.", "warn"),
    el(
      "div.mixture",
      parts.map(({ series, probability }) =>
        el("span", { style: `${tint(series)}; flex: ${1000 * probability}` }),
      ),
    ),
    el("div.parts", buttons),
    coloured,
    result.explain.spans.length > MOST_MARKED_WORDS &&
      el("p.hint", `The first ${whole(MOST_MARKED_WORDS)} known words are coloured.`),
  ];
}
