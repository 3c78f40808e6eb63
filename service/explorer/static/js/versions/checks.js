// What training found out about a version: how often it is right, and why it did not go live.

import { el } from "../dom.js";
import { percent } from "../format.js";
import { notice, worded } from "../widgets.js";

/** A row for `figures`. */
export const accuracyFigure = (quality) =>
  quality?.accuracy != null && [
    "Accuracy",
    percent(quality.accuracy),
    "The share of the sorted documents that get their category, judged without having learned from them.",
  ];

/** Each reason ends with the same way to overrule it, which is worth saying once. */
function withoutRepeats(reasons) {
  const sentences = reasons.map(({ detail }) => detail.split(/(?<=\.) /));
  const isLast = (sentence, at) => !sentences.slice(at + 1).some((later) => later.includes(sentence));
  return sentences.map((own, at) => own.filter((sentence) => isLast(sentence, at)).join(" "));
}

/** Of a job or a version. */
export const heldBack = ({ held_back }) =>
  held_back?.length > 0 &&
  el(
    "div.notice.warn",
    { role: "status" },
    el("p.name", "Why it was held back"),
    withoutRepeats(held_back).map((reason) => el("p", worded(reason))),
  );

/** The warnings that `heldBack` does not give. */
export const warningsOf = ({ warnings, held_back }) =>
  warnings
    .filter(({ code }) => !held_back?.some((reason) => reason.code === code))
    .map(({ detail }) => notice(detail, "warn"));
