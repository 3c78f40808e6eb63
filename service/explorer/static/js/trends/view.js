// The Trends view: shares over time or across a field, what moved, and the documents behind a point.
//
// The address holds every choice: `of`, `by`, `interval`, `across`, `only`, `is` and `dates` make the question;
// `topic`, `at` and `part` pick from its answer.

import { download, inTurn, request } from "../api.js";
import { createChart } from "../charts/chart.js";
import { barsFigure, linesFigure } from "../charts/trends.js";
import { createDocuments, howToKeep } from "../documents.js";
import { el, fill } from "../dom.js";
import { counted } from "../format.js";
import { versionHeading } from "../heading.js";
import { currentRoute, remember } from "../route.js";
import { actionButton, empty, feedbackArea, field, loading, notice, select, showError } from "../widgets.js";
import { LABELS } from "../wording.js";
import { distinctParts, endsEarly, FEW, partLike, seriesOf, sizeOf, startOf, valueName } from "./figures.js";
import { movers, ranked } from "./movers.js";

const COLOURS = 6;
const [MOST_VALUES, MOST_FILTER_VALUES] = [20, 200];
const INTERVALS = ["month", "quarter", "year", "week", "day"].map((name) => [name, name]);
const DATE_ORDERS = [
  ["", "Choose…"],
  ["day_first", "Day first"],
  ["month_first", "Month first"],
  ["year_first", "Year first"],
];

const named = (fields) => fields.map(({ name }) => [name, name]);
/** How `where` names a group. The rest has no such name. */
const keyOf = ({ value, rest }) => (rest ? null : String(value ?? ""));

function inWords(where) {
  const conditions = where.map((each) => each.replace(/^([^=]*)=$/, "$1=blank").replace("=", " is "));
  return where.length ? `, where ${conditions.join(" and ")}` : "";
}

/** A control that keeps its place, and so the keyboard's focus, while its options change. */
function createMenu(label, onChoose) {
  const control = select({ onchange: () => onChoose(control.value) }, []);
  const element = field(label, control);
  element.hidden = true;
  return {
    element,
    /** Gives the value that it shows: the wanted one, else the first; with no options, null. */
    offer(options, wanted) {
      fill(control, [...select({}, options).options]);
      element.hidden = !options.length;
      if (!options.length) return null;
      return (control.value = options.some(([value]) => value === wanted) ? wanted : options[0][0]);
    },
  };
}

/** All the other groups as one. */
function restOf(groups, but) {
  const others = groups.filter((group) => group !== but);
  const size = others.reduce((sum, group) => sum + sizeOf(group), 0);
  const mean = (kind) =>
    Object.fromEntries(
      Object.keys(but[kind]).map((key) => [
        key,
        others.reduce((sum, group) => sum + group[kind][key] * sizeOf(group), 0) / size,
      ]),
    );
  return (
    size && { rest: true, counts: { size }, shares: mean("shares"), category_shares: mean("category_shares") }
  );
}

export async function trendsView({ chosen, signal }) {
  const get = (path, query) => request(path, { query, signal });
  const without = (title, lack) =>
    el("div.stack", versionHeading(chosen), el("div.empty", el("h2", title), howToKeep(chosen, lack)));
  if (!chosen.documents_kept) return without("Trends need documents");
  const [{ fields }, { topics }] = await Promise.all([
    get(`models/${chosen.ref}/fields`),
    get("topics", { model: chosen.ref, top_n: 1 }),
  ]);
  if (!fields.length)
    return without("Trends need columns", "No column, such as a date or a product, was kept.");

  const dates = fields.filter(({ kind }) => kind === "date");
  const others = fields.filter(({ kind }) => kind !== "date");
  const path = `models/${chosen.ref}/breakdown`;
  const [answers, queue] = [new Map(), inTurn()];
  let [asked, targets] = [null, []];

  async function breakdown(query) {
    const key = JSON.stringify(query);
    if (!answers.has(key)) answers.set(key, await get(path, query));
    return answers.get(key);
  }

  function choose(changes) {
    remember({ model: chosen.name, version: chosen.version, ...changes }, true);
    return refresh();
  }
  const menu = (name, label, ...stale) =>
    createMenu(label, (value) =>
      choose({ ...Object.fromEntries(stale.map((key) => [key, null])), [name]: value }),
    );
  const questions = {
    of: menu("of", "Show", "topic"),
    by: menu("by", "By", "at", "part"),
    dates: menu("dates", LABELS.date_order, "at"),
    interval: menu("interval", LABELS.interval, "at"),
    across: menu("across", "Split by", "part"),
    only: menu("only", "Only where", "is"),
    is: menu("is", "Is"),
  };
  const picks = {
    topic: menu("topic", "Topic"),
    at: menu("at", "Look at"),
    part: menu("part", "Within"),
  };

  /** Sets the controls by the address, and gives the breakdown's query; null while the dates are unsettled. */
  async function question(route) {
    const by = questions.by.offer(named([...dates, ...others]), route.by);
    const date = dates.find(({ name }) => name === by);
    const rest = named(others.filter(({ name }) => name !== by));
    const optional = (blank, options) => (options.length ? [["", blank], ...options] : []);
    const only = questions.only.offer(optional("All documents", rest), route.only);
    const query = {
      by,
      interval: questions.interval.offer(date ? INTERVALS : [], route.interval),
      across: questions.across.offer(optional("Nothing", date ? rest : []), route.across),
      date_order: questions.dates.offer(date?.needs_date_order ? DATE_ORDERS : [], route.dates),
      limit: MOST_VALUES,
    };
    const values = only ? (await breakdown({ by: only, limit: MOST_FILTER_VALUES })).groups : [];
    const options = values.filter(({ rest }) => !rest).map((group) => [keyOf(group), valueName(group)]);
    const value = questions.is.offer(options, route.is);
    return query.date_order === "" ? null : { ...query, where: only ? [`${only}=${value}`] : [] };
  }

  /** The day on which all the documents end, if that leaves this period incomplete. */
  async function earlyEnd({ by, interval, date_order }, period) {
    if (interval === "day") return null;
    const { groups } = await breakdown({ by, date_order, interval: "day", where: `${by}=${period}..` });
    const days = groups.map(({ value }) => value);
    return endsEarly(period, interval, days) ? days.at(-1) : null;
  }

  async function load(isLatest) {
    const route = currentRoute();
    const query = await question(route);
    const answer = query && (await breakdown(query));
    const groups = answer?.groups.filter(
      (group) => sizeOf(group) && !(query.interval && group.value == null),
    );
    const end = groups?.length && query.interval ? await earlyEnd(query, groups.at(-1).value) : null;
    if (!isLatest()) return;
    asked = query;
    save.hidden = results.hidden = !groups?.length;
    if (!query) {
      const doubt = "These dates do not settle whether the day, the month or the year comes first.";
      return fill(status, notice(`${doubt} Choose under “${LABELS.date_order}”.`, "warn"));
    }
    fill(
      status,
      answer.warnings.map(({ detail }) => notice(detail, "warn")),
      !groups.length &&
        empty("Nothing to chart", "None of these documents has both a value and a known word."),
    );
    if (groups.length) show(route, answer, groups, end);
  }

  function refresh() {
    results.ariaBusy = true;
    return queue((isLatest) =>
      load(isLatest)
        .catch((error) => {
          save.hidden = results.hidden = true;
          showError(status, error);
        })
        .finally(() => (results.ariaBusy = !isLatest())),
    );
  }

  function show(route, answer, groups, end) {
    const { by, interval, across } = answer;
    const kinds = topics.some(({ category }) => category) ? ["topics", "categories"] : [];
    const byCategory =
      questions.of.offer(
        kinds.map((kind) => [kind, kind]),
        route.of,
      ) === "categories";
    const series = seriesOf(answer, byCategory);

    // Unless the user picks it, a last period that is incomplete or thin is not the one to go by.
    const last = groups.at(-1);
    const isThin = groups.length > 2 && sizeOf(last) < Math.min(FEW, sizeOf(groups.at(-2)) / 2);
    const usual = !interval ? groups[0] : groups.at(groups.length > 2 && (end || isThin) ? -2 : -1);
    const choices = groups.filter(({ rest }) => !rest).map((group) => [keyOf(group), valueName(group)]);
    const at = picks.at.offer(choices, choices.some(([key]) => key === route.at) ? route.at : keyOf(usual));
    const after = groups.find((group) => keyOf(group) === at) ?? usual;
    const before = interval ? groups[groups.indexOf(after) - 1] : restOf(groups, after);

    const moves = before
      ? ranked(series, before, after)
      : series.map((each) => ({ each, by: each.share(after) }));
    const largest = ({ topics }, group) =>
      topics.toSorted((a, b) => group.counts[b.topic_key] - group.counts[a.topic_key])[0];
    const selected =
      series.find(({ topics }) => topics.some(({ topic_key }) => topic_key === route.topic)) ?? moves[0].each;
    const offered = series.flatMap(({ topics }) => topics).map(({ topic_key, label }) => [topic_key, label]);
    const isOffered = offered.some(([key]) => key === route.topic);
    const topicKey = picks.topic.offer(offered, isOffered ? route.topic : largest(selected, after).topic_key);
    const parts = distinctParts(groups);
    const partChoices = parts.filter(({ rest }) => !rest).map((part) => [`=${keyOf(part)}`, valueName(part)]);
    const part = picks.part.offer(across ? [["", `Any ${across}`], ...partChoices] : [], route.part);

    const target = (each, group, like) =>
      !group.rest &&
      !like?.rest && {
        topic: largest(each, (like && partLike(group, like)) ?? group).topic_key,
        at: keyOf(group),
        part: like && `=${keyOf(like)}`,
      };
    const ticks = groups.map((group, at) => ({
      x: interval ? startOf(group.value, interval) : at,
      label: valueName(group),
      size: sizeOf(group),
    }));
    targets = [];
    const trace = (name, each, like) => ({
      name,
      points: groups.map((group, at) => {
        const cell = like ? partLike(group, like) : group;
        const size = cell ? sizeOf(cell) : 0;
        const isShaky = size < FEW || Boolean(end && group === last);
        const index = targets.push(target(each, group, like)) - 1;
        return { ...ticks[at], size, isShaky, share: cell ? each.share(cell) : null, target: index };
      }),
    });
    // In the model's order, so that a series keeps its colour from one pick to the next.
    const byMove = moves.toSorted((a, b) => Math.abs(b.by) - Math.abs(a.by)).map(({ each }) => each);
    const drawn = [...new Set([selected, ...byMove])].slice(0, COLOURS);
    const traces = across
      ? parts.slice(0, COLOURS).map((like) => trace(valueName(like), selected, like))
      : series.filter((each) => drawn.includes(each)).map((each) => trace(each.name, each));
    const subject = across ? `“${selected.name}”` : byCategory ? "Categories" : "Topics";
    const restriction = inWords(asked.where);
    const heading = `${subject} by ${interval ?? by}${across ? ` and ${across}` : ""}${restriction}`;
    fill(title, heading);
    const nAll = across ? parts.length : series.length;
    fill(
      omitted,
      nAll > COLOURS &&
        `${COLOURS} of ${nAll} are drawn: ${across ? "the commonest" : "the chosen one, and those that differ most"}.`,
    );
    chart.element.style.minHeight = `${Math.max(420, interval ? 0 : 120 + 26 * groups.length)}px`;
    chart.draw(
      (size) => ({
        title: heading,
        filename: `${chosen.filename}-trends`,
        ...(interval ? linesFigure : barsFigure)(traces, ticks, size),
      }),
      heading,
    );

    const doubt = end
      ? `${last.value} looks incomplete: the documents end on ${end}.`
      : interval &&
        isThin &&
        after !== last &&
        `${last.value} has only ${counted(sizeOf(last), "document")}.`;
    const isSkipped = after === usual && usual !== last;
    fill(
      summary,
      el(
        "h2",
        before ? `${valueName(after)} against ${interval ? before.value : "all others"}` : valueName(after),
      ),
      doubt && notice(`${doubt}${isSkipped ? ` So this looks at ${after.value}.` : ""}`, "warn"),
      before
        ? movers({
            series,
            selected,
            before,
            after,
            across,
            noun: byCategory ? "Category" : "Topic",
            captions: interval ? ["Rose most", "Fell most"] : ["More common here", "Less common here"],
            onPick: (each, like) => open(target(each, after, like)),
          })
        : el("p.muted", `There is no ${interval ? "earlier period" : "other value"} to compare with.`),
    );

    const where = [...asked.where, `${by}=${at}`, ...(part ? [across + part] : [])];
    documents.show(
      topics.find(({ topic_key }) => topic_key === topicKey),
      { where, date_order: asked.date_order },
      inWords(where),
    );
  }

  const open = (target) => target && choose(target).then(documents.reveal);
  const elements = (menus) => Object.values(menus).map(({ element }) => element);
  const [status, feedback] = [el("div.stack", loading()), feedbackArea()];
  const [title, omitted, summary] = [el("h2"), el("p.hint"), el("section.card", { "aria-label": "Changes" })];
  const documents = createDocuments({ chosen, topics, signal });
  const chart = createChart({
    name: "Trend chart",
    caption: "Mean share of a document. Click for the documents. Hollow points are thin or incomplete.",
    signal,
    onPoint: (index) => open(targets[index]),
  });
  const save = actionButton(
    "button.button.small",
    "Download table as CSV",
    feedback,
    () => download(path, `${chosen.filename}-trends.csv`, { query: { ...asked, format: "csv" } }),
    { hidden: true },
  );
  const results = el(
    "div.stack.results",
    { hidden: true },
    el(
      "div.trends",
      el("section.card", el("div", title, omitted), chart.element, el("div.fields", elements(picks))),
      summary,
    ),
    documents.element,
  );
  refresh();

  return el(
    "div.stack",
    el("div.row.spread", versionHeading(chosen), save),
    feedback,
    el("div.card", el("div.fields.question", elements(questions))),
    status,
    results,
  );
}
