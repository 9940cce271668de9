// The top of the page: the run's figures, what the page lacks of it, the findings, and what has changed.
import {byId, element} from 'dom.js';
import {leadButton, sourceButton} from 'leads.js';
import {state, watch} from 'state.js';
import {sectionFor} from 'tables.js';

function showHeader() {
  const {log, subtitle, figures, findings, has_path, changes} = state.facts;
  const name = log.split('/').at(-1) ?? '';
  document.title = `${name} – tscope`;
  byId('title').textContent = name;
  byId('subtitle').textContent = subtitle;
  byId('figures').replaceChildren(...figures.map((each) => element('div', {}, element('dt', {}, each.name), element('dd', {}, each.value))));
  byId('findings').replaceChildren(...findings.map(({at_stake, text, remedy, lead, source}, index) =>
    element('li', {}, leadButton(lead, `Finding ${index + 1}`,
      element('span', {}, element('b', {}, at_stake), element('span', {className: 'quiet'}, 'at stake')),
      element('span', {}, text, element('span', {className: 'quiet'}, remedy))), source ? sourceButton(source, 'source') : '')));
  byId('path-switch').hidden = !has_path;
  byId('changes').hidden = !changes;
  byId('changes-title').textContent = changes?.heading ?? '';
  byId('changed').replaceChildren(...changes?.tables.map((table) => sectionFor(table, '')) ?? []);
}

/** A log that is still being written always ends abruptly. */
function showNotices() {
  const texts = state.facts.notices.filter(({kind}) => kind !== 'cut' || !state.isLive).map(({text}) => text);
  if (state.isLive) texts.unshift('This log is live. The page has the run so far, and follows it.');
  byId('notices').replaceChildren(...texts.map((text) => element('li', {}, text)));
}

export function followFacts() {
  watch(['facts'], showHeader);
  watch(['facts', 'selection'], () => byId('verdict').textContent = `${state.selection ? 'Of the whole run: ' : ''}${state.facts.summary.verdict}`);
  watch(['facts', 'isLive'], showNotices);
}
