// Finding topics by a word that they use, by their label or category, or by their id.

import { latestOnly, request } from "../api.js";
import { el, fill } from "../dom.js";
import { showError } from "../widgets.js";

const TYPING_PAUSE_MS = 150;

/** The service knows the whole vocabulary; the page adds labels and top words that are half typed. */
async function find(text, chosen, topics, signal) {
  const users = await request("topics", { query: { model: chosen.ref, word: text, top_n: 1 }, signal });
  const uses = users.topics.map(({ match }) => match).sort((a, b) => b.share - a.share);
  const matches = new Map(uses.map((use) => [use.topic_id, use]));
  const typed = text.toLowerCase();
  for (const { topic_id, label, named, category, words } of topics) {
    const isMatch =
      String(topic_id) === typed ||
      (named && label.toLowerCase().includes(typed)) ||
      category?.toLowerCase().includes(typed) ||
      words.some(({ word }) => word.toLowerCase().startsWith(typed));
    if (isMatch && !matches.has(topic_id)) matches.set(topic_id, null);
  }
  return matches;
}

/** `onMatches` gets a map from topic id to the word's use there, best first; null once the box is empty. */
export function createSearch({ chosen, topics, signal, feedback, onMatches, onOpen }) {
  const nextSignal = latestOnly(signal);
  let timer = 0;

  async function search(text, thenOpen) {
    try {
      const matches = text ? await find(text, chosen, topics, nextSignal()) : null;
      onMatches(matches);
      if (thenOpen && matches?.size) onOpen(matches.keys().next().value);
    } catch (error) {
      showError(feedback, error);
    }
  }

  function ask({ target }, thenOpen) {
    const text = target.value.trim();
    nextSignal();
    clearTimeout(timer);
    fill(feedback);
    timer = setTimeout(search, text && !thenOpen ? TYPING_PAUSE_MS : 0, text, thenOpen);
  }

  return el("input.grow", {
    type: "search",
    placeholder: "Find a word",
    "aria-label": "Find a word",
    maxlength: 100,
    oninput: (event) => ask(event, false),
    onkeydown: (event) => event.key === "Enter" && !event.isComposing && ask(event, true),
  });
}
