// Asks ts-view.
/** @import {Lane, Source} from 'types.js' */
import {barFrom, bytesFrom, legsFrom} from 'bars.js';
import {showTrouble} from 'dom.js';

/** The server has given it up for a later one. */
export class Replaced extends Error {}

/** Each tab's questions replace only its own. */
const tab = Math.random().toString(36).slice(2);

/** It asks again until the server can answer. @type {(name: string, parameters?: Record<string, string|number>) => Promise<any>} */
export async function ask(name, parameters = {}) {
  const query = new URLSearchParams(Object.entries({...parameters, tab}).map(([key, value]) => [key, `${value}`]));
  for (let tries = 0; ; ++tries) {
    const [status, text] = await fetch(`${name}?${query}`).then(async (answer) => [answer.status, await answer.text()]).catch(() => [0, '']);
    if (status === 409) throw new Replaced();
    if (status === 200 && tries) showTrouble('');
    if (status === 200) return JSON.parse(`${text}`);
    if (status !== 0 && status !== 503) throw new Error(`ts-view says: ${text}.`);
    showTrouble(status ? `ts-view says: ${text}.` : 'ts-view does not answer. It may have been stopped. The page keeps trying.');
    await new Promise((resolve) => setTimeout(resolve, Math.min(200 * 2 ** tries, 3000)));
  }
}

/** Such as "2-5,8". @type {(lane: Lane) => string} */
function rangesOf({engines}) {
  return engines.map((engine, index) => {
    if (engines[index - 1] !== engine - 1) return `,${engine}`;
    return engines[index + 1] === engine + 1 ? '' : `-${engine}`;
  }).join('').slice(1);
}

/** @type {Source} */
export const serverSource = {
  async picture(range, columns, lanes) {
    const drawn = await ask('picture', {...range, columns, lanes: lanes.map(rangesOf).join(';')});
    return {
      range: {from: drawn.from, to: drawn.to},
      columns,
      activities: drawn.activities,
      shares: new Map(lanes.map(({key}, index) => [key, bytesFrom(drawn.shares[index])])),
      hundredths: drawn.hundredths,
      bars: drawn.bars.map(barFrom),
      path: legsFrom(drawn.path),
      texts: drawn.texts ?? [],
      events: drawn.events ?? [],
      counters: drawn.counters ?? null,
      resolution: drawn.resolution_ns,
    };
  },
  async barAt(engine, depth, time) {
    const found = await ask('bar', {engine, depth, time});
    return found && barFrom(found);
  },
  eventsNear: (engine, time) => ask('events', {engine, time}),
  snap: ({from, to}) => ({from: Math.floor(from), to: Math.ceil(to)}),
  budget: (range) => ask('budget', range),
  measures: (range) => ask('measures', range),
  find: (text, {time, order}, goesBack) => ask('find', {text, time, order, back: Number(goesBack)}),
  fileNamed: (file) => ask('source', {file}).catch(() => ({text: null, notice: 'The log names no such file.'})),
  moreDetail: 'Zoom in for every event.',
  searchLimit: '',
};
