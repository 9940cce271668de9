// Starts the page, from its own data or from its server.
/** @import {Facts, Source} from 'types.js' */
import {followAddress} from 'address.js';
import {followFocus} from 'details.js';
import {byId, showTrouble} from 'dom.js';
import {listenToFlameGraph} from 'flame_graph.js';
import {followFacts} from 'header.js';
import {followLeads} from 'leads.js';
import {OfflineSource} from 'offline_source.js';
import {listenToSearch} from 'search.js';
import {followSelection} from 'selection.js';
import {Replaced, ask, serverSource} from 'server_source.js';
import {followSource} from 'source_view.js';
import {change, everything, show, state} from 'state.js';
import {Timeline} from 'timeline.js';
import {listenToTimeline} from 'timeline_input.js';

/** @type {(facts: Facts, source: Source) => void} */
function start(facts, source) {
  byId('loading').hidden = true;
  byId('page').hidden = false;
  change({facts, source, measures: facts, view: {from: 0, to: Math.max(facts.summary.elapsed_ns, 1)}});
  followAddress();
}

/** A view of the end of the log stays at its end. @param {Facts} facts */
function update(facts) {
  const {from, to} = state.view;
  const wasAtEnd = to >= everything().to;
  const end = Math.max(facts.summary.elapsed_ns, 1);
  const view = wasAtEnd || to > end ? {from: from && Math.max(end - (to - from), 0), to: end} : state.view;
  const isShorter = end < everything().to;
  change({facts, view, ...isShorter ? {selection: null, focus: null} : {}});
  show(view);
}

/** @param {number} shown The edition of the index that the page has, or 0. */
async function followServer(shown) {
  try {
    const {edition, share, is_live} = await ask('status');
    if (edition === 0) {
      byId('loading').hidden = false;
      byId('progress').setAttribute('value', share);
    } else if (edition !== shown) {
      const facts = await ask('facts');
      showTrouble('');
      if (shown === 0) start(facts, serverSource);
      else update(facts);
      shown = edition;
    }
    if (shown !== 0 && is_live !== state.isLive) change({isLive: is_live});
  } finally {
    setTimeout(followServer, shown === 0 ? 100 : 1000, shown);
  }
}

/** Nothing goes on saying that it is under way. @param {string} message */
function showFailure(message) {
  showTrouble(message);
  for (const id of ['measuring', 'search-result']) byId(id).textContent = '';
  addEventListener('pointerdown', () => showTrouble(''), {once: true});
}

addEventListener('unhandledrejection', (rejection) => {
  if (rejection.reason instanceof Replaced) rejection.preventDefault();
  else showFailure(rejection.reason.message);
});

followFacts();
const timeline = new Timeline();
listenToTimeline(timeline);
followFocus(timeline);
listenToSearch();
listenToFlameGraph();
followSelection();
followLeads();
followSource();

const embedded = byId('data').textContent;
if (embedded) {
  const facts = JSON.parse(embedded);
  start(facts, new OfflineSource(facts));
} else {
  followServer(0);
}
