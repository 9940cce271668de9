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
      const compare = (left, right) => textOf === String ? left.localeCompare(right, 'en', {numeric: true}) : left - right;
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
  const location = `${file.split('/').at(-1)}:${line}`;
  return site + (line && site !== location ? ` (${location})` : '') + (kind === 'task' ? ', tasks' : '');
}

function showTables() {
  /** @type {(heading: string, key: string, textOf: (value: number) => string) => Column} */
  const column = (heading, key, textOf) => [heading, (row) => key.split('.').reduce((value, part) => value[part], row), textOf];
  showTable('Sites', summary.sites, [
    ['site', nameOfSite, String], column('count', 'count', whole), column('work', 'work_ns', duration), column('own work', 'own_work_ns', duration),
    column('span', 'span_ns', duration), column('parallelism', 'parallelism', multiple), column('critical path', 'critical_share', percent),
    column('mean conjunct', 'conjuncts.size.mean_ns', duration), column('stolen', 'stolen_share', percent)]);
  showTable('Futures', summary.futures, [
    ['future', nameOfSite, String], column('count', 'count', whole), column('reads', 'reads', whole), column('suspended', 'suspended_share', percent),
    column('mean read − set', 'mean_read_minus_set_ns', duration), column('blocked', 'blocked_ns', duration),
    column('set to conjunct’s end', 'mean_set_to_conjunct_end_ns', duration)]);
  showTable('Scopes', summary.scopes, [
    ['scope', nameOfSite, String], column('count', 'count', whole), column('total', 'total_ns', duration), column('own work', 'own_ns', duration),
    column('blocked', 'blocked_ns', duration), column('median', 'median_ns', duration), column('99%', 'p99_ns', duration),
    column('longest', 'longest_ns', duration), column('critical path', 'critical_share', percent)]);
  showTable('Locks', summary.locks, [
    ['lock', nameOfSite, String], column('waits', 'wait.count', whole), column('total', 'wait.total_ns', duration),
    column('mean', 'wait.mean_ns', duration), column('longest', 'wait.most_ns', duration)]);
}
