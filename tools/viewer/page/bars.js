// Bars and other lists, from the numbers that the tools write.
/** @import {Bar, Leg} from 'types.js' */

export const NO_ENGINE = 0xffff;

/** @type {(numbers: number[]) => Bar} */
export function barFrom([from, length, engine, depth, activity, context, site, reason = 0, ...cause]) {
  const by = cause.length ? {engine: cause[0], time: cause[1], context: cause[2], hold: cause[3]} : null;
  return {from, to: from + length, engine, depth, activity, context, site, reason: reason & 0xffff, evidence: reason >> 16, cause: by};
}

/** @type {(numbers: number[]) => Leg[]} */
export function legsFrom(numbers) {
  return Array.from({length: numbers.length / 4}, (unused, index) => {
    const [from, to, engine, isCoarse] = numbers.slice(4 * index, 4 * index + 4);
    return {from, to, engine, isCoarse: isCoarse !== 0};
  });
}

/** @type {(base64: string) => Uint8Array} */
export function bytesFrom(base64) {
  const letters = atob(base64);
  const bytes = new Uint8Array(letters.length);
  for (let index = 0; index < bytes.length; ++index) bytes[index] = letters.charCodeAt(index);
  return bytes;
}

/** The first index for which `isPast` holds, given that it then holds to the end. @type {<Item>(items: ArrayLike<Item>, isPast: (item: Item) => boolean) => number} */
export function firstPast(items, isPast) {
  let [low, high] = [0, items.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (isPast(items[middle])) high = middle;
    else low = middle + 1;
  }
  return low;
}
