// The tables of a selection in a report, which has no server to measure it.
/** @import {Bar, Column, Range, Table} from 'types.js' */
import {WORKING, activities, isWait} from 'activities.js';
import {reasonName, siteName, threadName} from 'names.js';
import {state} from 'state.js';

/** @type {(heading: string, unit: string) => Column} */
const column = (heading, unit) => ({heading, key: heading, unit});

/**
 * A row for each set of names, with the part of its bars that is in the range.
 * @type {(title: string, bars: Bar[], range: Range, names: Record<string, (bar: Bar) => ?string>) => Table}
 */
function tableOfBars(title, bars, range, names) {
  const rows = new Map();
  for (const bar of bars) {
    const named = Object.entries(names).map(([heading, nameOf]) => [heading, nameOf(bar) || null]);
    const row = rows.get(`${named}`) ?? {...Object.fromEntries(named), count: 0, total: 0, longest: 0};
    const length = Math.min(bar.to, range.to) - Math.max(bar.from, range.from);
    rows.set(`${named}`, {...row, count: row.count + 1, total: row.total + length, longest: Math.max(row.longest, length)});
  }
  return {
    title,
    columns: [...Object.keys(names).map((heading) => column(heading, 'name')), column('count', 'count'), column('total', 'time'), column('longest', 'time')],
    rows: [...rows.values()].sort((left, right) => right.total - left.total).slice(0, state.facts.most_rows),
  };
}

/** `times` has each engine's time in each activity. @type {(range: Range, times: Float64Array[], bars: Bar[]) => Table[]} */
export function tablesOf(range, times, bars) {
  const present = activities.filter((unused, activity) => times.some((own) => own[activity] > 0));
  const rows = times.map((own, engine) => ({
    name: state.facts.rows[engine].name,
    ...Object.fromEntries(activities.map(({name}, activity) => [name, own[activity]])),
  }));
  /** @type {(bar: Bar) => string} */
  const site = (bar) => siteName(bar.site);
  return [
    {title: state.facts.row_word === 'thread' ? 'Threads' : 'Engines', columns: [column('name', 'name'), ...present.map(({name}) => column(name, 'time'))], rows},
    tableOfBars('Sites', bars.filter((bar) => !bar.depth && bar.activity === WORKING && bar.site), range, {site}),
    tableOfBars('Scopes', bars.filter((bar) => bar.depth && bar.site), range, {scope: site}),
    tableOfBars('Waits', bars.filter((bar) => isWait(bar.activity)), range, {
      'reason': (bar) => reasonName(bar.reason),
      site,
      'ended by': ({cause}) => cause && threadName(cause.engine, cause.context),
    }),
  ];
}
