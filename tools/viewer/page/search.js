// Steps through the messages, names, scopes, sites and samples that have some text.
/** @import {Match} from 'types.js' */
import {byId, inputById} from 'dom.js';
import {bringIntoView, focusOn} from 'focus.js';
import {moment} from 'format.js';
import {keyOfRow} from 'lanes.js';
import {change, everything, state, watch} from 'state.js';

/** @type {?Match} */
let last = null;

/** From the last match, or else from the edge of the view. At the end of the run it goes round. @param {boolean} goesBack */
export async function stepSearch(goesBack) {
  const text = state.search;
  if (!text) return;
  const result = byId('search-result');
  const edgeOf = (/** @type {{from: number, to: number}} */ {from, to}) => goesBack ? {time: to, order: Number.MAX_SAFE_INTEGER} : {time: from, order: 0};
  result.textContent = 'Searching…';
  const next = await state.source.find(text, last ?? edgeOf(state.view), goesBack);
  const match = next ?? await state.source.find(text, edgeOf(everything()), goesBack);
  if (state.search !== text) return;
  last = match;
  const outcome = match ? `${next ? 'At' : 'Round again, at'} ${moment(match.time, everything().to / 1e5)}.` : 'No match.';
  result.textContent = `${outcome} ${state.source.searchLimit}`;
  if (!match) return;
  const {engine, depth, time, kind} = match;
  const row = state.facts.rows[engine];
  const bar = await focusOn({lane: row ? keyOfRow(engine) : '', depth: Math.min(depth, row?.depth ?? 0), time, text: {kind, text: match.text}});
  bringIntoView(time, kind === 'scope' || kind === 'site' ? bar : null);
}

export function listenToSearch() {
  const box = inputById('search');
  box.oninput = () => change({search: box.value});
  box.onkeydown = (press) => {
    if (press.key === 'Enter') stepSearch(press.shiftKey);
    if (press.key !== 'Escape') return;
    press.preventDefault();
    byId('timeline').focus();
  };
  byId('search-on').onclick = () => stepSearch(false);
  byId('search-back').onclick = () => stepSearch(true);
  watch(['search'], () => {
    last = null;
    box.value = state.search;
    byId('search-result').textContent = '';
  });
}
