// What an engine can be doing, in the order of eventlog/index/bars.hpp. Each key is a colour of the style sheet.
import {element} from 'dom.js';

export const activities = [
  {key: 'working', name: 'working'},
  {key: 'gc', name: 'GC'},
  {key: 'searching', name: 'looking for work'},
  {key: 'tracer', name: 'waiting for the tracer'},
  {key: 'runnable', name: 'runnable'},
  {key: 'lock', name: 'waiting for a lock'},
  {key: 'others', name: 'waiting for others'},
  {key: 'io', name: 'waiting for input or output'},
  {key: 'asleep', name: 'sleeping'},
  {key: 'unknown', name: 'blocked, reason unknown'},
  {key: 'idle', name: 'idle'},
  {key: 'absent', name: 'not started or ended'},
];

/** @type {(key: string) => number} */
const numberOf = (key) => activities.findIndex((each) => each.key === key);

export const WORKING = numberOf('working');
export const GC = numberOf('gc');
export const RUNNABLE = numberOf('runnable');
export const IDLE = numberOf('idle');

/** @type {(activity: number) => boolean} */
export const isWait = (activity) => activity > RUNNABLE && activity < IDLE;

/** @param {number} activity */
export const swatch = (activity) => element('i', {className: 'swatch', style: `background: var(--${activities[activity].key})`});
