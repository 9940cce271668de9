// The rows of the timeline, in their groups, and its counters.
/** @import {Counter, Lane} from 'types.js' */
import {counterName} from 'names.js';
import {change, state} from 'state.js';

export const ROW_HEIGHT = 22;
export const SCOPE_HEIGHT = 16;
const COUNTER_HEIGHT = 32;
const GAP = 3;
/** More than these do not fit a screen, so large groups start folded. */
const MANY_ROWS = 24;
const LARGEST_GROUP = 64;

/** @type {(engine: number) => string} */
export const keyOfRow = (engine) => `${engine}`;

/** @type {(counter: Counter) => string} */
export const keyOfCounter = ({kind, site}) => `c${kind}.${site}`;

/** @type {(engines: number[]) => boolean} */
const isAside = (engines) => state.facts.rows[engines[0]].is_aside;

/** In the order of their first rows, but those that are aside go last. @returns {{name: string, engines: number[]}[]} */
function groups() {
  /** @type {Map<string, number[]>} */
  const byName = new Map();
  state.facts.rows.forEach(({group}, engine) => byName.get(group)?.push(engine) ?? byName.set(group, [engine]));
  return [...byName].sort(([, left], [, right]) => Number(isAside(left)) - Number(isAside(right))).flatMap(([name, engines]) => {
    if (engines.length <= LARGEST_GROUP) return [{name: `${name} (${engines.length})`, engines}];
    const size = LARGEST_GROUP / 2;
    return Array.from({length: Math.ceil(engines.length / size)}, (unused, part) => {
      const some = engines.slice(part * size, (part + 1) * size);
      return {name: `${name} ${part * size}–${part * size + some.length - 1}`, engines: some};
    });
  });
}

/** From the top, as they are folded now. @returns {Lane[]} */
export function layOutLanes() {
  const {rows, counters} = state.facts;
  /** @type {Lane[]} */
  const lanes = [];
  let top = 0;
  /** @param {Omit<Lane, 'top'>} lane */
  const add = (lane) => {
    lanes.push({...lane, top});
    top += lane.height + GAP;
  };
  const addCounters = () => counters.forEach((counter) =>
    add({kind: 'counter', key: keyOfCounter(counter), name: counterName(counter), engines: [], depth: 0, height: COUNTER_HEIGHT, counter}));

  const areMany = rows.length > MANY_ROWS;
  if (areMany) addCounters();
  const all = groups();
  for (const {name, engines} of all) {
    const key = `g${engines[0]}`;
        const {has_commands} = state.facts;
    const isMember = engines.length > 1 && (isAside(engines) || areMany || (all.length > 1 && rows.length > 8 && !has_commands));
    const isFolded = isMember && (isAside(engines) || (areMany && all.length > 1 && engines.length > 4 && !has_commands)) !== state.toggled.includes(key);
if (isMember) add({kind: 'group', key, name, engines, depth: 0, height: ROW_HEIGHT, isFolded});
    for (const engine of isFolded ? [] : engines) {
      const {depth} = rows[engine];
      add({kind: 'row', key: keyOfRow(engine), name: rows[engine].name, engines: [engine], depth, height: ROW_HEIGHT + depth * SCOPE_HEIGHT, isMember});
    }
  }
  if (!areMany) addCounters();
  return lanes;
}

/** @param {Lane} group */
export function toggleGroup({key}) {
  change({toggled: state.toggled.includes(key) ? state.toggled.filter((each) => each !== key) : [...state.toggled, key]});
}

/** Its own, or while that is folded away, its group's. @type {(lanes: Lane[]) => Map<number, Lane>} */
export const lanesByEngine = (lanes) => new Map(lanes.flatMap((lane) => lane.engines.map((engine) => [engine, lane])));

/** @param {number} engine */
export function unfoldRow(engine) {
  const lane = lanesByEngine(layOutLanes()).get(engine);
  if (lane?.isFolded) toggleGroup(lane);
}

/** The top and height of one of its lines. @type {(lane: Lane, depth: number) => [number, number]} */
export function lineOf({kind, top, height}, depth) {
  if (kind !== 'row') return [top, height];
  return depth ? [top + ROW_HEIGHT + (depth - 1) * SCOPE_HEIGHT + 1, SCOPE_HEIGHT - 1] : [top, ROW_HEIGHT];
}
