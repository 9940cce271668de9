// Steps through the messages, names, scopes, sites, reasons and samples that have some text.
/** @import {Match} from 'types.js' */
import {leaveMark} from 'address.js';
import {byId, inputById} from 'dom.js';
import {bringIntoView, focusOn} from 'focus.js';
import {moment} from 'format.js';
import {keyOfRow} from 'lanes.js';
import {change, everything, state, watch} from 'state.js';

/** @type {?Match} */
let last = null;

/** @type {(id: string) => ?Match} */
function threadWith(id) {
  for (const [engine, {threads}] of state.facts.rows.entries()) {
    const thread = threads.find((each) => `${each.id}` === id);
    if (thread) return {engine, time: thread.since, order: 0, depth: 0, kind: 'thread', text: thread.name};
  }
  return null;
}

/** From the last match while that is in view, or else from the edge of the view. At the end of the run it goes round. @param {boolean} goesBack */
export async function stepSearch(goesBack) {
  const text = state.search.trim();
  if (!text) return;
  const result = byId('search-result');
  const edgeOf = (/** @type {{from: number, to: number}} */ {from, to}) => goesBack ? {time: to, order: Number.MAX_SAFE_INTEGER} : {time: from, order: 0};
  result.textContent = 'Searching…';
  const from = last && last.time >= state.view.from && last.time <= state.view.to ? last : edgeOf(state.view);
  const next = (last ? null : threadWith(text)) ?? await state.source.find(text, from, goesBack);
  const match = next ?? await state.source.find(text, edgeOf(everything()), goesBack) ?? threadWith(text);
  if (state.search.trim() !== text) return;
  if (match && !last) leaveMark();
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
