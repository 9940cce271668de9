// All that follows the selection: the budget, the command that cuts it out, the panels and the tables.
/** @import {Range} from 'types.js' */
import {activities, swatch} from 'activities.js';
import {leaveMark} from 'address.js';
import {byId, element, inputById, oneAtATime} from 'dom.js';
import {describeRange, duration, percent} from 'format.js';
import {showChosenPoint, showPanels} from 'panels.js';
import {change, everything, select, state, watch} from 'state.js';
import {sectionFor, sortTables} from 'tables.js';

/** @type {(range: Range) => string} */
function optionsFor({from, to}) {
  const inLog = (/** @type {number} */ time) => `${BigInt(state.facts.origin_ns) + BigInt(time)}ns`;
  return `--from ${inLog(from)} --to ${inLog(to)}`;
}

/** @type {(range: Range) => string} */
function cutCommand(range) {
  const {log, log_argument} = state.facts;
  const part = log.split('/').at(-1) === 'part.eventlog' ? 'part-of-part.eventlog' : 'part.eventlog';
  return `ts-cut ${optionsFor(range)} --start-at-zero -o ${part} ${log_argument} && threadscope ${part}`;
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
  if (state.facts.summary.cpu_time?.from === 'totals')
    byId('budget').append(element('li', {className: 'quiet'}, 'A working bar may hold time off a CPU. The kernel\'s account has the CPU time.'));
  byId('cut').hidden = byId('clear').hidden = inputById('zoom-selection').disabled = !selection;
  byId('cut-command').textContent = selection ? cutCommand(selection) : '';
  byId('copy').textContent = 'Copy';
}

function showMeasures() {
  const {selection, measures, facts} = state;
  const {note, is_of_whole_run, summary: {caveats}} = measures;
  const suffix = selection ? ` in the ${is_of_whole_run ? 'whole run' : 'selection'}` : '';
  byId('measured').ariaBusy = 'false';
  byId('measuring').replaceChildren(...note && selection ? [`${note} `, element('code', {}, `ts-stat --details ${optionsFor(selection)} ${facts.log_argument}`)] : []);
  showPanels(measures, suffix);
  byId('tables').replaceChildren(...measures.tables.map((table) => sectionFor(table, suffix)));
  byId('caveats').replaceChildren(...caveats.length ? [element('h2', {}, 'Notes')] : [], ...caveats.map((/** @type {string} */ text) => element('p', {}, text)));
}

let pending = 0;

/** Measuring can take long, so it waits until a drag has paused. */
function measureSoon() {
  const {selection, facts} = state;
  clearTimeout(pending);
  if (!selection) return change({measures: facts});
  byId('measured').ariaBusy = 'true';
  byId('measuring').textContent = 'Measuring the selection…';
  pending = setTimeout(async () => {
    const measures = await state.source.measures(selection);
    if (state.selection === selection) change({measures});
  }, 150);
}

export function followSelection() {
  watch(['facts', 'selection'], oneAtATime(showBudget));
  watch(['facts', 'selection'], measureSoon);
  watch(['measures'], showMeasures);
  watch(['measures', 'cores'], showChosenPoint);
  watch(['orders'], sortTables);
  byId('clear').onclick = () => {
    leaveMark();
    select(null);
  };
  byId('copy').onclick = async () => {
    // Where the clipboard is refused, the command is at least selected.
    getSelection()?.selectAllChildren(byId('cut-command'));
    await navigator.clipboard.writeText(byId('cut-command').textContent ?? '');
    byId('copy').textContent = 'Copied';
  };
}
