// The mouse, keys and buttons of the timeline.
/** @import {Timeline} from 'timeline.js' */
import {leaveMark} from 'address.js';
import {byId, hideTip, inputById} from 'dom.js';
import {focusOn, jumpToCause, stepHorizontally, stepVertically, zoomToFocus} from 'focus.js';
import {toggleGroup} from 'lanes.js';
import {goToTimeline, stepExample} from 'leads.js';
import {AXIS_HEIGHT, LABEL_WIDTH} from 'painter.js';
import {stepSearch} from 'search.js';
import {change, clamp, everything, select, show, showAround, state, watch, zoom} from 'state.js';

/** @param {number} time */
function pan(time) {
  show({from: state.view.from + time, to: state.view.to + time});
}

const showsEverything = () => state.view.to - state.view.from >= everything().to;

/** @type {(timeline: Timeline, pointer: PointerEvent) => void} */
function click(timeline, pointer) {
  const {x, lane} = timeline.locate(pointer);
  const thing = timeline.thingAt(pointer);
  // The tip would hide the arrow.
  timeline.pointer = null;
  hideTip();
  if (x < LABEL_WIDTH && lane?.kind === 'group') toggleGroup(lane);
  else if (x < LABEL_WIDTH && lane) focusOn({lane: lane.key, depth: 0, time: (state.view.from + state.view.to) / 2});
  else if (thing) focusOn({...thing, bar: undefined});
  else change({focus: null, selection: null, lead: null});
}

/** @param {Timeline} timeline */
function listenToPointer(timeline) {
  const {canvas, painter} = timeline;
  /** @type {?{x: number, time: number, pans: boolean, hasMoved: boolean}} */
  let drag = null;
  canvas.onpointerdown = (pointer) => {
    if (pointer.button === 2) return;
    const {x, y} = timeline.locate(pointer);
    drag = {x, time: painter.timeAt(x), pans: pointer.shiftKey || pointer.button === 1 || y < AXIS_HEIGHT, hasMoved: false};
    canvas.setPointerCapture(pointer.pointerId);
  };
  canvas.onpointermove = (pointer) => {
    const {x, lane} = timeline.locate(pointer);
    canvas.style.cursor = x >= LABEL_WIDTH ? 'crosshair' : lane ? 'pointer' : '';
    if (drag && !drag.hasMoved && Math.abs(x - drag.x) > 3) {
      drag.hasMoved = true;
      if (!drag.pans) leaveMark();
    }
    timeline.pointer = drag?.hasMoved ? null : {clientX: pointer.clientX, clientY: pointer.clientY};
    if (!drag?.hasMoved) return timeline.showTip();
    hideTip();
    const time = painter.timeAt(x);
    if (drag.pans) pan(drag.time - time);
    else select({from: Math.min(drag.time, time), to: Math.max(drag.time, time)});
  };
  canvas.onpointerup = (pointer) => {
    if (drag && !drag.hasMoved) click(timeline, pointer);
    drag = null;
  };
  canvas.onpointercancel = () => drag = null;
  canvas.onpointerleave = () => {
    timeline.pointer = null;
    hideTip();
  };
  canvas.ondblclick = async (pointer) => {
    const thing = timeline.thingAt(pointer);
    if (thing && await focusOn({...thing, bar: undefined})) zoomToFocus();
  };
  canvas.addEventListener('wheel', (wheel) => {
    const pixels = (/** @type {number} */ delta) => wheel.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? delta : 30 * delta;
    const {x} = timeline.locate(wheel);
    const pans = wheel.shiftKey || Math.abs(wheel.deltaX) > Math.abs(wheel.deltaY);
    // Over the names, or with nothing left to zoom out to, the wheel scrolls.
    if (!pans && (x < LABEL_WIDTH || (wheel.deltaY > 0 && showsEverything()))) return;
    wheel.preventDefault();
    if (pans) pan(pixels(wheel.deltaX || wheel.deltaY) * painter.timePerPixel);
    else zoom(1.003 ** clamp(pixels(wheel.deltaY), -400, 400), painter.timeAt(x));
  }, {passive: false});
}

/** Around the focus, if that is in view. @param {number} factor */
function zoomByKey(factor) {
  const {focus, view} = state;
  zoom(factor, focus && focus.time >= view.from && focus.time < view.to ? focus.time : undefined);
}

/** @type {(timeline: Timeline, step: number) => void} */
function moveVertically({scroller}, step) {
  stepVertically(step);
  scroller.scrollIntoView({block: 'nearest'});
}

/** @param {Timeline} timeline */
function foldAtFocus({painter}) {
  const lane = painter.lanes.find(({key}) => key === state.focus?.lane);
  const group = painter.lanes.find(({kind, engines}) => kind === 'group' && lane && engines.includes(lane.engines[0]));
  if (!group || !state.focus) return;
  focusOn({lane: group.key, depth: 0, time: state.focus.time});
  toggleGroup(group);
}

/** @param {Timeline} timeline */
export function listenToTimeline(timeline) {
  /** @type {Record<string, (press?: KeyboardEvent) => unknown>} */
  const anywhere = {
    '+': () => zoomByKey(1 / 2),
    '=': () => zoomByKey(1 / 2),
    '-': () => zoomByKey(2),
    '0': () => show(everything()),
    'arrowleft': () => pan((state.view.from - state.view.to) / 5),
    'arrowright': () => pan((state.view.to - state.view.from) / 5),
    'enter': () => state.selection && showAround(state.selection),
    'escape': () => showsEverything() ? change({selection: null, focus: null, lead: null}) : zoomByKey(8),
    's': () => select(state.view),
    'm': () => select(state.focus?.bar ?? state.selection),
    'f': zoomToFocus,
    'j': jumpToCause,
    'c': () => change({showsPath: !state.showsPath}),
    ',': () => stepHorizontally(-1, timeline.picture),
    '.': () => stepHorizontally(1, timeline.picture),
    '[': () => stepExample(-1),
    ']': () => stepExample(1),
    't': goToTimeline,
    '/': () => inputById('search').select(),
    'n': (press) => stepSearch(press?.shiftKey ?? false),
  };
  /** Elsewhere these scroll the page. @type {typeof anywhere} */
  const onCanvas = {'arrowup': () => moveVertically(timeline, -1), 'arrowdown': () => moveVertically(timeline, 1), ' ': () => foldAtFocus(timeline)};

  addEventListener('keydown', (press) => {
    const key = press.key.toLowerCase();
    const action = anywhere[key] ?? (press.target === timeline.canvas ? onCanvas[key] : undefined);
    const isForControl = press.target instanceof Element &&
      (press.target.matches('select, #search') || (key.startsWith('arrow') && press.target.matches('#source-lines')) || (key === 'enter' && press.target.matches('button, summary')));
    if (!state.facts || !action || isForControl || press.defaultPrevented || press.ctrlKey || press.metaKey || press.altKey) return;
    press.preventDefault();
    action(press);
  });
  timeline.canvas.onfocus = () => !state.focus && !state.lead && timeline.canvas.matches(':focus-visible') && stepVertically(0);
  for (const [id, key] of [['zoom-in', '+'], ['zoom-out', '-'], ['zoom-all', '0'], ['zoom-selection', 'enter'], ['path', 'c']])
    byId(id).onclick = () => void anywhere[key]();
  byId('skip').onclick = goToTimeline;
  watch(['showsPath'], () => inputById('path').checked = state.showsPath);
  listenToPointer(timeline);
}
