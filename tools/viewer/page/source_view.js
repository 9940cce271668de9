// A file of source, with the samples, waits and holds of each line.
import {byId, element} from 'dom.js';
import {change, state, watch} from 'state.js';

/** More would make the browser slow. */
const LINES_AROUND = 1500;

/** @type {?{file: string, text: ?string, notice: string}} */
let shown = null;

function draw() {
  if (!state.place || shown?.file !== state.place[0]) return;
  const [file, wanted] = state.place;
  const figures = Object.hasOwn(state.measures.lines, file) ? state.measures.lines[file] : {};
  const lines = shown.text?.replace(/^\ufeff/, '').split(/\r?\n/);
  // Without the file, the figures still have their lines' numbers.
  const numbers = lines?.map((unused, index) => index + 1).slice(Math.max(wanted - LINES_AROUND, 0), wanted + LINES_AROUND) ?? Object.keys(figures).map(Number);
  const columns = ['samples', 'waits', 'holds'].flatMap((heading, index) => Object.values(figures).some((each) => each[index]) ? [{heading, index}] : []);
  const rows = numbers.map((number) => element('tr', {id: number === wanted ? 'wanted-line' : '', style: `--heat: ${figures[number]?.[3] ?? 0}`},
    ...columns.map(({index}) => element('td', {}, `${figures[number]?.[index] ?? ''}`)),
    element('td', {className: 'number'}, `${number}`), element('td', {className: 'code'}, lines?.[number - 1] ?? '')));
  const headings = [...columns.map(({heading}) => heading), 'line', ''].map((heading) => element('th', {scope: 'col'}, heading));
  byId('source-notice').textContent = shown.notice;
  byId('source-lines').replaceChildren(element('table', {}, element('thead', {}, element('tr', {}, ...headings)), element('tbody', {}, ...rows)));
  byId('source-lines').scrollTop = (document.getElementById('wanted-line')?.offsetTop ?? 0) - 150;
}

async function open() {
  const {place} = state;
  byId('source').hidden = !place;
  if (!place) return;
  byId('source-title').textContent = `${place[0].split('/').at(-1)}:${place[1]}`;
  byId('source-path').textContent = place[0];
  byId('source').ariaBusy = 'true';
  const found = await state.source.fileNamed(place[0]);
  if (state.place !== place && state.place) return;
  shown = {file: place[0], ...found};
  byId('source').ariaBusy = 'false';
  draw();
}

export function followSource() {
  watch(['place'], open);
  watch(['measures'], draw);
  byId('source-close').onclick = () => change({place: null});
}
