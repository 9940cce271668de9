// Keeps all that the page shows in its address, so that it can be sent, and so that Back works.
/** @import {Range} from 'types.js' */
import {byId} from 'dom.js';
import {focusOn} from 'focus.js';
import {change, everything, select, show, state, watch} from 'state.js';

/** @type {(text: ?string) => ?Range} */
function rangeIn(text) {
  const [from, to] = (text ?? '').split('-').map(Number);
  return Number.isFinite(to) && from < to ? {from, to} : null;
}

/** Such as "sort.cpp:42". @type {(text: ?string) => ?[string, number]} */
function numberedIn(text) {
  const found = /^(.+):(-?\d{1,9})$/s.exec(text ?? '');
  return found && [found[1], Number(found[2])];
}

function address() {
  const {view, selection, focus, toggled, lead, place, orders, widened} = state;
  const parts = {
    view: view.to - view.from < everything().to && `${view.from}-${view.to}`,
    select: selection && `${selection.from}-${selection.to}`,
    focus: focus && `${focus.lane}_${focus.depth}_${focus.time}`,
    kind: focus?.text?.kind,
    text: focus?.text?.text,
    site: focus?.text?.site,
    lead: lead && `${lead.key}:${lead.index}`,
    of: lead?.title,
    source: place && place.join(':'),
    order: Object.entries(orders).map((each) => each.join(':')).join('_'),
    frame: widened.join('\n'),
    toggled: toggled.join('_'),
    path: state.showsPath && '1',
    split: state.splitsFlame && '1',
    libraries: state.showsLibraries && '1',
    search: state.search,
    cores: state.cores,
  };
  return `#${new URLSearchParams(Object.entries(parts).flatMap(([key, value]) => value ? [[key, `${value}`]] : []))}`;
}

let pending = 0;

function write() {
  clearTimeout(pending);
  history.replaceState(history.state, '', address());
}

function showWayBack() {
  byId('back').hidden = !history.state?.isStep;
}

/** Call it before a jump, so that Back comes here again. */
export function leaveMark() {
  write();
  history.pushState({isStep: true}, '', address());
  showWayBack();
}

function read() {
  const parts = new URLSearchParams(location.hash.slice(1));
  const [lane, depth, time] = (parts.get('focus') ?? '').split('_');
  const lead = numberedIn(parts.get('lead'));
  const selection = rangeIn(parts.get('select'));
  if (JSON.stringify(selection) !== JSON.stringify(state.selection)) select(selection);
  change({
    toggled: parts.get('toggled')?.split('_') ?? [],
    showsPath: parts.has('path'),
    splitsFlame: parts.has('split'),
    showsLibraries: parts.has('libraries'),
    widened: parts.get('frame')?.split('\n') ?? [],
    orders: Object.fromEntries((parts.get('order') ?? '').split('_').map(numberedIn).filter((each) => each !== null)),
    search: parts.get('search') ?? '',
    cores: Number(parts.get('cores')) || 0,
    lead: lead && {key: lead[0], index: lead[1], title: parts.get('of') ?? ''},
    place: numberedIn(parts.get('source')),
    focus: null,
  });
  show(rangeIn(parts.get('view')) ?? everything());
  const kind = parts.get('kind');
  const text = kind ? {kind, text: parts.get('text') ?? '', site: Number(parts.get('site')) || 0} : undefined;
  if (/^\d{1,2}$/.test(depth) && /^\d+$/.test(time)) focusOn({lane, depth: Number(depth), time: Number(time), text});
  showWayBack();
}

/** Once the facts are there. */
export function followAddress() {
  read();
  addEventListener('popstate', read);
  byId('back').onclick = () => history.back();
  // Browsers refuse more than a few changes of the address a second.
  watch(['view', 'selection', 'focus', 'toggled', 'showsPath', 'splitsFlame', 'showsLibraries', 'widened', 'orders', 'search', 'lead', 'place', 'cores'], () => {
    clearTimeout(pending);
    pending = setTimeout(write, 200);
  });
}
