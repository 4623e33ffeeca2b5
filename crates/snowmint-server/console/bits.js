import { element } from "./dom.js";

const NAMED_TONES = ["time", "worker", "sequence"];

/**
 * The fields of a layout such as `time:41,worker:10,sequence:12`, with their values in `id`.
 * @param {string} layout
 * @param {bigint} id
 */
export function fieldsOf(layout, id = 0n) {
  const fields = layout.split(",").map((field) => field.split(":"));
  let shift = fields.reduce((sum, [, bits]) => sum + Number(bits), 0);
  return fields.map(([name, bits], index) => {
    shift -= Number(bits);
    const above = id >> BigInt(shift);
    // The highest field takes whatever lies above the layout, as the server's decoding does.
    const value = index === 0 ? above : BigInt.asUintN(Number(bits), above);
    return { name, bits: Number(bits), value };
  });
}

/**
 * Draws a layout, a cell to a bit, with the digits of `id` if there is one.
 * @param {string} layout
 * @param {bigint} [id]
 */
export function drawBits(layout, id) {
  const [strip, legend] = [element("div", "bits"), element("div", "legend")];
  strip.ariaHidden = "true";
  for (const { name, bits, value } of fieldsOf(layout, id)) {
    const tone = NAMED_TONES.includes(name) ? name : "other";
    const cells = [...value.toString(2).padStart(bits, "0")].map((digit) =>
      id === undefined ? element("i", "") : element("i", digit === "1" ? "one" : "zero", digit),
    );
    const run = strip.appendChild(element("div", tone, ...cells));
    run.title = name;
    run.style.flexGrow = String(bits);
    legend.append(element("span", "", element("i", tone), `${name}, ${bits} bits`));
  }
  return element("div", "layout", strip, legend);
}
