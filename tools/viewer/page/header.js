// The top of the page: the run's figures, what the page lacks of it, and the findings.
/** @import {Summary} from 'types.js' */
import {byId, element} from 'dom.js';
import {counted, duration, multiple, percent, whole} from 'format.js';
import {select, showAround, state, watch} from 'state.js';

/** For a range by the log's own clock. @param {{from_ns: number, to_ns: number}} range */
export function showOnTimeline({from_ns, to_ns}) {
  const origin = state.facts.summary.from_ns;
  const range = {from: from_ns - origin, to: to_ns - origin};
  select(range);
  showAround(range);
  byId('timeline-section').scrollIntoView({block: 'nearest'});
}

/** @type {(summary: Summary) => [string, string|0|null][]} */
function figuresOf({elapsed_ns, work_ns, span_ns, span_is, parallelism, cpus, engines, sparks, gc}) {
  const qualifier = {upper_bound: '≥ ', lower_bound: '≤ ', approximate: '≈ '}[/** @type {string} */ (span_is)] ?? '';
  return [
    ['Elapsed', duration(elapsed_ns)],
    [cpus ? 'CPUs in use' : 'Engines in use', work_ns && `${multiple(work_ns / (elapsed_ns || 1))} of ${cpus ?? engines.length}`],
    ['Work', work_ns && duration(work_ns)],
    ['Span', span_ns && duration(span_ns)],
    ['Parallelism', parallelism && qualifier + multiple(parallelism)],
    [state.facts.row_word === 'thread' ? 'Tasks' : 'Sparks', sparks.created && whole(sparks.created)],
    ['GC', gc.count && `${percent(gc.share)} in ${counted(gc.count, 'pause')}`],
  ];
}

function showHeader() {
  const {log, summary, size_in_words, has_path} = state.facts;
  const name = log.split('/').at(-1) ?? '';
  document.title = `${name} – tscope`;
  byId('title').textContent = name;
  byId('subtitle').textContent = [summary.program.slice(0, 200), `${counted(summary.events, 'event')} on ${size_in_words}`].filter(Boolean).join('  ·  ');
  byId('figures').replaceChildren(...figuresOf(summary).flatMap(([term, value]) =>
    value ? [element('div', {}, element('dt', {}, term), element('dd', {}, value))] : []));
  byId('verdict').textContent = summary.verdict;
  byId('findings').replaceChildren(...summary.findings.map((/** @type {any} */ finding) =>
    element('li', {}, element('button', {title: 'Show it on the timeline', onclick: () => showOnTimeline(finding)},
      element('span', {}, element('b', {}, duration(finding.at_stake_ns)), element('span', {className: 'quiet'}, 'at stake')),
      element('span', {}, finding.text, element('span', {className: 'quiet'}, finding.remedy))))));
  byId('path-switch').hidden = !has_path;
}

/** A log that is still being written always ends abruptly. */
function showNotices() {
  const texts = state.facts.notices.filter(({kind}) => kind !== 'cut' || !state.isLive).map(({text}) => text);
  if (state.isLive) texts.unshift('This log is live. The page has the run so far, and follows it.');
  byId('notices').replaceChildren(...texts.map((text) => element('li', {}, text)));
}

export function followFacts() {
  watch(['facts'], showHeader);
  watch(['facts', 'isLive'], showNotices);
}
