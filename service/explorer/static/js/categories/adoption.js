// Setting many topics' categories: every change is listed first, and they are made all or not at all.

import { request } from "../api.js";
import { ask } from "../dialog.js";
import { el } from "../dom.js";
import { counted } from "../format.js";
import { orNone, scrollingTable } from "../tables.js";

/** `wanted` maps a topic's key to its category. Gives `[topic, category]` for those that have another. */
export const changesTo = (topics, wanted) =>
  topics
    .map((topic) => [topic, wanted.get(topic.topic_key) ?? topic.category])
    .filter(([topic, category]) => topic.category !== category);

export const listChanges = ({ version, live }, changes) => [
  el(
    "p",
    `This sets the category of ${counted(changes.length, "topic")}. `,
    live
      ? "Callers get the new answers at once, and other versions that have these topics follow."
      : `Only version ${version} changes, and the live version stays as it is.`,
  ),
  scrollingTable(
    "Changes of category",
    ["Topic", "Now", "Becomes"],
    changes.map(([{ label, category: now }, category]) => [label, orNone(now), category]),
    3,
  ),
];

export async function makeChanges({ name, version }, changes) {
  const topics = Object.fromEntries(changes.map(([{ topic_key }, category]) => [topic_key, category]));
  await request(`models/${name}/categories`, { method: "PATCH", json: { version, topics } });
  for (const [topic, category] of changes) topic.category = category;
}

export const askToAdopt = ({ title, chosen, changes, onDone }) =>
  ask({
    title,
    content: listChanges(chosen, changes),
    confirm: "Adopt",
    action: () => makeChanges(chosen, changes).then(onDone),
  });
