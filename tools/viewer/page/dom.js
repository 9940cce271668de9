// Making elements. Text from a log only ever becomes a text node.
import {clamp} from 'state.js';

/** @typedef {Node|string} Child */

/** @type {(id: string) => HTMLElement} */
export const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/** @type {(id: string) => HTMLInputElement} */
export const inputById = (id) => /** @type {HTMLInputElement} */ (byId(id));

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {object} properties
 * @param {...Child} children
 */
export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

/** @typedef {[string, Child|false|0|null|undefined]} Term */

/** Terms with no value are left out. @param {Term[]} terms */
export function definitions(terms) {
  return element('dl', {}, ...terms.flatMap(([term, value]) => value ? [element('dt', {}, term), element('dd', {}, value)] : []));
}

/** With no lines it goes away. @type {(place: {clientX: number, clientY: number}, lines: string[]) => void} */
export function showTip(place, lines) {
  const tip = byId('tip');
  tip.hidden = lines.length === 0;
  tip.replaceChildren(...lines.map((line) => element('div', {}, line)));
  tip.style.left = '0';
  tip.style.left = `${clamp(place.clientX + 14, 0, innerWidth - tip.offsetWidth - 20)}px`;
  const below = place.clientY + 18;
  tip.style.top = `${below + tip.offsetHeight < innerHeight ? below : place.clientY - tip.offsetHeight - 10}px`;
}

export function hideTip() {
  byId('tip').hidden = true;
}

/** @type {<Target extends HTMLElement|SVGElement>(target: Target, lines: string[]) => Target} */
export function withTip(target, lines) {
  target.onpointermove = (pointer) => showTip(pointer, lines);
  target.onpointerleave = hideTip;
  return target;
}

/** Empty text takes it away. @param {string} text */
export function showTrouble(text) {
  byId('trouble').hidden = text === '';
  byId('trouble').textContent = text;
}

/**
 * For questions of which only the last matters. One is out at a time, and the last that came meanwhile follows it.
 * @type {(ask: () => Promise<void>) => () => Promise<void>}
 */
export function oneAtATime(ask) {
  let isBusy = false;
  let isWanted = false;
  return async () => {
    isWanted = true;
    if (isBusy) return;
    isBusy = true;
    try {
      while (isWanted) {
        isWanted = false;
        await ask();
      }
    } finally {
      isBusy = false;
    }
  };
}
