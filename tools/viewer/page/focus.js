// Moves the focus, which is what the details are of.
/** @import {Bar, Focus, Picture} from 'types.js' */
import {leaveMark} from 'address.js';
import {keyOfRow, layOutLanes, unfoldRow} from 'lanes.js';
import {siteName} from 'names.js';
import {change, clamp, everything, reveal, show, showAround, state} from 'state.js';

/** Null unless it is on a row. @type {(focus: ?Focus) => ?number} */
export const engineOf = (focus) => focus && /^\d+$/.test(focus.lane) && state.facts.rows[Number(focus.lane)] ? Number(focus.lane) : null;

/** Its bar follows, once that is known. @type {(wanted: Focus) => Promise<?Bar>} */
export async function focusOn(wanted) {
  const focus = {...wanted, time: Math.floor(clamp(wanted.time, 0, everything().to - (wanted.lane ? 1 : 0)))};
  const engine = engineOf(focus);
  if (engine !== null) unfoldRow(engine);
  change({focus});
  if (engine === null) return null;
  const bar = await state.source.barAt(engine, focus.depth, focus.time);
  const command = state.facts.has_commands && !focus.depth ? await state.source.barAt(engine, 1, focus.time) : null;
  if (state.focus !== focus) return null;
  change({focus: {...focus, bar, command: command?.site === 0 ? command : null}});
  return bar;
}

/** @type {(marker: {time: number, text: string}|undefined) => void} */
function goToMarker(marker) {
  if (!marker) return;
  reveal(Math.min(marker.time, everything().to - 1));
  focusOn({lane: '', depth: 0, time: marker.time, text: {kind: 'marker', text: marker.text}});
}

/** To the line of a row or scope above or below, or to the markers above all. @param {number} step */
export function stepVertically(step) {
  const {focus, view} = state;
  const lines = layOutLanes().flatMap(({key, depth}) => Array.from({length: depth + 1}, (unused, line) => ({lane: key, depth: line})));
  const present = lines.findIndex(({lane, depth}) => lane === focus?.lane && depth === focus.depth);
  const time = focus && focus.time >= view.from && focus.time < view.to ? focus.time : (view.from + view.to) / 2;
  const {markers} = state.facts;
  if (step < 0 && markers.length && (present === 0 || focus?.lane === '')) goToMarker(markers.find((each) => each.time >= time) ?? markers.at(-1));
  else if (lines.length) focusOn({...lines[present < 0 ? 0 : clamp(present + step, 0, lines.length - 1)], time});
}

/** To the bar, scope or marker before or after. Where there is none, it moves by a part of the view. @type {(step: number, picture: ?Picture) => void} */
export function stepHorizontally(step, picture) {
  const {focus, view, facts: {markers}} = state;
  if (!focus) return stepVertically(0);
  if (focus.text?.kind === 'marker')
    return goToMarker(step < 0 ? markers.findLast(({time}) => time < focus.time) : markers.find(({time}) => time > focus.time));
  const scopes = picture?.bars.filter(({engine, depth}) => depth && depth === focus.depth && engine === engineOf(focus)) ?? [];
  const scope = step < 0 ? scopes.findLast(({to}) => to <= (focus.bar?.from ?? focus.time)) : scopes.find(({from}) => from > focus.time);
  const edge = scope?.from ?? (step < 0 ? (focus.bar?.from ?? NaN) - 1 : focus.bar?.to ?? NaN);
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
  const text = cause.hold ? {kind: 'hold', text: siteName(cause.hold), site: cause.hold} : undefined;
  leaveMark();
  bringIntoView(time, await focusOn({lane: keyOfRow(cause.engine), depth: 0, time, text}));
}

export function zoomToFocus() {
  if (state.focus?.bar) showAround(state.focus.bar);
}
