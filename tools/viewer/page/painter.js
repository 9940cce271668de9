// Draws a picture's lanes. While the next picture is on its way, the last is stretched to the view.
/** @import {Bar, Counter, Lane, Picture} from 'types.js' */
import {GC, RUNNABLE, WORKING, activities} from 'activities.js';
import {firstPast} from 'bars.js';
import {moment} from 'format.js';
import {keyOfCounter, lanesByEngine, lineOf} from 'lanes.js';
import {counterValue, labelOf} from 'names.js';
import {clamp, state} from 'state.js';

export const LABEL_WIDTH = 190;
export const AXIS_HEIGHT = 22;
export const USE_TOP = 42;
export const USE_HEIGHT = 44;
/** Above the lanes, and it does not scroll. */
export const HEAD_HEIGHT = USE_TOP + USE_HEIGHT + 8;

/** The same for the same text. @type {(text: string) => number} */
export const hashOf = (text) => [...text].reduce((hash, letter) => (hash * 31 + letter.charCodeAt(0)) % 9973, 7);

/** Its readings in a picture, which may have more than the run's own. @type {(counter: Counter, picture: ?Picture) => Counter} */
export function readingsOf(counter, picture) {
  if (!picture?.counters) return counter;
  return picture.counters.find((each) => keyOfCounter(each) === keyOfCounter(counter)) ?? {...counter, times: [], values: []};
}

export class Painter {
  /** @param {HTMLCanvasElement} canvas */
  constructor(canvas) {
    this.canvas = canvas;
    this.pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext('2d'));
    this.scratch = /** @type {CanvasRenderingContext2D} */ (document.createElement('canvas').getContext('2d'));
    /** @type {Lane[]} */
    this.lanes = [];
    /** @type {Map<number, Lane>} */
    this.byEngine = new Map();
    this.scroll = 0;
    this.right = 1;
    this.bottom = 1;
    /** @type {Map<string, string>} */
    this.colours = new Map();
  }

  get width() { return Math.max(this.right - LABEL_WIDTH, 1); }
  get timePerPixel() { return (state.view.to - state.view.from) / this.width; }
  get visibleLanes() { return this.lanes.filter(({top, height}) => this.yOf(top + height) > HEAD_HEIGHT && this.yOf(top) < this.bottom); }

  /** Far outside the canvas, it is only just outside. @type {(time: number) => number} */
  xOf(time) { return clamp(LABEL_WIDTH + (time - state.view.from) / this.timePerPixel, -this.right, 2 * this.right); }

  /** @type {(x: number) => number} */
  timeAt(x) { return state.view.from + (x - LABEL_WIDTH) * this.timePerPixel; }

  /** @type {(top: number) => number} */
  yOf(top) { return HEAD_HEIGHT + top - this.scroll; }

  /** @type {(name: string) => string} */
  colour(name) {
    const known = this.colours.get(name) ?? getComputedStyle(this.canvas).getPropertyValue(`--${name}`).trim();
    this.colours.set(name, known);
    return known;
  }

  /** @param {Lane[]} lanes */
  setLanes(lanes) {
    this.lanes = lanes;
    this.byEngine = lanesByEngine(lanes);
  }

  /** As much as fits. @type {(text: string, x: number, y: number, room: number) => void} */
  write(text, x, y, room) {
    const fits = Math.floor(text.length * room / this.pen.measureText(text).width);
    if (fits >= text.length) this.pen.fillText(text, x, y);
    else if (fits > 4) this.pen.fillText(`${text.slice(0, fits - 2)}…`, x, y);
  }

  /** Runs `draw` for just that part of the canvas. @type {(left: number, top: number, draw: () => void) => void} */
  clipped(left, top, draw) {
    this.pen.save();
    this.pen.beginPath();
    this.pen.rect(left, top, this.right, this.bottom);
    this.pen.clip();
    draw();
    this.pen.restore();
  }

  /** @param {?Picture} picture */
  paint(picture) {
    const {canvas, pen} = this;
    this.colours.clear();
    canvas.width = this.right * devicePixelRatio;
    canvas.height = this.bottom * devicePixelRatio;
    pen.scale(devicePixelRatio, devicePixelRatio);
    pen.font = '12px system-ui, sans-serif';
    pen.textBaseline = 'middle';
    pen.imageSmoothingEnabled = false;
    this.clipped(0, HEAD_HEIGHT, () => this.paintNames());
    this.clipped(LABEL_WIDTH, 0, () => this.paintAxis());
    if (!picture) return;
    this.paintUse(picture);
    this.clipped(LABEL_WIDTH, HEAD_HEIGHT, () => {
      this.paintShares(picture);
      for (const bar of picture.bars) this.paintBar(bar);
      for (const lane of this.visibleLanes) if (lane.counter) this.paintCounter(lane, readingsOf(lane.counter, picture));
    });
  }

  paintNames() {
    for (const lane of this.visibleLanes) {
      const [top, height] = lineOf(lane, 0);
      const left = lane.isMember ? 14 : 0;
      const name = lane.kind === 'group' ? `${lane.isFolded ? '▸' : '▾'} ${lane.name}` : lane.name;
      this.pen.fillStyle = this.colour(lane.kind === 'counter' ? 'quiet' : 'text');
      this.pen.font = `${lane.kind === 'group' || lane.key === state.focus?.lane ? 600 : 400} 12px system-ui, sans-serif`;
      this.write(name, left + 2, this.yOf(top + height / 2), LABEL_WIDTH - left - 10);
    }
  }

  paintAxis() {
    const origin = state.facts.summary.from_ns;
    const least = Math.max(120 * this.timePerPixel, 1);
    const power = 10 ** Math.floor(Math.log10(least));
    const step = power * ([1, 2, 5].find((each) => each * power >= least) ?? 10);
    this.pen.fillStyle = this.colour('quiet');
    for (let time = Math.ceil((origin % step + state.view.from) / step) * step - origin % step; time <= state.view.to; time += step) {
      const [x, text] = [Math.round(this.xOf(time)), moment(time, step)];
      this.pen.fillRect(x, 4, 1, AXIS_HEIGHT - 8);
      if (x + 4 + this.pen.measureText(text).width < this.right) this.pen.fillText(text, x + 4, 11);
    }
  }

  /** How many engines work, collect or wait for a CPU, against the run's cores. @param {Picture} picture */
  paintUse({range, columns, activities: present, hundredths}) {
    const {pen} = this;
    const {cpus, engines} = state.facts.summary;
    /** @type {(column: number, activity: number) => number} */
    const count = (column, activity) => present.includes(activity) ? hundredths[column * present.length + present.indexOf(activity)] / 100 : 0;
    let most = Math.max(Math.ceil(cpus ?? engines.length), 1);
    // Without the kernel's records, more may show as working than there are CPUs.
    for (let column = 0; column < columns; ++column) most = Math.max(Math.round(count(column, WORKING) + count(column, GC)), most);
    pen.fillStyle = this.colour('quiet');
    this.write(`working, from 0 to ${most}`, 2, USE_TOP + USE_HEIGHT / 2, LABEL_WIDTH);
    this.clipped(LABEL_WIDTH, USE_TOP, () => {
      pen.fillStyle = this.colour('idle');
      pen.fillRect(LABEL_WIDTH, USE_TOP, this.width, USE_HEIGHT);
      const edge = (/** @type {number} */ column) => Math.round(this.xOf(range.from + (range.to - range.from) * column / columns));
      const below = new Float64Array(columns);
      for (const activity of [WORKING, GC, RUNNABLE]) {
        pen.fillStyle = this.colour(activities[activity].key);
        for (let column = 0; column < columns; ++column) {
          const height = USE_HEIGHT * count(column, activity) / most;
          below[column] += height;
          if (height) pen.fillRect(edge(column), USE_TOP + USE_HEIGHT - below[column], edge(column + 1) - edge(column), height);
        }
      }
    });
  }

  /** Each column has its activities stacked by their shares, so that nothing brief is hidden or blown up. @param {Picture} picture */
  paintShares({range, columns, activities: present, shares}) {
    const image = new ImageData(columns, this.bottom);
    const pixels = new Uint32Array(image.data.buffer);
    const inks = new Uint32Array(Uint8Array.from(present.flatMap((activity) => {
      const hex = this.colour(activities[activity].key);
      return [...[1, 3, 5].map((at) => parseInt(hex.slice(at, at + 2), 16)), 255];
    })).buffer);
    for (const lane of this.visibleLanes) {
      const own = shares.get(lane.key);
      const [top, height] = lineOf(lane, 0);
      const lowest = Math.round(this.yOf(top)) + height - 1;
      for (let column = 0; own && column < columns; ++column) {
        for (let index = 0, sum = 0, row = 0; index < present.length; ++index) {
          sum += own[column * present.length + index];
          for (const end = Math.min(Math.round(height * sum / 255), height); row < end; ++row) pixels[(lowest - row) * columns + column] = inks[index];
        }
      }
    }
    Object.assign(this.scratch.canvas, {width: columns, height: this.bottom});
    this.scratch.putImageData(image, 0, 0);
    // Only the part in view, since a deep zoom would stretch the whole beyond what a canvas can.
    const perColumn = (range.to - range.from) / columns;
    const [from, to] = [Math.max(range.from, state.view.from), Math.min(range.to, state.view.to)];
    if (from < to) {
      this.pen.drawImage(this.scratch.canvas, (from - range.from) / perColumn, 0, (to - from) / perColumn, this.bottom,
                         this.xOf(from), 0, this.xOf(to) - this.xOf(from), this.bottom);
    }
  }

  /** Null if its row is folded away. @type {(bar: Bar) => ?[number, number, number, number]} */
  boxOf({engine, depth, from, to}) {
    const lane = this.byEngine.get(engine);
    if (lane?.kind !== 'row') return null;
    const [top, height] = lineOf(lane, depth);
    const left = Math.round(this.xOf(from));
    return [left, Math.round(this.yOf(top)), Math.max(Math.round(this.xOf(to)) - left, 1), height];
  }

  /** @param {Bar} bar */
  paintBar(bar) {
    const {pen} = this;
    const box = this.boxOf(bar);
    if (!box) return;
    const [left, top, width, height] = box;
    const label = bar.depth || width > 30 ? labelOf(bar) : '';
    const isWork = bar.activity === WORKING && !bar.depth;
    pen.fillStyle = bar.depth ? `hsl(${hashOf(label) * 47 % 360} 55% ${this.colour('pale')})` : this.colour(activities[bar.activity].key);
    pen.fillRect(left, top, bar.depth && width < 2 ? 2 : width, height);
    // Tasks that follow one another stay apart.
    if (width > 3 && (bar.depth || (isWork && (bar.site || state.facts.row_word !== 'thread')))) {
      pen.fillStyle = this.colour('page');
      pen.fillRect(left + width - 1, top, 1, height);
    }
    const start = Math.max(left, LABEL_WIDTH);
    pen.fillStyle = this.colour(isWork || (!bar.depth && activities[bar.activity].key === 'tracer') ? 'on-working' : 'text');
    if (width > 30) this.write(label, start + 4, top + height / 2 + 1, Math.min(left + width, this.right) - start - 8);
  }

  /** Nothing is drawn before its first reading. @type {(lane: Lane, readings: Counter) => void} */
  paintCounter({top, height, counter}, readings) {
    const {pen} = this;
    const {times, values} = readings;
    const most = Math.max(...values, ...counter?.values ?? []);
    const bottom = this.yOf(top + height);
    pen.fillStyle = this.colour('accent');
    pen.globalAlpha = 0.3;
    pen.beginPath();
    for (let point = Math.max(firstPast(times, (time) => time > state.view.from) - 1, 0); times[point] < state.view.to; ++point) {
      const [left, right] = [times[point], times[point + 1] ?? state.facts.summary.elapsed_ns].map((time) => Math.round(this.xOf(time)));
      pen.rect(left, bottom, right - left, -Math.max(height * values[point] / most, 1));
    }
    pen.fill();
    pen.globalAlpha = 1;
    pen.fillStyle = this.colour('text');
    pen.fillText(`up to ${counterValue(readings, most)}`, LABEL_WIDTH + 4, this.yOf(top + 8));
  }
}
