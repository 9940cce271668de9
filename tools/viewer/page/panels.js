// What ts-stat says beside its findings and tables.
/** @import {Child} from 'dom.js' */
/** @import {Measures, Panel, Point, Summary} from 'types.js' */
import {histogram, speedupChart} from 'charts.js';
import {byId, definitions, element} from 'dom.js';
import {leadButton} from 'leads.js';
import {change, state} from 'state.js';

/** @type {(points: Point[]) => Child[]} */
const forecast = (points) =>
  points.length ? [speedupChart(points, ({cores}) => change({cores})), element('p', {id: 'chosen-point', ariaLive: 'polite'})] : [];

export function showChosenPoint() {
  const point = state.measures.panels.flatMap(({points}) => points ?? []).find(({cores}) => cores === state.cores);
  const limit = point?.lead && point.limit ? [' Its limit: ', leadButton(point.lead, point.limit, point.limit)] : [];
  document.getElementById('chosen-point')?.replaceChildren(...point ? [element('b', {}, point.text), ...limit] : []);
}

/** @type {(panel: Panel) => Child[]} */
function partsOf({opening, terms, notes, points}) {
  return [
    ...forecast(points ?? []),
    element('p', {}, opening),
    definitions(terms.map(({name, value, lead, about}) => [name, lead ? leadButton(lead, about, value) : value])),
    element('p', {className: 'quiet'}, notes.join(' ')),
  ];
}

/** @type {(summary: Summary) => Child[]} */
function sizes({sites, sparks}) {
  /** @type {[string, {below_ns: number, count: number}[]][]} */
  const choices = sites.filter((/** @type {any} */ site) => site.conjuncts.histogram.length).map((/** @type {any} */ site) => [site.site, site.conjuncts.histogram]);
  if (choices.length > 1) choices.unshift(['all sites', choices.flatMap(([, bins]) => bins)]);
  if (!choices.length && sparks.histogram.length) choices.push(['sparks', sparks.histogram]);
  if (!choices.length) return [];
  const holder = element('div', {}, histogram(choices[0][1]));
  const chooser = element('select', {ariaLabel: 'Site', hidden: choices.length === 1}, ...choices.map(([name]) => element('option', {}, name)));
  chooser.onchange = () => holder.replaceChildren(histogram(choices[chooser.selectedIndex][1]));
  return [holder, chooser];
}

/** @type {(measures: Measures, suffix: string) => void} */
export function showPanels({panels, summary}, suffix) {
  /** @type {[string, string, Child[]][]} */
  const all = panels.map((panel) => [panel.id, panel.title, partsOf(panel)]);
  all.splice(2, 0, ['sizes', state.facts.row_word === 'thread' ? 'Sizes of tasks and parts' : 'Sizes of sparks and conjuncts', sizes(summary)]);
  byId('panels').replaceChildren(...all.filter(([, , parts]) => parts.length).map(([id, title, parts]) =>
    element('section', {id: `panel-${id}`}, element('h2', {}, title + suffix), ...parts)));
}
