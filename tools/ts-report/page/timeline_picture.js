/** @typedef {{kind: 'use'|'engine'|'counter', name: string, top: number, height: number, index?: number}} Lane */

/** Draws a stretch of the run, and says what is at a point of it. */
class TimelinePicture {
  static labelWidth = 104;
  static axisHeight = 22;

  /** @param {HTMLCanvasElement} canvas */
  constructor(canvas) {
    this.canvas = canvas;
    this.pen = canvas.getContext('2d');
    /** @type {Range} */
    this.view = {from: 0, to: 1};
    /** @type {Lane[]} */
    this.lanes = [];
    this.height = TimelinePicture.axisHeight + (data.markers.length ? 20 : 2);
    const addLane = (kind, name, height, gap, index) => {
      this.lanes.push({kind, name, top: this.height, height, index});
      this.height += height + gap;
    };
    addLane('use', 'engines in use', 60, 10);
    const pitch = clamp(Math.floor(520 / Math.max(engineRows.length, 1)), 3, 30);
    const gap = pitch > 8 ? 3 : 1;
    engineRows.forEach((row, index) => addLane('engine', `engine ${index}`, pitch - gap, gap, index));
    this.height += 7;
    data.counters.forEach((counter, index) => addLane('counter', counter.name, 34, 6, index));
    canvas.style.height = `${this.height}px`;
  }

  get width() { return Math.max(this.canvas.clientWidth - TimelinePicture.labelWidth, 1); }
  get timePerPixel() { return (this.view.to - this.view.from) / this.width; }

  /** @type {(time: number) => number} */
  xOf(time) { return TimelinePicture.labelWidth + (time - this.view.from) / this.timePerPixel; }

  /** @type {(x: number) => number} */
  timeAt(x) { return this.view.from + (x - TimelinePicture.labelWidth) * this.timePerPixel; }

  /** @type {(view: Range, selection: ?Range) => void} */
  draw(view, selection) {
    const {canvas, pen} = this;
    const style = getComputedStyle(canvas);
    this.colour = (name) => style.getPropertyValue(`--${name}`).trim();
    this.view = view;
    canvas.width = canvas.clientWidth * devicePixelRatio;
    canvas.height = this.height * devicePixelRatio;
    pen.scale(devicePixelRatio, devicePixelRatio);
    pen.font = '12px system-ui, sans-serif';
    pen.textBaseline = 'middle';

    this.drawLaneNames();
    this.drawStates();
    pen.rect(TimelinePicture.labelWidth, 0, this.width, this.height);
    pen.clip();
    for (const lane of this.lanes) {
      if (lane.kind === 'counter') this.drawCounter(lane);
      if (lane.kind === 'engine' && lane.height >= 14 && !data.resolution_ns) this.nameStretches(lane);
    }
    this.drawAxis();
    this.drawMarkers();
    if (selection) this.drawSelection(selection);
  }

  /** As much as fits. @type {(text: string, x: number, y: number, room: number) => void} */
  write(text, x, y, room) {
    const fits = Math.floor(text.length * room / this.pen.measureText(text).width);
    if (fits >= text.length) this.pen.fillText(text, x, y);
    else if (fits > 4) this.pen.fillText(`${text.slice(0, fits - 2)}…`, x, y);
  }

  drawLaneNames() {
    this.pen.fillStyle = this.colour('quiet');
    let lastY = -Infinity;
    for (const {name, top, height} of this.lanes) {
      if (top + height / 2 < lastY + 14) continue;
      lastY = top + height / 2;
      this.write(name, 0, lastY, TimelinePicture.labelWidth - 8);
    }
  }

  /** Each column of pixels has its states stacked by their shares, so that nothing brief is hidden or blown up. */
  drawStates() {
    const scale = devicePixelRatio;
    const columns = Math.max(Math.floor(this.width * scale), 1);
    const image = this.pen.createImageData(columns, Math.max(this.canvas.height, 1));
    const pixels = new Uint32Array(image.data.buffer);
    const inks = new Uint32Array(Uint8Array.from(data.states.flatMap((name, state) =>
      [...this.colour(`state-${state}`).slice(1).match(/../g).map((hex) => parseInt(hex, 16)), 255])).buffer);
    const step = (this.view.to - this.view.from) / columns;
    const stack = ({top, height}, column, times, total) => {
      const [bottom, rows] = [Math.round((top + height) * scale), Math.round(height * scale)];
      for (let state = 0, sum = 0, row = 0; state < stateCount; ++state) {
        sum += times[state];
        for (const end = Math.min(Math.round(rows * sum / total), rows); row < end; ++row)
          pixels[(bottom - 1 - row) * columns + column] = inks[state];
      }
    };
    const [one, all] = [new Float64Array(stateCount), new Float64Array(stateCount)];
    for (let column = 0; column < columns; ++column) {
      const from = this.view.from + column * step;
      all.fill(0);
      engineRows.forEach((row, engine) => {
        stack(this.lanes[engine + 1], column, budgetOf([row], from, from + step, one), step);
        for (let state = 0; state < stateCount; ++state) all[state] += one[state];
      });
      stack(this.lanes[0], column, all, step * engineRows.length);
    }
    this.pen.putImageData(image, Math.round(TimelinePicture.labelWidth * scale), 0);
  }

  /** @param {Lane} lane */
  nameStretches({index, top, height}) {
    const row = engineRows[index];
    for (let piece = row.pieceAt(this.view.from); piece >= 0 && piece < row.count && row.edges[piece] < this.view.to; ++piece) {
      const left = Math.max(this.xOf(row.edges[piece]), TimelinePicture.labelWidth);
      const room = Math.min(this.xOf(row.edges[piece + 1]), this.canvas.clientWidth) - left;
      if (room < 8 || !row.timeIn(piece, WORKING)) continue;
      const {context, site, scope} = row.activity(piece);
      this.pen.fillStyle = this.colour('page');
      this.pen.globalAlpha = 0.5;
      this.pen.fillRect(left, top, 1, height);
      this.pen.globalAlpha = 1;
      this.pen.fillStyle = this.colour('on-working');
      const name = scope || site ? data.site_names[scope || site] : data.labels[context] ?? `context ${context}`;
      if (room > 40) this.write(name, left + 5, top + height / 2, room - 9);
    }
  }

  /** @param {Lane} lane */
  drawCounter({index, top, height}) {
    const {pen} = this;
    const {times, values, unit} = data.counters[index];
    const most = Math.max(...values);
    const x = (time) => clamp(this.xOf(time), 0, this.canvas.clientWidth + 1);
    pen.beginPath();
    pen.moveTo(x(times[0]), top + height);
    values.forEach((value, point) => {
      const y = top + height * (1 - value / most);
      pen.lineTo(x(times[point]), y);
      pen.lineTo(x(times[point + 1] ?? summary.elapsed_ns), y);
    });
    pen.lineTo(x(summary.elapsed_ns), top + height);
    pen.fillStyle = this.colour('accent');
    pen.globalAlpha = 0.3;
    pen.fill();
    pen.globalAlpha = 1;
    pen.fillStyle = this.colour('text');
    pen.fillText(`up to ${whole(most)} ${unit}`, TimelinePicture.labelWidth + 4, top + 8);
  }

  drawAxis() {
    const least = Math.max(110 * this.timePerPixel, 1);
    const power = 10 ** Math.floor(Math.log10(least));
    const step = power * [1, 2, 5, 10].find((each) => each * power >= least);
    const first = Math.ceil((summary.from_ns % step + this.view.from) / step) * step - summary.from_ns % step;
    for (let time = first; time <= this.view.to; time += step) {
      const [x, text] = [Math.round(this.xOf(time)), moment(time, step)];
      this.pen.fillStyle = this.colour('quiet');
      this.pen.fillRect(x, 4, 1, TimelinePicture.axisHeight - 8);
      if (x + 4 + this.pen.measureText(text).width < this.canvas.clientWidth) this.pen.fillText(text, x + 4, 11);
    }
  }

  drawMarkers() {
    const top = TimelinePicture.axisHeight;
    this.pen.fillStyle = this.colour('text');
    data.markers.forEach(({time, text}, index) => {
      if (time < this.view.from || time > this.view.to) return;
      const x = Math.min(this.xOf(time), this.canvas.clientWidth - 1);
      const room = Math.min(this.xOf(data.markers[index + 1]?.time ?? Infinity), this.canvas.clientWidth) - x;
      // A crowd of them must not hide the engines.
      this.pen.fillRect(x, top + 2, 1, room > 12 ? this.height : 16);
      if (room > 30) this.write(text, x + 4, top + 9, room - 8);
    });
  }

  /** @param {Range} selection */
  drawSelection({from, to}) {
    const [left, right] = [from, to].map((time) => clamp(this.xOf(time), -2, this.canvas.clientWidth + 2));
    const {pen} = this;
    pen.fillStyle = this.colour('page');
    pen.globalAlpha = 0.55;
    pen.fillRect(0, TimelinePicture.axisHeight, Math.max(left, 0), this.height);
    pen.fillRect(right, TimelinePicture.axisHeight, this.canvas.clientWidth, this.height);
    pen.globalAlpha = 1;
    pen.strokeStyle = this.colour('text');
    pen.strokeRect(left, TimelinePicture.axisHeight, right - left, this.height - TimelinePicture.axisHeight - 1);
  }

  /** Lines for a tip. @type {(x: number, y: number) => string[]} */
  describe(x, y) {
    if (x < TimelinePicture.labelWidth) return [];
    const time = this.timeAt(x);
    const at = `at ${moment(time, this.timePerPixel)}`;
    const lane = this.lanes.find(({top, height}) => y >= top && y <= top + height);
    if (!lane) {
      const near = data.markers.filter((marker) => Math.abs(this.xOf(marker.time) - x) < 6);
      return near.slice(0, 8).map((marker) => `${marker.text}, at ${moment(marker.time, this.timePerPixel)}`);
    }
    if (lane.kind === 'engine') return this.describeEngine(lane, time);
    if (lane.kind === 'use') {
      const working = budgetOf(engineRows, time, Math.min(time + this.timePerPixel, summary.elapsed_ns))[WORKING];
      return [`${multiple(working / this.timePerPixel)} of ${engineRows.length} engines working`, at];
    }
    const {times, values, unit} = data.counters[lane.index];
    return [`${lane.name}: ${whole(values[indexAfter(times, time) - 1] ?? 0)} ${unit}`, at];
  }

  /** @type {(lane: Lane, time: number) => string[]} */
  describeEngine({index, name}, time) {
    const row = engineRows[index];
    if (row.count === 0) return [];
    const piece = row.pieceAt(time);
    const range = {from: row.edges[piece], to: row.edges[piece + 1]};
    const states = data.states.flatMap((state, number) => {
      const share = row.timeIn(piece, number) / (range.to - range.from);
      return share === 0 ? [] : share === 1 ? state : `${state} ${percent(share)}`;
    });
    const {context, site, scope} = row.activity(piece);
    const label = data.labels[context];
    return [
      `${name}: ${states.join(', ')}`,
      context && `${data.resolution_ns ? 'longest run: ' : ''}context ${context}${label ? `, ${label}` : ''}`,
      site && `site ${data.site_names[site]}`,
      scope && `scope ${data.site_names[scope]}`,
      describeRange(range),
    ].filter(Boolean);
  }
}
