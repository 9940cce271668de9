// The samples as a tree of calls. It is one tab stop, inside which the arrows move.
/** @import {Profile, Sampled} from 'types.js' */
import {leaveMark} from 'address.js';
import {byId, element, hideTip, inputById, withTip} from 'dom.js';
import {counted, duration, percent} from 'format.js';
import {goToTimeline, showExample, sourceButton} from 'leads.js';
import {threadName} from 'names.js';
import {hashOf} from 'painter.js';
import {change, state, watch} from 'state.js';

/** @typedef {Sampled & {samples: number, before_ns: number, caller: ?Frame, callees: Map<string, Frame>, calls: Set<string>}} Frame Its calls are leads. */

const FRAME_HEIGHT = 20;
const NARROWEST = 0.002;
/** @type {Record<string, string>} */
const COLOURS_OF_MARKS = {'<spinning>': 'var(--spinning)', '<contended line>': 'var(--contended)'};

/** @type {(sampled: Sampled, caller: ?Frame) => Frame} */
const frameFor = (sampled, caller) => ({...sampled, samples: 0, before_ns: 0, caller, callees: new Map(), calls: new Set()});

let root = frameFor({name: 'all'}, null);
/** The frame that fills the width, and the one that the keys are on. */
let [widened, current] = [root, root];

const interval = () => state.measures.profile?.interval_ns ?? 0;

/** A selection has no counterpart in the earlier run. */
const earlierProfile = () => state.selection || state.splitsFlame ? null : state.facts.changes?.profile;

/** Of the libraries, only the call that the program's innermost function made stays. @type {<Call extends Sampled>(stack: Call[]) => Call[]} */
function withoutLibraries(stack) {
  const innermost = stack.findLastIndex(({is_own}) => is_own);
  return innermost < 0 ? stack : stack.filter(({is_own, name}, depth) => is_own || depth === innermost + 1 || name.startsWith('<'));
}

/** @type {(profile: Profile, add: (frame: Frame, count: number, call: string) => void) => void} */
function addToTree({samples, nodes, functions}, add) {
  for (let index = 0; index < samples.length; index += 5) {
    const [time, engine, context, leaf, count] = samples.slice(index, index + 5);
    const whole = [];
    for (let node = leaf; node; node = nodes[2 * node - 2]) whole.unshift({...functions[nodes[2 * node - 1]], node});
    const stack = state.showsLibraries ? whole : withoutLibraries(whole);
    if (state.splitsFlame) {
      const name = state.facts.has_commands ? threadName({engine, context, time}) : state.facts.rows[engine]?.name ?? '';
      stack.unshift({name, node: whole[0]?.node});
    }
    let frame = root;
    add(root, count, '');
    for (const sampled of stack) {
      const callee = frame.callees.get(sampled.name) ?? frameFor(sampled, frame);
      frame.callees.set(sampled.name, callee);
      add(frame = callee, count, `call:${sampled.node}:${engine}`);
    }
  }
}

/** @type {(inner: ?Frame, outer: Frame) => boolean} */
const isWithin = (inner, outer) => inner !== null && (inner === outer || isWithin(inner.caller, outer));

/** Those that are drawn, the widest first. @type {(frame: Frame) => Frame[]} */
function shownCallees(frame) {
  const all = [...frame.callees.values()].sort((left, right) => right.samples - left.samples);
  if (frame !== widened && isWithin(widened, frame)) return all.filter((callee) => isWithin(widened, callee));
  return all.filter(({samples}) => samples && samples / widened.samples >= NARROWEST);
}

/** @type {(frame: Frame) => string[]} */
function describe({name, samples, before_ns}) {
  const before = earlierProfile() ? `, and ${duration(before_ns)} before` : '';
  return [name, `${percent(samples / root.samples)} of all: ${counted(samples, 'sample')}, ${duration(samples * interval())}${before}`];
}

/** @type {(frame: Frame, depth: number) => string} */
function colourOf({name, samples, before_ns, is_own}, depth) {
  if (earlierProfile()) {
    const now = samples * interval();
    return `color-mix(in srgb, var(--${now > before_ns ? 'slower' : 'faster'}) ${100 * Math.abs(now - before_ns) / Math.max(now, before_ns)}%, var(--idle))`;
  }
  if (Object.hasOwn(COLOURS_OF_MARKS, name)) return COLOURS_OF_MARKS[name];
  return !is_own || depth === 0 ? 'var(--rule)' : `hsl(${185 + hashOf(name) % 60} 65% var(--pale))`;
}

function showDetails() {
  const help = `Callers are above, and recursion is folded. ${earlierProfile() ? 'Red takes longer than before, and blue less. ' : ''}A click or Enter widens a function, and Esc zooms out.`;
  const source = [current, current.caller].find((each) => each?.source)?.source;
  byId('frame-details').replaceChildren(...current === root ? [help] : [
    `${describe(current).join(': ')} `,
    element('button', {id: 'frame-example', className: 'lead', onclick: () => {
      widen(current);
      goToTimeline();
    }}, 'Show on the timeline'),
    ' ',
    source ? sourceButton(source, 'source') : '',
  ]);
}

function draw() {
  /** @type {HTMLElement[]} */
  const boxes = [];
  let deepest = 0;
  /** @type {(frame: Frame, depth: number, left: number) => void} */
  const add = (frame, depth, left) => {
    const width = Math.min(frame.samples / widened.samples, 1);
    const style = `left: ${100 * left}%; width: ${100 * width}%; top: ${depth * FRAME_HEIGHT}px; background: ${colourOf(frame, depth)}`;
    const marks = frame === current ? {id: 'current-frame', ariaSelected: 'true'} : {};
    boxes.push(withTip(element('div', {style, role: 'treeitem', ariaLabel: frame.name, onclick: () => widen(frame), ...marks},
                               width > 0.02 ? frame.name : ''), describe(frame)));
    deepest = Math.max(deepest, depth + 1);
    for (const callee of shownCallees(frame)) {
      add(callee, depth + 1, left);
      left += callee.samples / widened.samples;
    }
  };
  if (root.samples) add(root, 0, 0);
  byId('frames').style.height = `${deepest * FRAME_HEIGHT}px`;
  byId('frames').replaceChildren(...boxes);
  showDetails();
}

/** @type {(frame: Frame) => string[]} */
const callsTo = (frame) => frame.caller ? [...callsTo(frame.caller), frame.name] : [];

/** The timeline goes to its longest stretch meanwhile. @param {Frame} frame */
function widen(frame) {
  hideTip();
  leaveMark();
  change({widened: callsTo(frame)});
  if (frame !== root) showExample({key: 'frame', title: frame.name, index: 0});
}

function showWidened() {
  widened = current = state.widened.reduce((frame, name) => frame.callees.get(name)?.samples ? frame.callees.get(name) ?? frame : frame, root);
  change({callsOfFrame: [...widened.calls]});
  draw();
}

function rebuild() {
  const {profile} = state.measures;
  const before = earlierProfile();
  root = frameFor({name: 'all'}, null);
  if (profile) addToTree(profile, (frame, count, call) => {
    frame.samples += count;
    frame.calls.add(call);
  });
  if (before) addToTree(before, (frame, count) => frame.before_ns += count * before.interval_ns);
  const size = `${counted(root.samples, 'sample')}, for ${duration(root.samples * interval())} of CPU time`;
  const step = state.selection && profile && profile.step_ns > 1 && profile.step_ns < state.facts.summary.elapsed_ns ? profile.step_ns : 0;
  byId('flame').hidden = !state.facts.profile;
  byId('flame-title').textContent = `Flame graph${state.selection ? ' of the selection' : before ? ' of the changes' : ''}`;
  byId('flame-size').textContent = step ? `${size}, whose times are rounded to ${duration(step)}` : size;
  inputById('split').checked = state.splitsFlame;
  inputById('libraries').checked = state.showsLibraries;
  showWidened();
}

export function listenToFlameGraph() {
  /** @type {(step: number) => Frame|undefined} */
  const neighbour = (step) => {
    const row = current.caller ? shownCallees(current.caller) : [];
    return row[row.indexOf(current) + step];
  };
  /** @type {Record<string, () => ?Frame|undefined>} */
  const moves = {
    ArrowUp: () => current.caller,
    ArrowDown: () => shownCallees(current)[0],
    ArrowLeft: () => neighbour(-1),
    ArrowRight: () => neighbour(1),
    Enter: () => void widen(current),
    Escape: () => void widen(root),
  };
  byId('frames').setAttribute('aria-activedescendant', 'current-frame');
  byId('frames').onkeydown = (press) => {
    if (!Object.hasOwn(moves, press.key)) return;
    press.preventDefault();
    current = moves[press.key]() ?? current;
    draw();
    document.getElementById('current-frame')?.scrollIntoView({block: 'nearest'});
  };
  byId('split').onchange = () => change({splitsFlame: inputById('split').checked});
  byId('libraries').onchange = () => change({showsLibraries: inputById('libraries').checked});
  watch(['measures', 'splitsFlame', 'showsLibraries'], rebuild);
  watch(['widened'], showWidened);
}
