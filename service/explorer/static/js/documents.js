// A topic's or a category's kept documents, a page at a time, with its words marked.

import { inTurn, request } from "./api.js";
import { colouredText } from "./classify/mixture.js";
import { el, fill } from "./dom.js";
import { percent, whole } from "./format.js";
import { link, reload } from "./route.js";
import { actionButton, feedbackArea, select, showError } from "./widgets.js";
import { LABELS } from "./wording.js";

const PAGE_SIZE = 6;
const LONGEST_TEXT = 10_000;
const ORDERS = [
  ["typical", "Most typical first"],
  ["random", "In random order"],
];

/** How to get documents, or their fields, for a version without them. */
export const howToKeep = ({ name }, lack = "This version's documents were not kept, or were erased.") => [
  el(
    "p.muted",
    `${lack} Upload the file again under Train, with “${LABELS.keep_documents}” ticked. For trends, also tick ` +
      `a date or another column under “${LABELS.keep_columns}”. Surviving topics keep their names.`,
  ),
  el("div", el("a.button", { href: link({ view: "train", model: name }) }, "Go to training")),
];

function eraseButton(chosen, feedback) {
  const question =
    `Erase the documents of ${chosen.name}, version ${chosen.version}? This cannot be undone. ` +
    "The model still works. Other versions' documents stay, and so do the files stored under Train.";
  return actionButton("button.button.small", "Erase this version's documents", feedback, async () => {
    if (!confirm(question)) return;
    await request(`models/${chosen.ref}/documents`, { method: "DELETE" });
    reload();
  });
}

/**
 * `show(topic, {where, date_order}, note)`: the selection is the API's, and `note` puts it in words.
 * In place of a topic it takes a category, as `{category, label, keys}`.
 */
export function createDocuments({ chosen, topics, signal }) {
  const title = el("h2", { tabindex: -1 });
  const [list, position, feedback] = [el("ul.pages"), el("span.hint", { role: "status" }), feedbackArea()];
  const order = select({ "aria-label": "Order of documents", onchange: () => turnTo(0) }, ORDERS);
  const queue = inTurn();
  let [topic, selection, note, offset, total] = [null, {}, "", 0, 0];

  function entry({ id, text, probability, fields }, shown, spans) {
    const facts = Object.entries({ ...(id != null && { id }), ...fields }).filter(
      ([, value]) => value != null,
    );
    const keys = topic.keys ?? [topic.topic_key];
    const own = spans.filter(({ topic_id }) => keys.includes(topics[topic_id].topic_key));
    return el(
      "li",
      el(
        "p.row.hint",
        el("span.badge.info", `${percent(probability)} this ${topic.keys ? "category" : "topic"}`),
        facts.map(([name, value]) => el("span", `${name}: `, el("bdi.name", String(value)))),
      ),
      colouredText(shown, own, () => 0, topics),
      shown !== text && el("p.hint", `These are its first ${whole(LONGEST_TEXT)} characters.`),
    );
  }

  async function load(start, unasked, isLatest) {
    const [path, subject] = topic.keys
      ? [`models/${chosen.ref}/documents`, { category: topic.category }]
      : [`topics/${topic.topic_key}/documents`, { model: chosen.ref }];
    const query = { ...subject, order: order.value, limit: PAGE_SIZE, offset: start, ...selection };
    const page = await request(path, { query, signal, unasked });
    const texts = page.items.map(({ text }) =>
      [...text.slice(0, 2 * LONGEST_TEXT)].slice(0, LONGEST_TEXT).join(""),
    );
    const json = { model: chosen.ref, documents: texts, include: ["explain"] };
    // A text that cannot be marked is still worth reading.
    const marked =
      texts.length &&
      (await request("infer", { method: "POST", json, signal }).catch((error) => showError(feedback, error)));
    if (!isLatest()) return;
    [offset, total] = [start, page.total];
    fill(
      list,
      page.items.map((item, at) => entry(item, texts[at], marked?.results[at].explain?.spans ?? [])),
    );
    const range = `${whole(start + 1)}–${whole(start + texts.length)} of ${whole(total)}`;
    fill(position, total ? range : "No document here belongs to it.");
    pager.hidden = total <= PAGE_SIZE;
    [previous.ariaDisabled, next.ariaDisabled] = [start === 0, start + PAGE_SIZE >= total];
  }

  function turnTo(start, unasked = false) {
    fill(feedback);
    fill(position, "Loading…");
    queue((isLatest) =>
      load(start, unasked, isLatest).catch((error) => {
        if (!isLatest()) return;
        fill(position);
        showError(feedback, error);
        feedback.append(
          el("button.button", { type: "button", onclick: () => turnTo(start) }, "Show documents"),
        );
      }),
    );
  }

  const [previous, next] = Object.entries({ Previous: -PAGE_SIZE, Next: PAGE_SIZE }).map(([text, step]) => {
    const onclick = () => offset + step >= 0 && offset + step < total && turnTo(offset + step);
    return el("button.button.small", { type: "button", onclick }, text);
  });
  const pager = el("div.row.pager", { hidden: true }, previous, next);
  const retitle = () => fill(title, `Documents of “${topic.label}”${note}`);
  const element = el(
    "section.card.documents",
    { "aria-label": "Documents" },
    title,
    chosen.documents_kept
      ? [
          el("div.row", order, el("span.grow"), position, pager),
          feedback,
          list,
          el("div", eraseButton(chosen, feedback)),
        ]
      : howToKeep(chosen),
  );

  return {
    element,
    retitle,
    show(...asked) {
      [topic, selection = {}, note = ""] = asked;
      retitle();
      fill(list);
      total = 0;
      if (chosen.documents_kept) turnTo(0, true);
    },
    reveal() {
      title.focus({ preventScroll: true });
      element.scrollIntoView({ block: "start" });
    },
  };
}
