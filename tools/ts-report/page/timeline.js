/** The view and the selection, and the mouse and keys that change them. */
class Timeline {
  constructor() {
    this.canvas = byId('timeline');
    this.picture = new TimelinePicture(this.canvas);
    /** @type {Range} */
    this.everything = {from: 0, to: Math.max(summary.elapsed_ns, 1)};
    this.view = this.everything;
    /** @type {?Range} */
    this.selection = null;
    this.listenToMouse();
    this.listenToKeys();
    new ResizeObserver(() => this.redraw()).observe(this.canvas);
    matchMedia('(prefers-color-scheme: dark)').addEventListener('change', () => this.redraw());
    this.select(null);
  }

  redraw() {
    this.picture.draw(this.view, this.selection);
    byId('view').textContent = describeRange(this.view);
  }

  /** @param {Range} range */
  show({from, to}) {
    const length = clamp(to - from, Math.min(20, this.everything.to), this.everything.to);
    const start = clamp((from + to - length) / 2, 0, this.everything.to - length);
    this.view = {from: start, to: start + length};
    this.redraw();
  }

  /** With a margin. @param {?Range} range */
  showAround(range) {
    if (range) this.show({from: range.from - (range.to - range.from) / 10, to: range.to + (range.to - range.from) / 10});
  }

  /** @type {(factor: number, centre?: number) => void} */
  zoom(factor, centre = (this.view.from + this.view.to) / 2) {
    this.show({from: centre - (centre - this.view.from) * factor, to: centre + (this.view.to - centre) * factor});
  }

  /** @param {number} pixels */
  pan(pixels) {
    const time = pixels * this.picture.timePerPixel;
    this.show({from: this.view.from + time, to: this.view.to + time});
  }

  /** It grows to whole slices, so that its budget is exact. @param {?Range} range */
  select(range) {
    const step = data.resolution_ns || 1;
    const snap = (time, round) => clamp(round(time / step) * step, 0, summary.elapsed_ns);
    const snapped = range && {from: snap(range.from, Math.floor), to: snap(range.to, Math.ceil)};
    this.selection = snapped && snapped.from < snapped.to ? snapped : null;
    this.redraw();
    this.showBudget();
  }

  showBudget() {
    const {from, to} = this.selection ?? {from: 0, to: summary.elapsed_ns};
    const times = this.selection ? [...budgetOf(engineRows, from, to)] : Object.values(summary.budget);
    const total = (to - from) * engineRows.length || 1;
    byId('selection-title').textContent = `Time budget of ${this.selection ? describeRange(this.selection) : 'the whole run'}`;
    byId('budget-bar').replaceChildren(...times.map((time, state) =>
      element('div', {style: `width: ${100 * time / total}%; background: var(--state-${state})`})));
    byId('budget').replaceChildren(...times.map((time, state) =>
      element('li', {title: duration(time)}, element('i', {style: `background: var(--state-${state})`}),
              `${data.states[state]} `, element('b', {}, percent(Math.max(time, 0) / total)))));
    byId('cut').hidden = byId('zoom-selection').disabled = !this.selection;
    const inLog = (time) => `${BigInt(data.origin_ns) + BigInt(time)}ns`;
    byId('cut-command').textContent =
      `ts-cut --from ${inLog(from)} --to ${inLog(to)} --start-at-zero -o part.eventlog ${data.log_argument} && threadscope part.eventlog`;
  }

  listenToMouse() {
    const {canvas, picture} = this;
    const xOf = (pointer) => pointer.clientX - canvas.getBoundingClientRect().left;
    /** @type {?{x: number, time: number, pans: boolean, hasMoved: boolean}} */
    let drag = null;
    canvas.addEventListener('pointerdown', (pointer) => {
      const pans = pointer.shiftKey || pointer.button === 1 || pointer.offsetY < TimelinePicture.axisHeight;
      if (pointer.button !== 2) drag = {x: xOf(pointer), time: picture.timeAt(xOf(pointer)), pans, hasMoved: false};
    });
    addEventListener('pointermove', (pointer) => {
      const x = xOf(pointer);
      if (!drag || !(drag.hasMoved ||= Math.abs(x - drag.x) > 2)) return;
      const time = picture.timeAt(x);
      if (drag.pans) this.pan((drag.time - time) / picture.timePerPixel);
      else this.select({from: Math.min(drag.time, time), to: Math.max(drag.time, time)});
    });
    addEventListener('pointerup', () => {
      if (drag && !drag.hasMoved && !drag.pans) this.select(null);
      drag = null;
    });
    addEventListener('pointercancel', () => drag = null);
    canvas.addEventListener('pointermove', (pointer) =>
      showTip(pointer, drag ? [] : picture.describe(xOf(pointer), pointer.clientY - canvas.getBoundingClientRect().top)));
    canvas.addEventListener('pointerleave', (pointer) => showTip(pointer, []));
    canvas.addEventListener('wheel', (wheel) => {
      const pixels = (delta) => wheel.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? delta : 30 * delta;
      const pans = wheel.shiftKey || Math.abs(wheel.deltaX) > Math.abs(wheel.deltaY);
      // With nothing left to zoom out to, the page scrolls.
      if (!pans && wheel.deltaY > 0 && this.view.to - this.view.from >= this.everything.to) return;
      wheel.preventDefault();
      showTip(wheel, []);
      if (pans) this.pan(pixels(wheel.deltaX || wheel.deltaY));
      else this.zoom(1.003 ** clamp(pixels(wheel.deltaY), -400, 400), picture.timeAt(Math.max(xOf(wheel), TimelinePicture.labelWidth)));
    }, {passive: false});
  }

  listenToKeys() {
    const actions = {
      '+': () => this.zoom(1 / 2),
      '=': () => this.zoom(1 / 2),
      '-': () => this.zoom(2),
      '0': () => this.show(this.everything),
      's': () => this.select(this.view),
      'arrowleft': () => this.pan(-this.picture.width / 5),
      'arrowright': () => this.pan(this.picture.width / 5),
      'enter': () => this.showAround(this.selection),
      'escape': () => this.select(null),
    };
    addEventListener('keydown', (press) => {
      const action = actions[press.key.toLowerCase()];
      const isForControl = press.target instanceof HTMLSelectElement || (press.target instanceof HTMLButtonElement && press.key === 'Enter');
      if (!action || isForControl || press.ctrlKey || press.metaKey || press.altKey) return;
      press.preventDefault();
      action();
    });
    for (const [id, key] of [['zoom-in', '+'], ['zoom-out', '-'], ['zoom-all', '0'], ['zoom-selection', 'enter']])
      byId(id).addEventListener('click', actions[key]);
  }
}
