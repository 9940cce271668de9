function showHeader() {
  const name = data.log.split('/').at(-1);
  document.title = `${name} – tscope`;
  byId('title').textContent = name;
  const engines = `${summary.engines.length} engine${summary.engines.length === 1 ? '' : 's'}`;
  byId('subtitle').textContent = [summary.program.slice(0, 300), `${whole(summary.events)} events on ${engines}`].filter(Boolean).join('  ·  ');
  const qualifier = {upper_bound: '≥ ', lower_bound: '≤ ', approximate: '≈ '}[summary.span_is] ?? '';
  const known = (value, textOf) => value === null ? 'unknown' : textOf(value);
  const figures = [
    ['Elapsed', duration(summary.elapsed_ns)],
    [summary.cpus ? 'CPUs in use' : 'Engines in use',
      known(summary.work_ns, (work) => `${multiple(work / (summary.elapsed_ns || 1))} of ${summary.cpus ?? summary.engines.length}`)],
    ['Work', known(summary.work_ns, duration)],
    ['Span', known(summary.span_ns, duration)],
    ['Parallelism', known(summary.parallelism, (value) => qualifier + multiple(value))],
    summary.sparks.created && ['Sparks', whole(summary.sparks.created)],
    summary.gc.count && ['GC', `${percent(summary.gc.share)} in ${whole(summary.gc.count)} pauses`],
  ];
  byId('figures').append(...figures.filter(Boolean).map(([term, value]) => element('div', {}, element('dt', {}, term), element('dd', {}, value))));
}

/** @param {Timeline} timeline */
function showFindings(timeline) {
  const items = summary.findings.map((finding) => {
    const onclick = () => {
      const range = {from: finding.from_ns - summary.from_ns, to: finding.to_ns - summary.from_ns};
      timeline.select(range);
      timeline.showAround(range);
      byId('timeline-section').scrollIntoView({block: 'nearest'});
    };
    return element('li', {}, element('button', {className: 'card', title: 'Show it on the timeline', onclick},
      element('span', {}, element('b', {}, duration(finding.at_stake_ns)), element('span', {className: 'quiet'}, 'at stake')),
      element('span', {}, finding.text, element('span', {className: 'quiet'}, finding.remedy))));
  });
  byId('findings').append(element('li', {}, summary.verdict), ...items);
  byId('caveats').append(...summary.caveats.map((caveat) => element('p', {}, caveat)));
}

function showResolution() {
  const thinned = data.markers_seen > data.markers.length ? ` It shows ${whole(data.markers.length)} of ${whole(data.markers_seen)} markers.` : '';
  byId('resolution').append(element('br'), element('b', {}, data.resolution_ns
    ? `The timeline is summarised to a resolution of ${duration(data.resolution_ns)}. For more detail, give ts-report --from and --to.`
    : 'The timeline has every change of state, site and scope, at full resolution.'), thinned);
}

showHeader();
showResolution();
showFindings(new Timeline());
showSpeedup();
showSizes();
showFlameGraph();
showTables();
document.body.dataset.readyMs = Math.round(performance.now());
