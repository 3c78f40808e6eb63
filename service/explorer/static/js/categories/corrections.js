// A model's stored corrections. They are personal data, so each can be read and erased.

import { KeyRefused, request } from "../api.js";
import { el, fill } from "../dom.js";
import { counted, moment, whole } from "../format.js";
import { actionButton, badge, feedbackArea, showError } from "../widgets.js";
import { retrainButton } from "./correcting.js";

const PAGE_SIZE = 20;

export function correctionsCard(chosen, signal) {
  const path = `models/${chosen.name}/corrections`;
  const [title, body, feedback] = [el("h2", "Corrections"), el("div.stack"), feedbackArea()];
  const button = (text, action) => actionButton("button.button.small", text, feedback, action);

  function entry({ id, text, category, created_at }, offset) {
    const erase = () => request(`${path}/${id}`, { method: "DELETE" }).then(() => load(offset));
    return el(
      "li",
      el("p.excerpt", { dir: "auto" }, text),
      el(
        "div.row",
        [category].flat().map((name) => badge(name, "info")),
        el("span.hint.grow", moment(created_at)),
        button("Erase", erase),
      ),
    );
  }

  async function eraseAll(total) {
    const question = `Erase ${counted(total, "correction")} of ${chosen.name}? This cannot be undone.`;
    if (confirm(question)) await request(path, { method: "DELETE" }).then(() => load(0));
  }

  async function load(offset, unasked = false) {
    const { corrections, total } = await request(path, {
      query: { limit: PAGE_SIZE, offset },
      signal,
      unasked,
    });
    if (offset && !corrections.length) return load(offset - PAGE_SIZE);
    fill(title, `Corrections (${whole(total)})`);
    if (!total) {
      return fill(
        body,
        el("p.muted", "Correct a wrong answer under Classify, or label recent documents under Evaluate."),
      );
    }
    fill(
      body,
      el(
        "div.row.spread",
        retrainButton(chosen, feedback),
        button("Erase all", () => eraseAll(total)),
      ),
      el(
        "ul.entries",
        corrections.map((correction) => entry(correction, offset)),
      ),
      el(
        "div.row",
        offset > 0 && button("Newer", () => load(offset - PAGE_SIZE)),
        offset + PAGE_SIZE < total && button("Older", () => load(offset + PAGE_SIZE)),
      ),
    );
  }

  load(0, true).catch((error) => {
    if (!(error instanceof KeyRefused)) showError(feedback, error);
    fill(
      body,
      el(
        "div",
        button("Show corrections", () => load(0)),
      ),
    );
  });
  return el(
    "section.card",
    { "aria-label": "Corrections" },
    el(
      "div",
      title,
      el("p.hint", "What people say the right answer was. Every later training learns from them."),
    ),
    feedback,
    body,
  );
}
