// Tables that sort by any column, and whose rows lead to their examples.
/** @import {Row, Table} from 'types.js' */
import {element} from 'dom.js';
import {follow, goToTimeline, leadButton, sourceButton} from 'leads.js';
import {change, state} from 'state.js';

/** Figures that are unknown go last. @type {(table: Table, order: number) => Row[]} */
function sorted({columns, rows}, order) {
  const column = Math.abs(order) - 1;
  if (!columns[column]) return rows;
  const keyOf = (/** @type {Row} */ row) => row.keys?.[column] ?? Math.sign(order) * 1e300;
  return rows.toSorted((left, right) => Math.sign(order) * (columns[column].is_text
    ? left.cells[column].localeCompare(right.cells[column], 'en', {numeric: true})
    : keyOf(left) - keyOf(right)));
}

/** @type {(table: Table, row: Row) => HTMLElement} */
function lineFor({title, columns, rows}, {cells, lead, source}) {
  const named = Math.max(columns.findIndex(({is_text}) => is_text), 0);
  const name = `${title}: ${cells.filter((text, index) => columns[index]?.is_text && index <= named + 1 && text !== '-').join(' ')}`;
  const line = element('tr', {}, ...cells.map((text, index) =>
    element('td', {className: columns[index].is_text ? 'name' : ''}, lead && index === named ? leadButton(lead, name, text) : text)));
  if (rows.some((each) => each.source)) line.append(element('td', {}, source ? sourceButton(source, 'source') : ''));
  if (!lead) return line;
  line.className = 'leads';
  line.onclick = ({target}) => {
    // Its buttons act for themselves, and dragging over it is for copying.
    if (target instanceof HTMLButtonElement || getSelection()?.type === 'Range') return;
    follow(lead, name);
    goToTimeline();
  };
  return line;
}

/** By table. @type {Map<string, () => void>} */
const fillers = new Map();

export const sortTables = () => fillers.forEach((fill) => fill());

/** @type {(table: Table, suffix: string) => HTMLElement} */
export function sectionFor(table, suffix) {
  const {id, title, note, columns, rows} = table;
  const body = element('tbody');
  const headings = columns.map(({heading, is_text}, index) => {
    const onclick = () => {
      const order = state.orders[id];
      change({orders: {...state.orders, [id]: Math.abs(order) === index + 1 ? -order : is_text ? index + 1 : -index - 1}});
    };
    return element('th', {scope: 'col', className: is_text ? 'name' : ''}, rows[0]?.keys ? element('button', {onclick}, heading) : heading);
  });
  const fill = () => {
    const order = state.orders[id] ?? 0;
    headings.forEach((each, index) => each.ariaSort = Math.abs(order) !== index + 1 ? null : order < 0 ? 'descending' : 'ascending');
    body.replaceChildren(...sorted(table, order).map((row) => lineFor(table, row)));
  };
  fill();
  fillers.set(id, fill);
  return element('section', {id: `table-${id}`},
    element('h2', {}, title + suffix, note ? element('span', {className: 'quiet'}, ` ${note}`) : ''),
    element('div', {className: 'scroll'}, element('table', {}, element('thead', {}, element('tr', {}, ...headings)), body)));
}
