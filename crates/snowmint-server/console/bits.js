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
  const runs = fieldsOf(layout, id).map(({ name, bits, value }) => {
    const digits = [...value.toString(2).padStart(bits, "0")];
    const cells = digits.map((digit) =>
      id === undefined ? element("i", "") : element("i", digit === "1" ? "one" : "zero", digit),
    );
    const strip = element("span", "cells", ...cells);
    strip.ariaHidden = "true";
    const label = element("span", "name", name, element("span", "faint", ` ${bits} bits`));
    const run = element("div", NAMED_TONES.includes(name) ? name : "other", strip, label);
    run.title = `${name}: ${bits} bits`;
    run.style.setProperty("--bits", String(bits));
    return run;
  });
  return element("div", "layout", ...runs);
}
