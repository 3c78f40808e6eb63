// Finding topics by a word that they use, by their label, or by their id.

import { latestOnly, request } from "../api.js";
import { el, fill } from "../dom.js";
import { showError } from "../widgets.js";

const TYPING_PAUSE_MS = 150;

/** The service knows the whole vocabulary; the page adds labels and top words that are half typed. */
async function find(text, chosen, topics, signal) {
  const users = await request("topics", { query: { model: chosen.ref, word: text, top_n: 1 }, signal });
  // Every topic gives every word some weight; the long tail is smoothing, not use.
  const floor = users.topics[0]?.word_weight / 50;
  const matches = new Map(users.topics.filter((t) => t.word_weight >= floor).map((t) => [t.topic_id, t.word_weight]));
  const typed = text.toLowerCase();
  for (const { topic_id, label, named, words } of topics) {
    const isMatch =
      String(topic_id) === typed ||
      (named && label.toLowerCase().includes(typed)) ||
      words.some(({ word }) => word.toLowerCase().startsWith(typed));
    if (isMatch && !matches.has(topic_id)) matches.set(topic_id, null);
  }
  return matches;
}

/** `onMatches` gets a map from topic id to the word's weight there, best first; null once the box is empty. */
export function createSearch({ chosen, topics, signal, feedback, onMatches }) {
  const nextSignal = latestOnly(signal);
  let timer = 0;

  function oninput({ target }) {
    const text = target.value.trim();
    const searching = nextSignal();
    clearTimeout(timer);
    fill(feedback);
    if (!text) return onMatches(null);
    timer = setTimeout(() => find(text, chosen, topics, searching).then(onMatches, (error) => showError(feedback, error)), TYPING_PAUSE_MS);
  }

  return el("input.grow", { type: "search", placeholder: "Search for a word", "aria-label": "Search for a word", maxlength: 100, oninput });
}
