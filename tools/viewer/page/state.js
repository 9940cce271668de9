// What the page shows, and who is told when that changes.
/** @import {Facts, Focus, Lead, Measures, Place, Range, Source} from 'types.js' */

/**
 * @typedef {object} State
 * @property {Facts} facts
 * @property {Source} source
 * @property {boolean} isLive
 * @property {Range} view
 * @property {?Range} selection
 * @property {?Focus} focus
 * @property {string[]} toggled The groups that are not folded as they were at first.
 * @property {boolean} showsPath
 * @property {boolean} splitsFlame
 * @property {string} search
 * @property {Measures} measures Those that are shown, of the selection or the whole run.
 * @property {?Lead} lead
 * @property {?Place} place The line of source that is open.
 * @property {Record<string, number>} orders By table, its column from 1, which is negative for descending.
 * @property {string[]} widened The calls to the frame that fills the flame graph.
 * @property {string[]} callsOfFrame The leads that together are that frame's.
 * @property {boolean} showsLibraries
 * @property {number} cores Of the forecast's chosen point, or 0.
 */

/** Its facts and source come before anything reads them. */
export const state = /** @type {State} */ (/** @type {Partial<State>} */ ({
  isLive: false,
  view: {from: 0, to: 1},
  selection: null,
  focus: null,
  toggled: [],
  showsPath: false,
  splitsFlame: false,
  search: '',
  lead: null,
  place: null,
  orders: {},
  widened: [],
  callsOfFrame: [],
  showsLibraries: false,
  cores: 0,
}));

/** @type {{keys: (keyof State)[], react: () => unknown}[]} */
const watchers = [];

/** @type {(keys: (keyof State)[], react: () => unknown) => void} */
export function watch(keys, react) {
  watchers.push({keys, react});
}

/** @param {Partial<State>} changes */
export function change(changes) {
  Object.assign(state, changes);
  for (const {keys, react} of watchers) if (keys.some((key) => key in changes)) react();
}

/** @type {() => Range} */
export const everything = () => ({from: 0, to: Math.max(state.facts.summary.elapsed_ns, 1)});

/** @type {(value: number, least: number, most: number) => number} */
export const clamp = (value, least, most) => Math.min(Math.max(value, least), most);

/** @param {Range} range */
export function show({from, to}) {
  const end = everything().to;
  const length = Math.round(clamp(to - from, Math.min(20, end), end));
  const start = Math.round(clamp((from + to - length) / 2, 0, end - length));
  change({view: {from: start, to: start + length}});
}

/** With a margin. @param {Range} range */
export function showAround({from, to}) {
  show({from: from - (to - from) / 4, to: to + (to - from) / 4});
}

/** It pans only if that time is out of view. @param {number} time */
export function reveal(time) {
  const {from, to} = state.view;
  if (time < from || time >= to) show({from: time - (to - from) / 2, to: time + (to - from) / 2});
}

/** @type {(factor: number, centre?: number) => void} */
export function zoom(factor, centre = (state.view.from + state.view.to) / 2) {
  show({from: centre - (centre - state.view.from) * factor, to: centre + (state.view.to - centre) * factor});
}

/** @param {?Range} range */
export function select(range) {
  const end = state.facts.summary.elapsed_ns;
  const snapped = range && state.source.snap({from: clamp(range.from, 0, end), to: clamp(range.to, 0, end)});
  change({selection: snapped && snapped.from < snapped.to ? snapped : null});
}
