// Tables that sort by any column.
/** @import {Column, Table} from 'types.js' */
import {byId, element} from 'dom.js';
import {duration, multiple, percent, whole} from 'format.js';
import {state} from 'state.js';

/** @type {Record<string, (value: number) => string>} */
const formats = {count: whole, time: duration, share: percent, factor: multiple};

/** Null if it is not known. @type {(row: any, column: Column) => any} */
function valueOf(row, {key}) {
  if (key !== 'site' || !row.site || !row.line) return key.split('.').reduce((value, part) => value[part], row);
  const location = `${row.file.split('/').at(-1)}:${row.line}`;
  return row.site + (row.site !== location ? ` (${location})` : '') + (row.kind === 'task' ? ', tasks' : '');
}

/** @type {(rows: any[], column: Column, direction: number) => any[]} */
function sorted(rows, column, direction) {
  /** @type {(left: any, right: any) => number} */
  const compare = (left, right) => column.unit === 'name' ? String(left).localeCompare(right, 'en', {numeric: true}) : left - right;
  const known = rows.filter((row) => valueOf(row, column) !== null);
  known.sort((left, right) => direction * compare(valueOf(left, column), valueOf(right, column)));
  return [...known, ...rows.filter((row) => valueOf(row, column) === null)];
}

/** A column with nothing in it is left out. @type {(table: Table, suffix: string) => HTMLElement} */
function sectionFor({title, columns: all, rows}, suffix) {
  const columns = all.filter((column) => rows.some((row) => ![null, ''].includes(valueOf(row, column))));
  const body = element('tbody');
  const fill = (/** @type {any[]} */ ordered) => body.replaceChildren(...ordered.map((row) => element('tr', {}, ...columns.map((column) => {
    const value = valueOf(row, column);
    return element('td', {className: column.unit}, value === null ? '–' : (formats[column.unit] ?? String)(value));
  }))));
  const headings = columns.map((column) => {
    const heading = element('th', {scope: 'col', className: column.unit}, element('button', {}, column.heading));
    heading.onclick = () => {
      const isDescending = heading.ariaSort ? heading.ariaSort === 'ascending' : column.unit !== 'name';
      for (const each of headings) each.ariaSort = null;
      heading.ariaSort = isDescending ? 'descending' : 'ascending';
      fill(sorted(rows, column, isDescending ? -1 : 1));
    };
    return heading;
  });
  fill(rows);
  return element('section', {id: `table-${title.toLowerCase().split(' ')[0]}`},
    element('h2', {}, `${title}${suffix}${rows.length === state.facts.most_rows ? `: the first ${rows.length}` : ''}`),
    element('div', {className: 'scroll'}, element('table', {}, element('thead', {}, element('tr', {}, ...headings)), body)));
}

/** @type {(tables: Table[], suffix: string) => void} */
export function showTables(tables, suffix) {
  byId('tables').replaceChildren(...tables.filter(({rows}) => rows.length).map((table) => sectionFor(table, suffix)));
}
