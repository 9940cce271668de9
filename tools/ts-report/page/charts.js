const plot = {width: 560, height: 230, left: 62, right: 548, top: 10, bottom: 190};

/** @type {(tag: string, attributes: Object, ...children: (Node|string)[]) => SVGElement} */
function shape(tag, attributes, ...children) {
  const made = document.createElementNS('http://www.w3.org/2000/svg', tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.append(...children);
  return made;
}

/** Ticks are places and their texts. @type {(title: string, across: [number, string][], up: [number, string][]) => SVGElement} */
function chartFrame(title, across, up) {
  return shape('svg', {viewBox: `0 0 ${plot.width} ${plot.height}`, role: 'img', 'aria-label': title},
    ...up.flatMap(([y, text]) => [
      shape('line', {class: 'grid', x1: plot.left, x2: plot.right, y1: y, y2: y}),
      shape('text', {x: plot.left - 8, y: y + 4, 'text-anchor': 'end'}, text),
    ]),
    ...across.map(([x, text]) => shape('text', {x, y: plot.bottom + 17, 'text-anchor': 'middle'}, text)),
    shape('text', {x: (plot.left + plot.right) / 2, y: plot.height - 4, 'text-anchor': 'middle'}, title));
}

function showSpeedup() {
  const section = byId('speedup');
  if (!summary.speedup) {
    section.append(element('p', {className: 'quiet'}, 'It is unknown, since the span is.'));
    return;
  }
  const points = [{cores: 1, least: 1, most: 1, expected: 1}, ...summary.speedup];
  const doublings = points.length - 1;
  const hasLeast = summary.speedup[0].least !== null;
  const lowest = points.some(({least, expected}) => (least ?? expected) < 0.99) ? -1 : 0;
  const highest = clamp(Math.ceil(Math.log2(points.at(-1).most) + 0.2), 2, doublings);
  const x = (cores) => plot.left + (plot.right - plot.left) * Math.log2(cores) / doublings;
  const y = (speedup) => plot.bottom - (plot.bottom - plot.top) * (Math.log2(speedup) - lowest) / (highest - lowest);
  const levels = Array.from({length: highest - lowest + 1}, (unused, step) => 2 ** (lowest + step));
  const chart = chartFrame('cores', points.map(({cores}) => [x(cores), `${cores}`]), levels.map((level) => [y(level), `${level}×`]));
  const edge = (key) => points.map((point) => `${x(point.cores)},${y(point[key])}`);
  chart.append(
    shape('polyline', {class: 'ideal', points: `${x(1)},${y(1)} ${x(2 ** highest)},${y(2 ** highest)}`}),
    shape('polygon', {class: 'band', points: [...edge('most'), ...edge(hasLeast ? 'least' : 'expected').reverse()].join(' ')}),
    shape('polyline', {class: 'expected', points: edge('expected').join(' ')}),
    ...summary.speedup.map(({cores, expected, most, time_ns}) =>
      withTip(shape('circle', {class: 'mark', cx: x(cores), cy: y(expected), r: 4}),
        [`${cores} cores`, `${multiple(expected)} times as fast, in ${duration(time_ns)}`, `At most ${multiple(most)}`])));
  const {enough_cores, limit, doubts, assumptions, cores_of_repairs} = summary.forecast;
  const repairs = summary.repairs.slice(0, 3).map(({name, kind, gain}) => `${multiple(gain)}× for the ${kind} ${name}`);
  section.append(chart,
    element('p', {}, limit ? `More cores than ${enough_cores} gain little. The limit there is ${limit.text}.` : 'More cores still pay at 256.'),
    ...repairs.length ? [element('p', {}, `The gain on ${cores_of_repairs} cores from half the time: ${repairs.join(', ')}.`)] : [],
    element('p', {className: 'quiet'},
      [`The line is ${doubts.length ? 'a rough' : 'the'} forecast, the band has the bounds, and the dashed line is perfect scaling.`, ...doubts, ...assumptions].join(' ')));
}

/** @type {(bins: {below_ns: number, count: number}[]) => SVGElement} */
function histogram(bins) {
  const counts = new Map();
  for (const {below_ns, count} of bins) counts.set(Math.log2(below_ns), (counts.get(Math.log2(below_ns)) ?? 0) + count);
  const [first, last] = [Math.min(...counts.keys()) - 2, Math.max(...counts.keys()) + 1];
  const most = Math.max(...counts.values());
  const power = 10 ** Math.floor(Math.log10(Math.max(most / 4, 1)));
  const step = power * [1, 2, 5, 10].find((each) => 4 * each * power >= most);
  const levels = Array.from({length: Math.ceil(most / step) + 1}, (unused, level) => level * step);
  const x = (octave) => plot.left + (plot.right - plot.left) * (octave - first) / (last - first);
  const y = (count) => plot.bottom - (plot.bottom - plot.top) * count / levels.at(-1);
  const across = [];
  for (let octave = Math.max(first + 1, 0); octave < last; octave += Math.ceil((last - first) / 7)) across.push([x(octave), duration(2 ** octave)]);
  const brief = new Intl.NumberFormat('en', {notation: 'compact'});
  const chart = chartFrame('work in each, with what is nested in it', across, levels.map((level) => [y(level), brief.format(level)]));
  for (const [octave, count] of counts) {
    const height = Math.max(plot.bottom - y(count), 1.5);
    chart.append(withTip(shape('rect', {class: 'mark', x: x(octave - 1) + 1, width: x(1) - x(0) - 2, y: plot.bottom - height, height}),
                         [whole(count), `${duration(Math.floor(2 ** (octave - 1)))} to ${duration(2 ** octave)}`]));
  }
  return chart;
}

function showSizes() {
  const section = byId('sizes');
  const sites = summary.sites.filter((site) => site.conjuncts.histogram.length);
  const choices = sites.map((site) => [site.site, site.conjuncts.histogram]);
  if (choices.length > 1) choices.unshift(['all sites', choices.flatMap(([name, bins]) => bins)]);
  if (!choices.length && summary.sparks.histogram.length) choices.push(['sparks', summary.sparks.histogram]);
  if (!choices.length) {
    section.append(element('p', {className: 'quiet'}, 'This log has no events for single sparks.'));
    return;
  }
  const holder = element('div', {}, histogram(choices[0][1]));
  const chooser = element('select', {ariaLabel: 'Site', hidden: choices.length === 1}, ...choices.map(([name]) => element('option', {}, name)));
  chooser.addEventListener('change', () => holder.replaceChildren(histogram(choices[chooser.selectedIndex][1])));
  section.append(holder, chooser);
}
