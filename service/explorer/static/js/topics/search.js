// Finding topics by their name, key, id or category, or by a word that they use.

import { latestOnly, request } from "../api.js";
import { el, fill } from "../dom.js";
import { currentRoute, remember } from "../route.js";
import { showError } from "../widgets.js";

const TYPING_PAUSE_MS = 150;

const SHORTEST_STEM = 4;

const folded = (text) => text.normalize("NFKC").toLowerCase();

/** The service knows the whole vocabulary. The page adds names, and top words in another form or half typed. */
async function find(text, chosen, topics, signal) {
  const users = await request("topics", { query: { model: chosen.ref, word: text, top_n: 1 }, signal });
  const uses = users.topics.map(({ match }) => match).sort((a, b) => b.share - a.share);
  const typed = folded(text);
  const isAlike = (word) =>
    word.startsWith(typed) || (word.length >= SHORTEST_STEM && typed.startsWith(word));
  const holds = (name) => folded(name ?? "").includes(typed);
  const found = [
    ...topics.filter(({ topic_id, topic_key, label }) =>
      [`${topic_id}`, topic_key, label].map(folded).includes(typed),
    ),
    ...topics.filter(({ named, label, category }) => (named && holds(label)) || holds(category)),
    ...uses,
    ...topics.filter(({ label, words }) => holds(label) || words.some(({ word }) => isAlike(folded(word)))),
  ];
  return new Map(found.map(({ topic_id }) => [topic_id, uses.find((use) => use.topic_id === topic_id)]));
}

/** `onMatches` gets a map from topic id to the word's use there, best first; null once the box is empty. */
export function createSearch({ chosen, topics, signal, feedback, onMatches, onOpen }) {
  const nextSignal = latestOnly(signal);
  let timer = 0;

  async function search(text, thenOpen) {
    try {
      const matches = text ? await find(text, chosen, topics, nextSignal()) : null;
      if (signal.aborted) return;
      remember({ find: text || null });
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
    if (text && !thenOpen) timer = setTimeout(search, TYPING_PAUSE_MS, text);
    else search(text, thenOpen);
  }

  const { find: value } = currentRoute();
  if (value) search(value);
  return el("input.grow", {
    value,
    type: "search",
    placeholder: "Name or word",
    "aria-label": "Find a topic or word",
    maxlength: 100,
    oninput: (event) => ask(event, false),
    onkeydown: (event) => event.key === "Enter" && !event.isComposing && ask(event, true),
  });
}
