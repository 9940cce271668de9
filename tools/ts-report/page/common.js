// The data, and what every part of the page needs. Text from the log only ever becomes a text node.

/** @typedef {{from: number, to: number}} Range Nanoseconds from the start of the report. */

/** @type {(id: string) => HTMLElement} */
const byId = (id) => document.getElementById(id);

const data = JSON.parse(byId('data').textContent);
const summary = data.summary;

/** @type {(tag: string, properties?: Object, ...children: (Node|string)[]) => HTMLElement} */
function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

/** @type {(value: number, least: number, most: number) => number} */
const clamp = (value, least, most) => Math.min(Math.max(value, least), most);

/** @type {(nanoseconds: number) => [number, string]} */
function unitFor(nanoseconds) {
  const units = [[1e9, 's'], [1e6, 'ms'], [1e3, 'µs']];
  return units.find(([size]) => Math.abs(nanoseconds) >= size * 0.9995) ?? [1, 'ns'];
}

/** @type {(nanoseconds: number) => string} */
function duration(nanoseconds) {
  const [size, unit] = unitFor(nanoseconds);
  return `${Number((nanoseconds / size).toPrecision(3))} ${unit}`;
}

/** By the log's clock, with the digits that `step` needs. @type {(time: number, step: number) => string} */
function moment(time, step) {
  const [size, unit] = unitFor(summary.to_ns);
  const digits = clamp(Math.ceil(Math.log10(size / step) - 1e-9), 0, Math.log10(size));
  return `${((summary.from_ns + time) / size).toFixed(digits)} ${unit}`;
}

/** @type {(range: Range) => string} */
function describeRange({from, to}) {
  const step = Math.max(to - from, 1) / 100;
  return `${moment(from, step)} to ${moment(to, step)} (${duration(to - from)})`;
}

/** @type {(share: number) => string} */
const percent = (share) => `${(100 * share).toFixed(1)}%`;

/** @type {(number: number) => string} */
const whole = (number) => Math.round(number).toLocaleString('en');

/** @type {(factor: number) => string} */
const multiple = (factor) => factor.toFixed(factor < 9.995 ? 2 : factor < 99.95 ? 1 : 0);

/** The first index whose value is greater. @type {(sorted: ArrayLike<number>, value: number) => number} */
function indexAfter(sorted, value) {
  let [low, high] = [0, sorted.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (sorted[middle] <= value) low = middle + 1;
    else high = middle;
  }
  return low;
}

/** With no lines it goes away. @type {(pointer: MouseEvent, lines: string[]) => void} */
function showTip(pointer, lines) {
  const tip = byId('tip');
  tip.hidden = lines.length === 0;
  tip.replaceChildren(...lines.map((line) => element('div', {}, line)));
  tip.style.left = '0';
  tip.style.left = `${clamp(pointer.clientX + 14, 0, innerWidth - tip.offsetWidth - 20)}px`;
  const below = pointer.clientY + 18;
  tip.style.top = `${below + tip.offsetHeight < innerHeight ? below : pointer.clientY - tip.offsetHeight - 10}px`;
}

/** @type {<T extends Element>(target: T, lines: string[]) => T} */
function withTip(target, lines) {
  target.addEventListener('pointermove', (pointer) => showTip(pointer, lines));
  target.addEventListener('pointerleave', (pointer) => showTip(pointer, []));
  return target;
}
