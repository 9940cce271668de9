// The samples as a tree of calls. It is one tab stop, inside which the arrows move.
/** @import {Profile} from 'types.js' */
import {byId, element, hideTip, inputById, withTip} from 'dom.js';
import {counted, duration, percent} from 'format.js';
import {threadName} from 'names.js';
import {hashOf} from 'painter.js';
import {change, state, watch} from 'state.js';

/** @typedef {{name: string, samples: number, caller: ?Frame, callees: Map<string, Frame>}} Frame */

const FRAME_HEIGHT = 20;
const NARROWEST = 0.002;

/** @type {?Profile} */
let profile = null;
/** @type {Frame} */
let root = {name: 'all', samples: 0, caller: null, callees: new Map()};
/** The frame that fills the width, and the one that the keys are on. */
let [widened, current] = [root, root];

/** @type {(of: Profile) => Frame} */
function treeOf({samples, nodes, functions}) {
  /** @type {Frame} */
  const top = {name: 'all', samples: 0, caller: null, callees: new Map()};
  for (let index = 0; index < samples.length; index += 5) {
    const [, engine, context, leaf, count] = samples.slice(index, index + 5);
    const names = [];
    for (let node = leaf; node; node = nodes[2 * node - 2]) names.push(functions[nodes[2 * node - 1]]);
    if (state.splitsFlame) names.push(threadName(engine, context));
    let frame = top;
    top.samples += count;
    for (const name of names.reverse()) {
      const callee = frame.callees.get(name) ?? {name, samples: 0, caller: frame, callees: new Map()};
      frame.callees.set(name, callee);
      callee.samples += count;
      frame = callee;
    }
  }
  return top;
}

/** @type {(inner: ?Frame, outer: Frame) => boolean} */
const isWithin = (inner, outer) => inner !== null && (inner === outer || isWithin(inner.caller, outer));

/** Those that are drawn, the widest first. @type {(frame: Frame) => Frame[]} */
function shownCallees(frame) {
  const all = [...frame.callees.values()].sort((left, right) => right.samples - left.samples);
  if (frame !== widened && isWithin(widened, frame)) return all.filter((callee) => isWithin(widened, callee));
  return all.filter(({samples}) => samples / widened.samples >= NARROWEST);
}

/** @type {(frame: Frame) => string[]} */
function describe({name, samples}) {
  return [name, `${percent(samples / root.samples)} of all: ${counted(samples, 'sample')}, ${duration(samples * (profile?.interval_ns ?? 0))}`];
}

function draw() {
  /** @type {HTMLElement[]} */
  const boxes = [];
  let deepest = 0;
  /** @type {(frame: Frame, depth: number, left: number) => void} */
  const add = (frame, depth, left) => {
    const width = Math.min(frame.samples / widened.samples, 1);
    const isPlain = frame.name.startsWith('<') || depth < (state.splitsFlame ? 2 : 1);
    const colour = isPlain ? 'var(--rule)' : `hsl(${185 + hashOf(frame.name) % 60} 65% var(--pale))`;
    const style = `left: ${100 * left}%; width: ${100 * width}%; top: ${depth * FRAME_HEIGHT}px; background: ${colour}`;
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
  byId('frame-details').textContent = current === root
    ? 'Callers are above, and recursion is folded. A click or Enter widens a function, and Esc zooms out.'
    : describe(current).join(': ');
}

/** @param {Frame} frame */
function widen(frame) {
  hideTip();
  widened = current = frame;
  draw();
}

function rebuild() {
  root = treeOf(profile ?? {samples: [], nodes: [], functions: [], interval_ns: 0, step_ns: 1});
  const size = `${counted(root.samples, 'sample')}, for ${duration(root.samples * (profile?.interval_ns ?? 0))} of CPU time`;
  const step = state.selection && profile && profile.step_ns > 1 && profile.step_ns < state.facts.summary.elapsed_ns ? profile.step_ns : 0;
  byId('flame-size').textContent = step ? `${size}, whose times are rounded to ${duration(step)}` : size;
  inputById('split').checked = state.splitsFlame;
  widened = current = root;
  draw();
}

/** @type {(shown: ?Profile, suffix: string) => void} */
export function showFlameGraph(shown, suffix) {
  profile = shown;
  byId('flame').hidden = !state.facts.profile;
  byId('flame-title').textContent = `Flame graph${suffix && ' of the selection'}`;
  rebuild();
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
    Enter: () => widened = current,
    Escape: () => {
      widened = root;
      return null;
    },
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
  watch(['splitsFlame'], rebuild);
}
