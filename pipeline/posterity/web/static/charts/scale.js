// Placing values along an axis, from 0 to 100.

/** A scale that covers the finite ones among `values`, with `margin` of their range to spare at each end. */
export function scaleOver(values, margin = 0) {
  const finite = values.filter(Number.isFinite);
  let [low, high] = finite.length ? [finite[0], finite[0]] : [0, 1];
  for (const value of finite) [low, high] = [Math.min(low, value), Math.max(high, value)];
  const spare = low === high ? Math.abs(low) / 10 || 1 : (high - low) * margin;
  [low, high] = [low >= 0 ? Math.max(0, low - spare) : low - spare, high + spare];
  return Object.assign((value) => (100 * (value - low)) / (high - low), { low, high });
}

/** At most `most` + 1 round values within a scale. */
export function ticks({ low, high }, most) {
  const rough = (high - low) / most;
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * [1, 2, 2.5, 5, 10].find((factor) => factor * power >= rough);
  const first = Math.ceil(low / step);
  return Array.from({ length: most + 1 }, (_, index) => (first + index) * step + 0).filter((value) => value <= high);
}
