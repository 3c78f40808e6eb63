// Numbers and times as people read them.

const NONE = "–";

export const whole = (value) => (value == null ? NONE : Math.round(value).toLocaleString("en"));

export const decimal = (value, digits = 2) => (value == null ? NONE : value.toFixed(digits));

export function percent(value) {
  if (value == null) return NONE;
  return value > 0 && value < 0.0005 ? "<0.1%" : `${(100 * value).toFixed(1)}%`;
}

export const counted = (count, noun) => `${whole(count)} ${noun}${count === 1 ? "" : "s"}`;

export function duration(seconds) {
  if (seconds < 90) return `${Math.max(1, Math.round(seconds))} s`;
  return seconds < 5400 ? `${Math.round(seconds / 60)} min` : `${(seconds / 3600).toFixed(1)} h`;
}

export const moment = (iso) =>
  new Date(iso).toLocaleString("en", { dateStyle: "medium", timeStyle: "short" });
