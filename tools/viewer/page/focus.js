// Moves the focus, which is what the details are of.
/** @import {Bar, Focus} from 'types.js' */
import {keyOfRow, layOutLanes, unfoldRow} from 'lanes.js';
import {change, clamp, everything, reveal, show, showAround, state} from 'state.js';

/** Null unless it is on a row. @type {(focus: ?Focus) => ?number} */
export const engineOf = (focus) => focus && /^\d+$/.test(focus.lane) && state.facts.rows[Number(focus.lane)] ? Number(focus.lane) : null;

/** Its bar follows, once that is known. @type {(wanted: Focus) => Promise<?Bar>} */
export async function focusOn(wanted) {
  const focus = {...wanted, time: Math.floor(clamp(wanted.time, 0, everything().to - 1))};
  const engine = engineOf(focus);
  if (engine !== null) unfoldRow(engine);
  change({focus});
  if (engine === null) return null;
  const bar = await state.source.barAt(engine, focus.depth, focus.time);
  if (state.focus !== focus) return null;
  change({focus: {...focus, bar}});
  return bar;
}

/** To the line of a row or scope above or below. @param {number} step */
export function stepVertically(step) {
  const {focus, view} = state;
  const lines = layOutLanes().flatMap(({key, depth}) => Array.from({length: depth + 1}, (unused, line) => ({lane: key, depth: line})));
  const present = lines.findIndex(({lane, depth}) => lane === focus?.lane && depth === focus.depth);
  const time = focus && focus.time >= view.from && focus.time < view.to ? focus.time : (view.from + view.to) / 2;
  if (lines.length) focusOn({...lines[present < 0 ? 0 : clamp(present + step, 0, lines.length - 1)], time});
}

/** To the bar before or after. Where there is none, it moves by a part of the view. @param {number} step */
export function stepHorizontally(step) {
  const {focus, view} = state;
  if (!focus) return stepVertically(0);
  const edge = step < 0 ? (focus.bar?.from ?? NaN) - 1 : focus.bar?.to ?? NaN;
  const time = Number.isNaN(edge) ? focus.time + step * Math.max((view.to - view.from) / 100, 1) : edge;
  reveal(clamp(time, 0, everything().to - 1));
  focusOn({lane: focus.lane, depth: focus.depth, time});
}

/** Zooms to a bar that is too narrow to see, and otherwise only pans. @type {(time: number, bar: ?Bar) => void} */
export function bringIntoView(time, bar) {
  const length = bar ? bar.to - bar.from : Infinity;
  if (length < (state.view.to - state.view.from) / 200) show({from: time - 5 * length, to: time + 5 * length});
  else reveal(time);
}

export async function jumpToCause() {
  const cause = state.focus?.bar?.cause;
  if (!cause) return;
  // Its run may end with the very event that did it.
  const time = Math.max(cause.time - 1, 0);
  bringIntoView(time, await focusOn({lane: keyOfRow(cause.engine), depth: 0, time}));
}

export function zoomToFocus() {
  if (state.focus?.bar) showAround(state.focus.bar);
}
