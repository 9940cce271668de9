// The charts of speedup and of sizes. Each is one tab stop, inside which the arrows move from mark to mark.
/** @import {Point} from 'types.js' */
import {hideTip, showTip, withTip} from 'dom.js';
import {duration, whole} from 'format.js';
import {clamp} from 'state.js';

/** @typedef {[number, string]} Tick Its place and its text. */
/** @typedef {[SVGElement, string[]]} Mark With the lines of its tip. */

const plot = {width: 560, height: 230, left: 52, right: 544, top: 10, bottom: 190};

/** @type {(tag: string, attributes: Record<string, string|number>, ...children: (Node|string)[]) => SVGElement} */
function shape(tag, attributes, ...children) {
  const made = document.createElementNS('http://www.w3.org/2000/svg', tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, `${value}`);
  made.append(...children);
  return made;
}

/** @type {(chart: SVGElement, marks: Mark[]) => void} */
function listenToKeys(chart, marks) {
  let current = 0;
  const moveTo = (/** @type {number} */ next) => {
    marks[current][0].classList.remove('current');
    current = clamp(next, 0, marks.length - 1);
    const [mark, lines] = marks[current];
    const {right, top} = mark.getBoundingClientRect();
    mark.classList.add('current');
    showTip({clientX: right, clientY: top}, lines);
  };
  chart.onfocus = () => chart.matches(':focus-visible') && moveTo(current);
  chart.onblur = () => {
    marks[current][0].classList.remove('current');
    hideTip();
  };
  chart.onkeydown = (press) => {
    const step = {ArrowLeft: -1, ArrowRight: 1, Enter: 0}[press.key];
    if (step === undefined) return;
    press.preventDefault();
    moveTo(current + step);
    marks[current][0].dispatchEvent(new Event('click'));
  };
}

/** @type {(title: string, across: Tick[], up: Tick[], lines: SVGElement[], marks: Mark[]) => SVGElement} */
function chartOf(title, across, up, lines, marks) {
  const chart = shape('svg', {'viewBox': `0 0 ${plot.width} ${plot.height}`, 'role': 'img', 'aria-label': title, 'tabindex': 0},
    ...up.flatMap(([y, text]) => [
      shape('line', {class: 'grid', x1: plot.left, x2: plot.right, y1: y, y2: y}),
      shape('text', {'x': plot.left - 8, 'y': y + 4, 'text-anchor': 'end'}, text),
    ]),
    ...across.map(([x, text]) => shape('text', {x, 'y': plot.bottom + 17, 'text-anchor': 'middle'}, text)),
    shape('text', {'x': (plot.left + plot.right) / 2, 'y': plot.height - 4, 'text-anchor': 'middle'}, title),
    ...lines, ...marks.map(([mark, tip]) => withTip(mark, tip)));
  listenToKeys(chart, marks);
  return chart;
}

/** @type {(speedup: Point[], choose: (point: Point) => void) => SVGElement} */
export function speedupChart(speedup, choose) {
  const points = [{cores: 1, low: 1, high: 1, expected: 1}, ...speedup];
  const doublings = points.length - 1;
  const lowest = points.some(({low}) => low < 0.99) ? -1 : 0;
  const highest = clamp(Math.ceil(Math.log2(points[doublings].high) + 0.2), 2, doublings);
  const x = (/** @type {number} */ cores) => plot.left + (plot.right - plot.left) * Math.log2(cores) / doublings;
  const y = (/** @type {number} */ times) => plot.bottom - (plot.bottom - plot.top) * Math.max(Math.log2(times) - lowest, 0) / (highest - lowest);
  const levels = Array.from({length: highest - lowest + 1}, (unused, step) => 2 ** (lowest + step));
  const edge = (/** @type {'low'|'high'|'expected'} */ key) => points.flatMap((point) => point[key] === null ? [] : [`${x(point.cores)},${y(point[key])}`]);
  return chartOf('cores', points.map(({cores}) => [x(cores), `${cores}`]), levels.map((level) => [y(level), `${level}×`]), [
    shape('polyline', {class: 'ideal', points: `${x(1)},${y(1)} ${x(2 ** highest)},${y(2 ** highest)}`}),
    shape('polygon', {class: 'band', points: [...edge('high'), ...edge('low').reverse()].join(' ')}),
    shape('polyline', {class: 'expected', points: edge('expected').join(' ')}),
    ...speedup.map(({cores, expected, low, label}) =>
      shape('text', {'class': 'value', 'x': x(cores), 'y': y(expected ?? low) + (y(expected ?? low) < 28 ? 20 : -9), 'text-anchor': 'middle'}, label)),
  ], speedup.map((point) => {
    const mark = shape('circle', {class: 'mark', cx: x(point.cores), cy: y(point.expected ?? point.low), r: point.expected === null ? 2 : 4});
    mark.onclick = () => choose(point);
    return [mark, [point.text]];
  }));
}

/** @type {(bins: {below_ns: number, count: number}[]) => SVGElement} */
export function histogram(bins) {
  /** @type {Map<number, number>} */
  const counts = new Map();
  for (const {below_ns, count} of bins) counts.set(Math.log2(below_ns), (counts.get(Math.log2(below_ns)) ?? 0) + count);
  const [first, last] = [Math.min(...counts.keys()) - 2, Math.max(...counts.keys()) + 1];
  const most = Math.max(...counts.values());
  const power = 10 ** Math.floor(Math.log10(Math.max(most / 4, 1)));
  const step = power * ([1, 2, 5].find((each) => 4 * each * power >= most) ?? 10);
  const levels = Array.from({length: Math.ceil(most / step) + 1}, (unused, level) => level * step);
  const x = (/** @type {number} */ octave) => plot.left + (plot.right - plot.left) * (octave - first) / (last - first);
  const y = (/** @type {number} */ count) => plot.bottom - (plot.bottom - plot.top) * count / levels[levels.length - 1];
  /** @type {Tick[]} */
  const across = [];
  for (let octave = Math.max(first + 1, 0); octave < last; octave += Math.ceil((last - first) / 7)) across.push([x(octave), duration(2 ** octave)]);
  const brief = new Intl.NumberFormat('en', {notation: 'compact'});
  return chartOf('work in each, with what is nested in it', across, levels.map((level) => [y(level), brief.format(level)]), [],
    [...counts].sort(([left], [right]) => left - right).map(([octave, count]) => {
      const height = Math.max(plot.bottom - y(count), 1.5);
      return [
        shape('rect', {class: 'mark', x: x(octave - 1) + 1, width: x(1) - x(0) - 2, y: plot.bottom - height, height}),
        [whole(count), `${duration(Math.floor(2 ** (octave - 1)))} to ${duration(2 ** octave)}`],
      ];
    }));
}
