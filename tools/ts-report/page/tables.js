/** @typedef {[string, (row: Object) => ?(number|string), (value: any) => string]} Column Its heading, value and text. */

/** @type {(title: string, rows: Object[], columns: Column[]) => void} */
function showTable(title, rows, columns) {
  if (!rows.length) return;
  const body = element('tbody');
  const fill = (ordered) => body.replaceChildren(...ordered.map((row) => element('tr', {},
    ...columns.map(([heading, valueOf, textOf]) => element('td', {}, valueOf(row) === null ? '–' : textOf(valueOf(row)))))));
  const headings = columns.map(([heading, valueOf, textOf]) => {
    const sort = () => {
      const isDescending = cell.ariaSort ? cell.ariaSort === 'ascending' : textOf !== String;
      for (const each of headings) each.ariaSort = null;
      cell.ariaSort = isDescending ? 'descending' : 'ascending';
      const compare = (left, right) => textOf === String ? String(left).localeCompare(right, 'en', {numeric: true}) : left - right;
      const known = rows.filter((row) => valueOf(row) !== null).sort((left, right) => (isDescending ? -1 : 1) * compare(valueOf(left), valueOf(right)));
      fill([...known, ...rows.filter((row) => valueOf(row) === null)]);
    };
    const cell = element('th', {scope: 'col', onclick: sort}, element('button', {}, heading));
    return cell;
  });
  fill(rows);
  byId('tables').append(element('section', {id: title.toLowerCase()},
    element('h2', {}, rows.length === data.most_rows ? `${title}: the first ${rows.length}` : title),
    element('div', {className: 'scroll'}, element('table', {}, element('thead', {}, element('tr', {}, ...headings)), body))));
}

/** @type {(row: Object) => string} */
function nameOfSite({site, file, line, kind}) {
  if (site === null) return null;
  const location = `${file.split('/').at(-1)}:${line}`;
  return site + (line && site !== location ? ` (${location})` : '') + (kind === 'task' ? ', tasks' : '');
}

function showTables() {
  const formats = {count: whole, time: duration, share: percent, factor: multiple};
  /** @type {(declared: {heading: string, key: string, unit: string}) => Column} */
  const column = ({heading, key, unit}) => {
    if (key === 'site') return [heading, nameOfSite, String];
    return [heading, (row) => key.split('.').reduce((value, part) => value[part], row), formats[unit] ?? String];
  };
  for (const {title, key, columns} of data.tables) showTable(title, summary[key], columns.map(column));
}
