// What a job set aside as boilerplate. A model holds no text, so its notice only points into the file.

import { firstLines } from "../api.js";
import { shortened } from "../charts/chart.js";
import { el, fill } from "../dom.js";
import { actionButton } from "../widgets.js";

const PLACE = /character ([\d,]+) of documents\[(\d+)\]/g;
const QUOTED = 160; // characters

/** A button that gives way to the passages, read from the job's `upload`; or nothing, if there are none. */
export function boilerplatePassages(job, upload, feedback) {
  const detail = job.warnings.find(({ code }) => code === "boilerplate")?.detail ?? "";
  const places = [...detail.matchAll(PLACE)].map(([, character, position]) => ({
    start: character.replaceAll(",", "") - 1,
    position: Number(position),
  }));

  async function show() {
    const query = { ...upload.query, model: `${job.model}@${job.version}`, format: "jsonl", include: "text" };
    const count = 1 + Math.max(...places.map(({ position }) => position));
    const lines = await firstLines("infer/file", { method: "POST", file: upload.file, query }, count);
    const quotes = places.map(({ start, position }) =>
      [...JSON.parse(lines[position]).text].slice(start).join(""),
    );
    fill(
      element,
      el("p.hint", "The passages that were set aside begin like this:"),
      quotes.map((quote) => el("blockquote.samples", { dir: "auto" }, shortened(quote, QUOTED))),
    );
  }

  const element = el(
    "div.passages",
    actionButton("button.button.small", "Show the boilerplate", feedback, show),
  );
  return places.length > 0 && element;
}
