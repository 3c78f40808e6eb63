// The Trends view: shares over time or across a field, what moved, and the documents behind a point.
//
// The address holds every choice: `of`, `by`, `interval`, `across`, `only`, `is`, `dates` and `at` make the
// question; `topic` (a key or a category) and `part` pick from its answer.

import { download, inTurn, request } from "../api.js";
import { createChart } from "../charts/chart.js";
import { barsFigure, linesFigure } from "../charts/trends.js";
import { createDocuments, howToKeep } from "../documents.js";
import { el, fill } from "../dom.js";
import { versionHeading } from "../heading.js";
import { currentRoute, remember } from "../route.js";
import { actionButton, empty, feedbackArea, field, loading, notice, select, showError } from "../widgets.js";
import { LABELS } from "../wording.js";
import { difference, movers, valueName } from "./movers.js";

const COLOURS = 6;
const FEW = 30; // documents; a point of fewer is drawn hollow
const [MOST_VALUES, MOST_FILTER_VALUES] = [20, 200];
const asOptions = (names) => names.map((name) => [name, name]);
const INTERVALS = [["", "Automatic"], ...asOptions(["day", "week", "month", "quarter", "year"])];
const DATE_ORDERS = [
  ["", "Choose…"],
  ["day_first", "Day first"],
  ["month_first", "Month first"],
  ["year_first", "Year first"],
];

const named = (fields) => asOptions(fields.map(({ name }) => name));
/** How `where` names a group. The rest has no such name. */
const keyOf = ({ value, rest }) => (rest ? null : String(value ?? ""));

/** What the address gets from a click. */
const target = (series, group, part) =>
  !group.rest && !part?.rest && { topic: series.key, at: keyOf(group), part: part && `=${keyOf(part)}` };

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
  const subjects = topics.some(({ category }) => category) ? asOptions(["topics", "categories"]) : [];
  if (topics.every(({ category, ignored }) => category || ignored)) subjects.reverse();
  const [answers, queue] = [new Map(), inTurn()];
  let [asked, targets] = [null, []];

  async function ask(question, query) {
    const key = JSON.stringify([question, query]);
    if (!answers.has(key)) answers.set(key, await get(`models/${chosen.ref}/${question}`, query));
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
    only: menu("only", "Only where", "is", "at"),
    is: menu("is", "Is", "at"),
  };
  const picks = {
    topic: menu("topic", "Follow"),
    at: menu("at", "Look at"),
    part: menu("part", "Within"),
  };

  /** Sets the controls by the address, and gives the query; null while the dates are unsettled. */
  async function question(route) {
    const by = questions.by.offer(named([...dates, ...others]), route.by);
    const date = dates.find(({ name }) => name === by);
    const rest = named(others.filter(({ name }) => name !== by));
    const optional = (blank, options) => (options.length ? [["", blank], ...options] : []);
    const only = questions.only.offer(optional("Anything", rest), route.only);
    const query = {
      of: questions.of.offer(subjects, route.of),
      by,
      interval: questions.interval.offer(date ? INTERVALS : [], route.interval) || null,
      across: questions.across.offer(optional("Nothing", date ? rest : []), route.across) || null,
      date_order: questions.dates.offer(date?.needs_date_order ? DATE_ORDERS : [], route.dates),
      limit: MOST_VALUES,
      at: route.at == null ? null : [route.at], // In a list, so that a blank one is sent too.
    };
    const values = only ? (await ask("breakdown", { by: only, limit: MOST_FILTER_VALUES })).groups : [];
    const options = values.filter(({ rest }) => !rest).map((group) => [keyOf(group), valueName(group)]);
    const value = questions.is.offer(options, route.is);
    return query.date_order === "" ? null : { ...query, where: only ? [`${only}=${value}`] : [] };
  }

  async function load(isLatest) {
    const route = currentRoute();
    const query = await question(route);
    const answer = query && (await ask("trends", query));
    if (!isLatest()) return;
    asked = query;
    save.hidden = results.hidden = !answer?.series.length;
    if (!query) {
      const doubt = "These dates do not settle whether the day, the month or the year comes first.";
      return fill(status, notice(`${doubt} Choose under “${LABELS.date_order}”.`, "warn"));
    }
    fill(
      status,
      answer.warnings.map(({ detail }) => notice(detail, "warn")),
      !answer.series.length &&
        empty("Nothing to chart", "None of these documents has both a value and a topic."),
    );
    if (answer.series.length) show(route, answer);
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

  function show(route, answer) {
    const { of, by, interval, across, groups, series } = answer;
    const choices = (found) =>
      found.filter(({ rest }) => !rest).map((each) => [keyOf(each), valueName(each)]);
    const at = picks.at.offer(choices(groups), answer.at);
    const inOrder = series.toSorted((a, b) => a.label.localeCompare(b.label));
    const selected = series.find(({ key }) => key === route.topic) ?? series[0];
    picks.topic.offer(
      inOrder.map(({ key, label }) => [key, label]),
      selected.key,
    );
    const parts = choices(selected.parts).map(([key, name]) => [`=${key}`, name]);
    const part = picks.part.offer(across ? [["", `Any ${across}`], ...parts] : [], route.part);
    const after = groups.find((group) => keyOf(group) === at) ?? groups[0];
    draw(answer, selected, inOrder);

    const names = [answer.against ?? "All others", interval ? answer.at : valueName(after)];
    const canCompare = selected.change.n_before > 0;
    fill(
      summary,
      el("h2", canCompare ? `${names[1]} against ${answer.against ?? "all others"}` : names[1]),
      canCompare
        ? movers(answer, { selected, names, onPick: (each, like) => open(target(each, after, like)) })
        : el("p.muted", `There is no ${interval ? "earlier period" : "other value"} to compare with.`),
    );

    const where = [...asked.where, `${by}=${at}`, ...(part ? [across + part] : [])];
    const { key, label } = selected;
    const keys = topics.filter(({ category }) => category === key).map(({ topic_key }) => topic_key);
    documents.show(
      of === "topics" ? topics.find(({ topic_key }) => topic_key === key) : { category: key, label, keys },
      { where, date_order: asked.date_order },
      inWords(where),
    );
  }

  /** The series are drawn in the order given, so that each keeps its colour from one pick to the next. */
  function draw({ of, by, interval, across, groups }, selected, series) {
    const ticks = groups.map((group, at) => ({
      x: interval ? Date.parse(group.first_day) : at,
      label: valueName(group),
      size: selected.n_documents[at],
    }));
    targets = [];
    const trace = (name, each, part) => ({
      name,
      points: groups.map((group, at) => {
        const [size, share] = [(part ?? each).n_documents[at], (part ?? each).shares[at]];
        const index = targets.push(target(each, group, part)) - 1;
        return { ...ticks[at], size, share, isShaky: size < FEW || !group.sound, target: index };
      }),
    });
    const byMove = series.toSorted((a, b) => Math.abs(difference(b)) - Math.abs(difference(a)));
    const moved = selected.parts.filter(({ value }) => value != null && value === selected.most_in);
    const [all, foremost] = across
      ? [selected.parts, [...moved, ...selected.parts]]
      : [series, [selected, ...byMove]];
    const drawn = [...new Set(foremost)].slice(0, COLOURS);
    const traces = all
      .filter((each) => drawn.includes(each))
      .map((each) => (across ? trace(valueName(each), selected, each) : trace(each.label, each)));

    const subject = across ? `“${selected.label}”` : of === "topics" ? "Topics" : "Categories";
    const heading = `${subject} by ${interval ?? by}${across ? ` and ${across}` : ""}${inWords(asked.where)}`;
    const which = across
      ? "the commonest, and any that moved most"
      : "the chosen one, and those that differ most";
    fill(title, heading);
    fill(omitted, all.length > COLOURS && `${COLOURS} of ${all.length} are drawn: ${which}.`);
    chart.element.style.minHeight = `${Math.max(420, interval ? 0 : 120 + 26 * groups.length)}px`;
    chart.draw(
      (size) => ({
        title: heading,
        filename: `${chosen.filename}-trends`,
        ...(interval ? linesFigure : barsFigure)(traces, ticks, size),
      }),
      heading,
    );
  }

  const open = (target) => target && choose(target).then(documents.reveal);
  const elements = (menus) => Object.values(menus).map(({ element }) => element);
  const [status, feedback] = [el("div.stack", loading()), feedbackArea()];
  const [title, omitted, summary] = [el("h2"), el("p.hint"), el("section.card", { "aria-label": "Changes" })];
  const documents = createDocuments({ chosen, topics, signal });
  const chart = createChart({
    name: "Trend chart",
    caption: "Share of the documents. Click to read them. Hollow points are thin or incomplete.",
    signal,
    onPoint: (index) => open(targets[index]),
  });
  const save = actionButton(
    "button.button.small",
    "Download table as CSV",
    feedback,
    () =>
      download(`models/${chosen.ref}/trends`, `${chosen.filename}-trends.csv`, {
        query: { ...asked, format: "csv" },
      }),
    { hidden: true },
  );
  const results = el(
    "div.stack.results",
    { hidden: true },
    el(
      "div.trends",
      el("section.card", el("div", title, omitted), chart.element, el("div.fields.roomy", elements(picks))),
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
