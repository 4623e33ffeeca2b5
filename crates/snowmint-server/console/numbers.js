// Whole numbers as people type them. They never pass through a `number`, which would round them.

export const HIGHEST_ID = 2n ** 63n - 1n;

const GROUPED = /^\d{1,3}([,_\s])\d{3}(\1\d{3})*$/;
const SCIENTIFIC = /^(\d+)(?:\.(\d+))?e\+?(\d{1,3})$/i;

/**
 * Reads `1000`, `1,000`, `1_000`, `1 000` and `1e3`. `1.000` and `1,5` mean different things in
 * different countries, so they are no numbers.
 * @param {string} text
 */
export function wholeNumber(text) {
  if (/^\d+$/.test(text) || GROUPED.test(text)) return BigInt(text.replace(/\D/g, ""));
  const [, whole, fraction = "", exponent] = SCIENTIFIC.exec(text) ?? [];
  if (!whole) return undefined;
  const [scaled, divisor] = [BigInt(whole + fraction) * 10n ** BigInt(exponent), 10n ** BigInt(fraction.length)];
  return scaled % divisor === 0n ? scaled / divisor : undefined;
}
