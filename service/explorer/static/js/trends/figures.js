// What a breakdown says: its series, its periods, and the change between two groups.

const DAY = 86_400_000;

/** A share of fewer documents than this is too unsteady to go by. */
export const FEW = 30;

export const valueName = ({ value, rest }) => (rest ? "All others" : String(value ?? "No value"));

/** The topics or the categories, each as `{key, name, topics, share(group)}`. */
export function seriesOf({ topics }, byCategory) {
  if (!byCategory) {
    return topics.map((topic) => ({
      key: topic.topic_key,
      name: topic.label,
      topics: [topic],
      share: ({ shares }) => shares[topic.topic_key],
    }));
  }
  const categories = new Set(topics.map(({ category }) => category).filter(Boolean));
  return [...categories].map((name) => ({
    key: name,
    name,
    topics: topics.filter(({ category }) => category === name),
    share: ({ category_shares }) => category_shares[name],
  }));
}

/** Shares are means over the documents that have a known word. */
export const sizeOf = ({ counts }) => Object.values(counts).reduce((sum, count) => sum + count, 0);

/** In days since 1970, the first day of a period such as 2024-Q1, or of the one `later` periods on. */
export function startOf(period, interval, later = 0) {
  const [year, part, day] = period.match(/\d+/g).map(Number);
  const days = (month, date = 1, years = 0) => Date.UTC(year + years, month, date) / DAY;
  const weekday = (new Date(days(0, 4) * DAY).getUTCDay() + 6) % 7;
  return {
    day: days(part - 1, day + later),
    week: days(0, 4 - weekday + 7 * (part - 1 + later)), // ISO week 1 holds 4 January
    month: days(part - 1 + later),
    quarter: days(3 * (part - 1 + later)),
    year: days(0, 1, later),
  }[interval];
}

/** Whether a period's `days` with documents stop well short of its end. A quiet weekend does not count. */
export function endsEarly(period, interval, days) {
  const [start, end] = [startOf(period, interval), startOf(period, interval, 1)];
  // Dates such as 2024-03 are read as the first of the month, and stand for all of it.
  const areMonths = days.length > 1 && days.every((day) => day.endsWith("-01"));
  const missing = end - startOf(days.at(-1), areMonths ? "month" : "day", 1);
  return missing > Math.max(2, (end - start) / 10);
}

/** A series' shares in two groups. No share varies more than a proportion does, which bounds the error. */
export function change(series, before, after) {
  const [from, to] = [series.share(before), series.share(after)];
  const [m, n] = [sizeOf(before), sizeOf(after)];
  const pooled = (from * m + to * n) / (m + n);
  const error = Math.sqrt(Math.max(0, pooled * (1 - pooled)) * (1 / m + 1 / n));
  return { from, to, by: to - from, isClear: Math.abs(to - from) > 2 * error };
}

export const partLike = (group, { value, rest }) =>
  group.parts.find((part) => part.value === value && part.rest === rest && sizeOf(part));

/** One part for each value of the second field, those with the most documents first. */
export function distinctParts(groups) {
  const found = new Map();
  for (const { value, rest, n_documents } of groups.flatMap(({ parts }) => parts)) {
    const key = JSON.stringify([value, rest]);
    found.set(key, { value, rest, n_documents: n_documents + (found.get(key)?.n_documents ?? 0) });
  }
  return [...found.values()].sort((a, b) => b.n_documents - a.n_documents);
}

/** The part that adds most to a series' change. A small part that swings widely adds little. */
export function mainPart(series, before, after) {
  const weight = (group, like) => {
    const part = partLike(group, like);
    return part ? (series.share(part) * sizeOf(part)) / sizeOf(group) : 0;
  };
  const direction = Math.sign(series.share(after) - series.share(before));
  const added = (part) => direction * (weight(after, part) - weight(before, part));
  return distinctParts([before, after]).sort((a, b) => added(b) - added(a))[0];
}
