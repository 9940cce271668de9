// From a figure to its worst examples on the timeline, and to its source.
/** @import {Child} from 'dom.js' */
/** @import {Example, Lead, Place} from 'types.js' */
import {leaveMark} from 'address.js';
import {byId, element, hideTip, inputById} from 'dom.js';
import {focusOn} from 'focus.js';
import {describeRange} from 'format.js';
import {keyOfRow} from 'lanes.js';
import {change, select, show, state, watch} from 'state.js';

/** Findings and changes are always those of the whole run. @type {(key: string) => Example[]} */
function examplesOf(key) {
  if (key === 'frame') return state.callsOfFrame.flatMap(examplesOf).sort((left, right) => right.to - right.from - (left.to - left.from)).slice(0, 8);
  const own = key.startsWith('finding:') ? undefined : state.measures?.examples[key];
  const numbers = own ?? (Object.hasOwn(state.facts.examples, key) ? state.facts.examples[key] : []);
  return Array.from({length: numbers.length / 4}, (unused, index) => {
    const [from, length, engine, depth] = numbers.slice(4 * index, 4 * index + 4);
    return {from, to: from + length, engine, depth};
  });
}

/** @type {() => Example|undefined} */
export const currentExample = () => state.lead ? examplesOf(state.lead.key)[state.lead.index] : undefined;

/** @param {Lead} lead */
export function showExample(lead) {
  change({lead, focus: null});
  const example = currentExample();
  if (!example) return;
  const {from, to, engine, depth} = example;
  const isOnRow = engine < state.facts.rows.length;
  const margin = (to - from) * (isOnRow ? 1 : 0.25);
  show({from: from - margin, to: to + margin});
  if (isOnRow) focusOn({lane: keyOfRow(engine), depth, time: (from + to) / 2});
}

/** @type {(key: string, title: string) => void} */
export function follow(key, title) {
  leaveMark();
  showExample({key, title, index: 0});
}

export function goToTimeline() {
  hideTip();
  byId('timeline').focus({preventScroll: true});
  byId('timeline-section').scrollIntoView({block: 'start'});
}

/** @param {number} step */
export function stepExample(step) {
  const {lead} = state;
  if (lead && examplesOf(lead.key)[lead.index + step]) showExample({...lead, index: lead.index + step});
}

/** @type {(key: string, title: string, ...children: Child[]) => HTMLElement} */
export function leadButton(key, title, ...children) {
  const onclick = () => {
    follow(key, title);
    goToTimeline();
  };
  return element('button', {className: 'lead', title: 'Show its worst example on the timeline', onclick}, ...children);
}

/** @type {(place: Place, text: string) => HTMLElement} */
export function sourceButton(place, text) {
  const onclick = (/** @type {Event} */ click) => {
    click.stopPropagation();
    leaveMark();
    change({place});
    byId('source').scrollIntoView({block: 'nearest'});
    byId('source-lines').focus({preventScroll: true});
  };
  return element('button', {className: 'to-source', title: `Show the source: ${place.join(':')}`, onclick}, text);
}

function showLead() {
  const {lead} = state;
  byId('lead').hidden = !lead;
  if (!lead) return;
  const example = currentExample();
  const count = examplesOf(lead.key).length;
  const isSampled = lead.key === 'frame' || lead.key.startsWith('function:');
  byId('lead-title').textContent = lead.title;
  byId('lead-place').textContent = example
    ? `${count > 1 ? `${lead.index + 1} of the ${count} longest` : 'Its example'}${isSampled ? ', as a stretch of samples' : ''}: ${describeRange(example)}`
    : 'The timeline has no example of it. The log may have it only as a sum.';
  inputById('lead-back').disabled = !example || lead.index === 0;
  inputById('lead-on').disabled = !example || lead.index === count - 1;
  inputById('lead-select').disabled = !example;
}

export function followLeads() {
  watch(['lead', 'measures', 'callsOfFrame'], showLead);
  byId('lead-back').onclick = () => stepExample(-1);
  byId('lead-on').onclick = () => stepExample(1);
  byId('lead-select').onclick = () => {
    const example = currentExample();
    leaveMark();
    change({lead: null});
    select(example ?? null);
  };
  byId('lead-close').onclick = () => change({lead: null});
}
