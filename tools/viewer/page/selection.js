// All that follows the selection: the budget, the command that cuts it out, the flame graph, the panels and the tables.
/** @import {Measures, Range} from 'types.js' */
import {activities, swatch} from 'activities.js';
import {byId, element, inputById, oneAtATime} from 'dom.js';
import {showFlameGraph} from 'flame_graph.js';
import {describeRange, duration, percent} from 'format.js';
import {showPanels} from 'panels.js';
import {everything, state, watch} from 'state.js';
import {showTables} from 'tables.js';

/** @type {(range: Range) => string} */
function cutCommand({from, to}) {
  const {origin_ns, log, log_argument} = state.facts;
  const inLog = (/** @type {number} */ time) => `${BigInt(origin_ns) + BigInt(time)}ns`;
  const part = log.split('/').at(-1) === 'part.eventlog' ? 'part-of-part.eventlog' : 'part.eventlog';
  return `ts-cut --from ${inLog(from)} --to ${inLog(to)} --start-at-zero -o ${part} ${log_argument} && threadscope ${part}`;
}

async function showBudget() {
  const {selection} = state;
  const times = await state.source.budget(selection ?? everything());
  const total = times.reduce((sum, time) => sum + time, 0);
  const present = times.flatMap((time, activity) => time > 0 ? [{time, activity}] : []);
  const whose = `The ${state.facts.row_word}s' time`;
  byId('selection-title').textContent = selection ? `${whose} from ${describeRange(selection)}` : `${whose} on the whole timeline`;
  byId('budget-bar').replaceChildren(...present.map(({time, activity}) =>
    element('div', {style: `width: ${100 * time / total}%; background: var(--${activities[activity].key})`})));
  byId('budget').replaceChildren(...present.map(({time, activity}) =>
    element('li', {}, swatch(activity), `${activities[activity].name} `, element('b', {}, time < total / 2000 ? '<0.1%' : percent(time / total)),
            element('span', {className: 'quiet'}, ` ${duration(time)}`))));
  const working = times[activities.findIndex(({key}) => key === 'working')];
  const {work_ns} = state.facts.summary;
  if (!selection && work_ns < 0.95 * working)
    byId('budget').append(element('li', {className: 'quiet'}, `By the kernel's account, only ${duration(work_ns)} of the working time was on a CPU.`));
  byId('cut').hidden = inputById('zoom-selection').disabled = !selection;
  byId('cut-command').textContent = selection ? cutCommand(selection) : '';
  byId('copy').textContent = 'Copy';
}

/** @param {Measures} measures */
function showMeasures(measures) {
  const suffix = state.selection ? ' in the selection' : '';
  const {caveats} = measures.summary;
  byId('measured').ariaBusy = 'false';
  byId('measuring').textContent = measures.note ?? '';
  showFlameGraph(measures.profile, suffix);
  showPanels(measures, measures.own_tables ? ' in the whole run' : suffix);
  showTables(measures.own_tables ?? state.facts.tables.map((table) => ({...table, rows: measures.summary[table.key]})), suffix);
  byId('caveats').replaceChildren(...caveats.length ? [element('h2', {}, 'Notes')] : [], ...caveats.map((/** @type {string} */ text) => element('p', {}, text)));
}

let pending = 0;

/** Measuring can take long, so it waits until a drag has paused. */
function measureSoon() {
  const {selection, facts} = state;
  clearTimeout(pending);
  if (!selection) return showMeasures(facts);
  byId('measured').ariaBusy = 'true';
  byId('measuring').textContent = 'Measuring the selection…';
  pending = setTimeout(async () => {
    const measures = await state.source.measures(selection);
    if (state.selection === selection) showMeasures(measures);
  }, 150);
}

export function followSelection() {
  watch(['facts', 'selection'], oneAtATime(showBudget));
  watch(['facts', 'selection'], measureSoon);
  byId('copy').onclick = async () => {
    // Where the clipboard is refused, the command is at least selected.
    getSelection()?.selectAllChildren(byId('cut-command'));
    await navigator.clipboard.writeText(byId('cut-command').textContent ?? '');
    byId('copy').textContent = 'Copied';
  };
}
