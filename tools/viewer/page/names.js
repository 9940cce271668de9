// The words for what a log has.
/** @import {Bar, Cause, Counter} from 'types.js' */
import {RUNNABLE, WORKING, activities, isWait} from 'activities.js';
import {firstPast} from 'bars.js';
import {bytes, counted, whole} from 'format.js';
import {state} from 'state.js';

/** Empty for no site. @type {(id: number) => string} */
export const siteName = (id) => id ? state.facts.sites[id]?.name ?? `site ${id}` : '';

/** Without its place in the source. @type {(id: number) => string} */
const shortSiteName = (id) => siteName(id).replace(/ \([^()]*:\d+\).*/s, '').replace(/^"(.*)"$/s, '$1');

/** @type {(code: number) => string} */
export function reasonName(code) {
  const {statuses, details} = state.facts;
  const [status, detail] = [statuses[code >> 8], details[code & 0xff]];
  return (detail === 'pipe' ? `pipe ${status}` : detail || status) || 'unknown';
}

/** @type {(context: number) => string} */
export const contextName = (context) => state.facts.labels[context] ?? `${state.facts.context_word} ${context}`;

/** A row may have many threads in turn. @type {(who: {engine: number, context: number, time: number}) => string} */
export function threadName({engine, context, time}) {
  const {has_commands, labels, rows, row_word} = state.facts;
  const threads = row_word === 'thread' ? rows[engine]?.threads ?? [] : [];
  const tenant = threads[Math.max(firstPast(threads, ({since}) => since > time) - 1, 0)];
  return (has_commands ? labels[context] : undefined) ?? tenant?.name ?? rows[engine]?.name ?? `engine ${engine}`;
}

/** @type {(who: Cause|Bar) => string} */
export function nameWithContext(who) {
  const thread = threadName({...who, time: 'time' in who ? who.time : who.from});
  return state.facts.row_word === 'thread' || !who.context ? thread : `${contextName(who.context)} on ${thread}`;
}

/** What is written on it. In a tree, a scope with no site is a thread's whole life. @type {(bar: Bar) => string} */
export function labelOf({activity, context, depth, reason, site}) {
  if (depth) return site ? shortSiteName(site) : contextName(context);
  if (activity === WORKING) return shortSiteName(site) || (state.facts.row_word === 'thread' ? '' : contextName(context));
  if (!isWait(activity)) return activities[activity].key === 'absent' ? '' : activities[activity].name;
  return `${reasonName(reason)}${site ? ` at ${shortSiteName(site)}` : ''}`;
}

/** @type {(bar: Bar) => string} */
export function titleOf({activity, context, depth, reason, site}) {
  if (depth) return site ? `Scope ${shortSiteName(site)}` : contextName(context);
  if (isWait(activity)) return `Blocked: ${reasonName(reason)}`;
  if (activity === RUNNABLE) return reasonName(reason) === 'preempted' ? 'Runnable: preempted' : 'Runnable: woken, and not yet running';
  const {name} = activities[activity];
  return name[0].toUpperCase() + name.slice(1);
}

/** What the cause of a bar did. @type {(bar: Bar) => string} */
export function causeWord({activity, cause, reason}) {
  if (cause?.hold || /lock$/.test(reasonName(reason))) return 'Held by';
  return isWait(activity) ? 'Ended by' : reason || activity !== WORKING ? 'Woken by' : 'Created by';
}

/** @type {(counter: Counter) => string} */
export const counterName = ({kind, site}) => ['', 'heap size', 'live heap', 'spark pool'][kind] || shortSiteName(site);

/** @type {(counter: Counter, value: number) => string} */
export const counterValue = ({kind}, value) => [whole, bytes, bytes, () => counted(value, 'spark')][kind](value);
