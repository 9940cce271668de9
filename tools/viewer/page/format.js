// Numbers as text.
/** @import {Range} from 'types.js' */
import {clamp, state} from 'state.js';

/** @type {(nanoseconds: number) => [number, string]} */
function unitFor(nanoseconds) {
  /** @type {[number, string][]} */
  const units = [[1e9, 's'], [1e6, 'ms'], [1e3, 'µs']];
  return units.find(([size]) => Math.abs(nanoseconds) >= size * 0.9995) ?? [1, 'ns'];
}

/** @type {(nanoseconds: number) => string} */
export function duration(nanoseconds) {
  const [size, unit] = unitFor(nanoseconds);
  return `${Number((nanoseconds / size).toPrecision(3))} ${unit}`;
}

/** By the log's clock, with the digits that `step` needs. @type {(time: number, step: number) => string} */
export function moment(time, step) {
  const {from_ns, to_ns} = state.facts.summary;
  const [size, unit] = unitFor(to_ns);
  const digits = clamp(Math.ceil(Math.log10(size / step) - 1e-9), 0, Math.log10(size));
  return `${((from_ns + time) / size).toFixed(digits)} ${unit}`;
}

/** @type {(range: Range) => string} */
export function describeRange({from, to}) {
  const step = Math.max(to - from, 1) / 100;
  return `${moment(from, step)} to ${moment(to, step)} (${duration(to - from)})`;
}

/** @type {(share: number) => string} */
export const percent = (share) => `${(100 * share).toFixed(1)}%`;

/** @type {(number: number) => string} */
export const whole = (number) => Math.round(number).toLocaleString('en');

/** @type {(number: number, noun: string) => string} */
export const counted = (number, noun) => `${whole(number)} ${noun}${number === 1 ? '' : 's'}`;

/** @type {(factor: number) => string} */
export const multiple = (factor) => factor.toFixed(factor < 9.995 ? 2 : factor < 99.95 ? 1 : 0);

/** @type {(count: number) => string} */
export function bytes(count) {
  const power = clamp(Math.floor(Math.log2(count / 0.9995) / 10), 0, 4);
  return power === 0 ? counted(count, 'byte') : `${Number((count / 1024 ** power).toPrecision(4))} ${'KMGT'[power - 1]}iB`;
}
