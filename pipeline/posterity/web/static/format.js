// Numbers, times and keys as people read them.

const NOTHING = "–";
const missing = (value) => value === null || value === undefined;

export const count = (value) => (missing(value) ? NOTHING : value.toLocaleString("en", { maximumFractionDigits: 1 }));

export const compact = (value) =>
  value < 100_000 ? count(value) : value.toLocaleString("en", { notation: "compact", maximumSignificantDigits: 3 });

export function number(value, digits = 4, { padded = false } = {}) {
  if (missing(value)) return NOTHING;
  const size = Math.abs(value);
  if (size !== 0 && (size < 1e-4 || size >= 1e15)) return Number(value.toPrecision(digits)).toExponential();
  const kept = Math.min(17, Math.max(digits, Math.floor(Math.log10(size)) + 1));
  return value.toLocaleString("en", { maximumSignificantDigits: kept, minimumSignificantDigits: padded && size ? kept : 1 });
}

export const percent = (value, digits = 3, options = {}) =>
  missing(value) || (value !== 0 && Math.abs(value) < 1e-5)
    ? number(value, digits)
    : `${number(value * 100, digits, options)}%`;

/** Never rounds to a certainty. */
export function probability(value) {
  if (missing(value)) return NOTHING;
  return value < 0.001 ? "<0.1%" : value > 0.999 ? ">99.9%" : `${(value * 100).toFixed(1)}%`;
}

export const signedPercent = (value) => (value > 0 ? "+" : "") + percent(value);

/** Enough significant digits to tell `low` from `high`. */
export function digitsBetween(low, high) {
  const needed = Math.ceil(Math.log10(Math.max(Math.abs(low), Math.abs(high)) / (high - low))) + 1;
  return Number.isFinite(needed) ? Math.min(15, Math.max(3, needed)) : 3;
}

/** How a metric's estimates are written: as percentages, if they are shares. */
export const unitOf = (metric) => (["bernoulli", "binomial", "categorical"].includes(metric.family) ? percent : number);

export function estimate(unit, { mean, low, high }) {
  const write = (value) => unit(value, digitsBetween(low, high), { padded: true });
  return { mean: write(mean), interval: missing(low) ? "no interval yet" : `${write(low)} to ${write(high)}` };
}

export function duration(seconds) {
  if (seconds < 90) return `${Math.round(seconds)} s`;
  if (seconds < 5400) return `${Math.round(seconds / 60)} min`;
  return seconds < 172_800 ? `${Math.round(seconds / 3600)} h` : `${Math.round(seconds / 86_400)} days`;
}

/** The start of a bucket, in the pipeline's time zone and as finely as its buckets need. */
export function bucketWriter({ bucket, timezone }) {
  const day = { month: "short", day: "numeric" };
  const clock = { hour: "2-digit", minute: "2-digit", hourCycle: "h23" };
  const fields = {
    s: { ...clock, second: "2-digit" },
    m: { ...day, ...clock },
    h: { ...day, ...clock },
    mo: { year: "numeric", month: "short" },
    y: { year: "numeric" },
  }[bucket.replace(/\d+/, "")] ?? { ...day, year: "numeric" };
  return new Intl.DateTimeFormat("en", { ...fields, timeZone: timezone }).format;
}

export const keyText = (key) => Object.values(key).map((part) => part ?? "(none)").join(" · ") || "overall";

export const words = (name) => name.replaceAll("_", " ");

/** A prior's or posterior's parameter: a number, a vector or a matrix. */
export function parameter(value) {
  if (Array.isArray(value)) return `[${value.map(parameter).join(", ")}]`;
  if (value && typeof value === "object") return parameters(value);
  return typeof value === "string" ? value : number(value, 5).replaceAll(",", "");
}

const parameters = (values) =>
  Object.entries(values).map(([name, value]) => `${name} ${parameter(value)}`).join(", ");
