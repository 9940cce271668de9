// What ts-stat says beside its findings and tables. A panel with nothing in it is left out.
/** @import {Child, Term} from 'dom.js' */
/** @import {Measures, Summary} from 'types.js' */
import {histogram, speedupChart} from 'charts.js';
import {byId, definitions, element} from 'dom.js';
import {bytes, counted, duration, multiple, percent, whole} from 'format.js';
import {showOnTimeline} from 'header.js';
import {state} from 'state.js';

/** @type {(text: string) => HTMLElement} */
const quiet = (text) => element('p', {className: 'quiet'}, text);

/** @type {(summary: Summary) => Child[]} */
function forecast(summary) {
  if (!summary.speedup) return [];
  const {conclusion, doubts, assumptions} = summary.forecast;
  return [
    speedupChart(summary),
    element('p', {}, conclusion),
    quiet(['The line is the forecast, the band is its range, and the dashed line is perfect scaling.', ...doubts, ...assumptions].join(' ')),
  ];
}

/** @type {(summary: Summary) => Child[]} */
function repairs(summary) {
  const inVain = summary.forecast?.hot_in_vain;
  const lacking = summary.forecast?.lacking_symbols;
  if (!summary.repairs?.length && !inVain && !lacking) return [];
  /** @type {(repair: {kind: string, name: string}) => string} */
  const nameOf = ({kind, name}) => `the ${{lock: 'lock held at', thread: state.facts.has_commands ? 'command' : 'thread'}[kind] ?? kind} ${name}`;
  return [
    quiet(`The gain on ${counted(summary.forecast.cores_of_repairs, 'core')}, if one of these took half the time.`),
    definitions(summary.repairs.slice(0, 6).map((/** @type {any} */ each) => [`${multiple(each.gain)}×`, nameOf(each)])),
    inVain ? quiet(`Making ${nameOf(inVain)} faster would gain nothing, though it is the hottest.`) : '',
    lacking ? quiet(lacking) : '',
  ];
}

/** @type {(summary: Summary) => Child[]} */
function criticalPath({path, critical_path, sites}) {
  /** @type {(time: number) => string} */
  const share = (time) => percent(time / path.length_ns);
  /** @type {Term[]} */
  const parts = sites.length
    ? critical_path.map((/** @type {any} */ each) => [percent(each.share ?? 0), each.site])
    : (path?.threads ?? []).map((/** @type {any} */ each) => [share(each.time_ns), each.name + (each.functions.length ? `, in ${each.functions[0].name}` : '')]);
  if (!parts.length) return [];
  const waits = sites.length ? [] : [{reason: 'on a CPU', time_ns: path.on_cpu_ns}, {reason: 'waiting for one', time_ns: path.runnable_ns}, ...path.waits];
  return [
    definitions(parts.slice(0, 6)),
    quiet(waits.filter(({time_ns}) => time_ns >= path.length_ns / 100).map(({reason, time_ns}) => `${reason} ${share(time_ns)}`).join(', ')),
  ];
}

/** @type {(summary: Summary) => Child[]} */
function cpuTime({cpu_time: times, load_balance, communication_efficiency}) {
  if (!times) return [];
  const named = [['On a CPU', 'on_cpu'], ['Of that, in the kernel', 'kernel'], ['Of that, spinning', 'spinning'], ['Runnable', 'runnable'],
    ['Blocked', 'blocked'], ['Throttled', 'throttled'], ['Other programs', 'other_programs'], ['The tracer', 'tracer']];
  /** @type {Term[]} */
  const terms = named.map(([term, key]) => [term, times[`${key}_ns`] && duration(times[`${key}_ns`])]);
  return [definitions([...terms, ['Load balance', load_balance?.toFixed(2)], ['Communication efficiency', communication_efficiency?.toFixed(2)]])];
}

/** @type {(measures: Measures) => Child[]} */
function collections({summary: {gc}, longest_pause_ns: [from_ns, to_ns]}) {
  if (!gc.count) return [];
  const longest = element('button', {id: 'longest-pause', onclick: () => showOnTimeline({from_ns, to_ns})}, 'Show it');
  return [definitions([
    ['Pauses', `${whole(gc.count)}, for ${duration(gc.pause.total_ns)} (${percent(gc.share)})`],
    ['Mean', duration(gc.pause.mean_ns)],
    ['Longest', element('span', {}, `${duration(gc.pause.most_ns)} `, longest)],
    ['Waiting for all to stop', gc.sync.total_ns && `${duration(gc.sync.total_ns)}, at most ${duration(gc.sync.most_ns)}`],
    ['Limit to speedup', gc.speedup_limit && multiple(gc.speedup_limit)],
    ['Allocated', gc.bytes_allocated && bytes(gc.bytes_allocated)],
    ['Copied', gc.bytes_copied && bytes(gc.bytes_copied)],
  ])];
}

/** @type {(summary: Summary) => Child[]} */
function fatesOfSparks({sparks}) {
  const {converted_word, fizzled_word, has_speculative_sparks} = state.facts;
  // As +RTS -s counts them.
  const created = sparks.created + (has_speculative_sparks ? sparks.dud + sparks.overflowed : 0);
  /** @type {[string, number][]} */
  const fates = [['created', created], [converted_word, sparks.converted], ['stolen', sparks.stolen],
    [fizzled_word, sparks.taken_back], ['overflowed', sparks.overflowed], ['dud', sparks.dud], ['collected', sparks.collected]];
  if (!fates.some(([, count]) => count)) return [];
  return [definitions(fates.map(([word, count]) => [word[0].toUpperCase() + word.slice(1), count && whole(count)]))];
}

/** @type {(summary: Summary) => Child[]} */
function sizes({sites, sparks}) {
  /** @type {[string, {below_ns: number, count: number}[]][]} */
  const choices = sites.filter((/** @type {any} */ site) => site.conjuncts.histogram.length).map((/** @type {any} */ site) => [site.site, site.conjuncts.histogram]);
  if (choices.length > 1) choices.unshift(['all sites', choices.flatMap(([, bins]) => bins)]);
  if (!choices.length && sparks.histogram.length) choices.push(['sparks', sparks.histogram]);
  if (!choices.length) return [];
  const holder = element('div', {}, histogram(choices[0][1]));
  const chooser = element('select', {ariaLabel: 'Site', hidden: choices.length === 1}, ...choices.map(([name]) => element('option', {}, name)));
  chooser.onchange = () => holder.replaceChildren(histogram(choices[chooser.selectedIndex][1]));
  return [holder, chooser];
}

/** @type {(measures: Measures, suffix: string) => void} */
export function showPanels(measures, suffix) {
  const {summary} = measures;
  /** @type {[string, string, Child[]][]} */
  const panels = [
    ['speedup', 'Predicted speedup', forecast(summary)],
    ['repairs', 'Repairs', repairs(summary)],
    ['sizes', state.facts.row_word === 'thread' ? 'Sizes of tasks and parts' : 'Sizes of sparks and conjuncts', sizes(summary)],
    ['critical', 'Critical path', criticalPath(summary)],
    ['gc', 'Garbage collection', collections(measures)],
    ['sparks', state.facts.row_word === 'thread' ? 'Tasks' : 'Sparks', fatesOfSparks(summary)],
    ['cpu', 'The kernel\'s account', cpuTime(summary)],
  ];
  byId('panels').replaceChildren(...panels.filter(([, , parts]) => parts.length).map(([id, title, parts]) =>
    element('section', {id: `panel-${id}`}, element('h2', {}, title + suffix), ...parts)));
}
