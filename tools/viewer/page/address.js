// Keeps the view in the address, so that it can be sent.
/** @import {Range} from 'types.js' */
import {focusOn} from 'focus.js';
import {change, everything, select, show, state, watch} from 'state.js';

/** @type {(text: ?string) => ?Range} */
function rangeIn(text) {
  const [from, to] = (text ?? '').split('-').map(Number);
  return Number.isFinite(to) && from < to ? {from, to} : null;
}

function write() {
  const {view, selection, focus, toggled, showsPath, splitsFlame, search} = state;
  const parts = {
    view: view.to - view.from < everything().to && `${view.from}-${view.to}`,
    select: selection && `${selection.from}-${selection.to}`,
    focus: focus && `${focus.lane}_${focus.depth}_${focus.time}`,
    toggled: toggled.join('_'),
    path: showsPath && '1',
    split: splitsFlame && '1',
    search,
  };
  history.replaceState(null, '', `#${new URLSearchParams(Object.entries(parts).flatMap(([key, value]) => value ? [[key, value]] : []))}`);
}

function read() {
  const parts = new URLSearchParams(location.hash.slice(1));
  const [lane, depth, time] = (parts.get('focus') ?? '').split('_');
  change({
    toggled: parts.get('toggled')?.split('_') ?? [],
    showsPath: parts.has('path'),
    splitsFlame: parts.has('split'),
    search: parts.get('search') ?? '',
    focus: null,
  });
  show(rangeIn(parts.get('view')) ?? everything());
  select(rangeIn(parts.get('select')));
  if (/^\d{1,2}$/.test(depth) && /^\d+$/.test(time)) focusOn({lane, depth: Number(depth), time: Number(time)});
}

/** Once the facts are there. */
export function followAddress() {
  read();
  addEventListener('hashchange', read);
  // Browsers refuse more than a few changes of the address a second.
  let pending = 0;
  watch(['view', 'selection', 'focus', 'toggled', 'showsPath', 'splitsFlame', 'search'], () => {
    clearTimeout(pending);
    pending = setTimeout(write, 200);
  });
}
