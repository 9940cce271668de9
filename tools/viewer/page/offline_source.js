// Answers from the data inside a report: every bar, or for a large log, slices and the longest bars.
/** @import {Bar, Facts, Lane, Match, Range, Source, SourceFile, Text} from 'types.js' */
import {activities, isWait} from 'activities.js';
import {NO_ENGINE, barFrom, bytesFrom, firstPast, legsFrom} from 'bars.js';
import {whole} from 'format.js';
import {reasonName, siteName} from 'names.js';

/**
 * @typedef {object} Embedded
 * @property {number} shortest_ns Shorter bars are left out.
 * @property {number[][]} bars
 * @property {number[]} path
 * @property {Text[]} texts
 * @property {number} messages_seen
 * @property {{width_ns: number, columns: number, activities: number[], shares: string[], totals: number[]}} [slices]
 */

const COUNT = activities.length;

/** @implements {Source} */
export class OfflineSource {
  /** @param {Facts & {timeline: Embedded, sources: Record<string, SourceFile>}} facts */
  constructor(facts) {
    const {bars, path, texts, slices, messages_seen} = facts.timeline;
    this.facts = facts;
    this.slices = slices;
    this.sliceShares = slices?.shares.map(bytesFrom) ?? [];
    this.path = legsFrom(path);
    this.texts = [...texts, ...facts.markers.map((marker) => ({...marker, engine: NO_ENGINE}))].sort((left, right) => left.time - right.time);
    this.bars = bars.map(barFrom).sort((left, right) => left.from - right.from);
    /** By engine and depth. @type {Bar[][][]} */
    this.lines = facts.rows.map(({depth}) => Array.from({length: depth + 1}, () => []));
    for (const bar of this.bars) this.lines[bar.engine][bar.depth].push(bar);
    this.moreDetail = 'For every event, use ts-view, or give ts-report --from and --to.';
    const left = [slices && 'short bars', messages_seen > texts.length && `messages after the first ${whole(texts.length)}`].filter(Boolean);
    this.searchLimit = left.length ? `This report lacks ${left.join(' and ')}.` : '';
  }

  /** @type {(line: Bar[], range: Range) => Bar[]} */
  static within(line, {from, to}) {
    return line.slice(firstPast(line, (bar) => bar.to > from), firstPast(line, (bar) => bar.from >= to));
  }

  /** Its time in each activity, for each of some columns. @type {(engine: number, range: Range, columns: number) => Float64Array} */
  timesOf(engine, range, columns) {
    const times = new Float64Array(columns * COUNT);
    const width = (range.to - range.from) / columns;
    /** @type {(from: number, to: number, activity: number, share: number) => void} */
    const spread = (from, to, activity, share) => {
      from = Math.max(from, range.from);
      for (let column = Math.floor((from - range.from) / width); from < to && column < columns; ++column) {
        const end = Math.min(range.from + (column + 1) * width, to);
        times[column * COUNT + activity] += share * (end - from);
        from = end;
      }
    };
    if (!this.slices) {
      for (const bar of OfflineSource.within(this.lines[engine][0], range)) spread(bar.from, bar.to, bar.activity, 1);
      return times;
    }
    const {width_ns, activities: present} = this.slices;
    for (let slice = Math.floor(range.from / width_ns); slice * width_ns < range.to && slice < this.slices.columns; ++slice) {
      present.forEach((activity, index) => {
        const share = this.sliceShares[engine][slice * present.length + index] / 255;
        if (share) spread(slice * width_ns, (slice + 1) * width_ns, activity, share);
      });
    }
    return times;
  }

  /** @type {Source['picture']} */
  async picture(range, columns, lanes) {
    const width = (range.to - range.from) / columns;
    const sums = new Map(lanes.map(({key}) => [key, new Float64Array(columns * COUNT)]));
    const all = new Float64Array(columns * COUNT);
    this.lines.forEach((unused, engine) => {
      const times = this.timesOf(engine, range, columns);
      const own = lanes.filter((lane) => lane.engines.includes(engine)).map(({key}) => sums.get(key) ?? all);
      for (const sum of [all, ...own]) for (let index = 0; index < times.length; ++index) sum[index] += times[index];
    });
    /** @type {(lane: Lane) => [string, Uint8Array]} */
    const sharesOf = ({key, engines}) => [key, new Uint8Array((sums.get(key) ?? all).map((time) => Math.round(255 * time / width / engines.length)))];
    const rows = lanes.filter(({kind}) => kind === 'row');
    const firstLeg = Math.max(firstPast(this.path, (leg) => leg.to > range.from) - 1, 0);
    return {
      range,
      columns,
      activities: activities.map((unused, index) => index),
      shares: new Map(lanes.map(sharesOf)),
      hundredths: all.map((time) => 100 * time / width),
      bars: rows.flatMap(({engines}) => this.lines[engines[0]].flatMap((line) => OfflineSource.toTellApart(line, range, width))),
      path: this.path.slice(firstLeg, firstPast(this.path, (leg) => leg.from >= range.to) + 1),
      texts: this.texts.filter(({time}) => time >= range.from && time <= range.to),
      events: [],
      counters: null,
      resolution: this.slices?.width_ns ?? 0,
    };
  }

  /** Short scopes show as one for each column. @type {(line: Bar[], range: Range, width: number) => Bar[]} */
  static toTellApart(line, range, width) {
    let next = 0;
    return OfflineSource.within(line, range).filter(({from, to, depth}) => {
      const isShown = to - from >= 2 * width || (depth > 0 && to >= next);
      if (isShown) next = to + 2 * width;
      return isShown;
    });
  }

  /** @type {Source['barAt']} */
  async barAt(engine, depth, time) {
    return OfflineSource.within(this.lines[engine]?.[depth] ?? [], {from: time, to: time + 1})[0] ?? null;
  }

  /** @type {Source['eventsNear']} */
  async eventsNear() {
    return [];
  }

  /** @type {Source['snap']} */
  snap({from, to}) {
    const step = this.slices?.width_ns ?? 1;
    return {from: Math.floor(from / step) * step, to: Math.min(Math.ceil(to / step) * step, this.facts.summary.elapsed_ns)};
  }

  /** @type {Source['budget']} */
  async budget(range) {
    const sums = activities.map(() => 0);
    if (!this.slices) {
      this.lines.forEach((unused, engine) => this.timesOf(engine, range, 1).forEach((time, activity) => sums[activity] += time));
      return sums;
    }
    const {width_ns, activities: present, totals} = this.slices;
    totals.slice(range.from / width_ns * present.length, Math.ceil(range.to / width_ns) * present.length)
      .forEach((time, index) => sums[present[index % present.length]] += time);
    return sums;
  }

  /** @type {Source['measures']} */
  async measures(range) {
        const {profile} = this.facts;
    const samples = profile?.samples.filter((unused, index, all) => all[index - index % 5] >= range.from && all[index - index % 5] < range.to) ?? [];
    const note = 'A report cannot measure a selection, so its panels and tables stay those of the whole run. For the selection\'s, use ts-view, or';
    return {...this.facts, profile: profile && {...profile, samples}, is_of_whole_run: true, note};
  }

  /** @type {Source['fileNamed']} */
  async fileNamed(file) {
    const {sources} = this.facts;
    return Object.hasOwn(sources, file) ? sources[file] : {text: null, notice: 'This report does not hold the file. Give ts-report its folder with --source.'};
  }

/** @type {(text: string) => Match[]} */
  matchesOf(text) {
    /** @type {(name: string|undefined) => boolean} */
    const has = (name) => name?.toLowerCase().includes(text.toLowerCase()) ?? false;
    const {labels, profile} = this.facts;
    /** @type {Omit<Match, 'order'>[]} */
    const found = this.texts.filter((each) => has(each.text)).map((each) => ({...each, depth: 0, kind: 'message'}));
    const named = new Set();
    for (const {from, engine, depth, site, context, activity, reason} of this.bars) {
      if (isWait(activity) && reasonName(reason).toLowerCase() === text.toLowerCase()) found.push({time: from, engine, depth, kind: 'reason', text: reasonName(reason)});
      if (has(siteName(site))) found.push({time: from, engine, depth, kind: depth ? 'scope' : 'site', text: siteName(site)});
      if (!named.has(context) && has(labels[context])) found.push({time: from, engine, depth: 0, kind: 'name', text: labels[context]});
      named.add(context);
    }
    for (let index = 0; profile && index < profile.samples.length; index += 5) {
      const [time, engine, , leaf] = profile.samples.slice(index, index + 4);
      let node = leaf;
      while (node && !has(profile.functions[profile.nodes[2 * node - 1]].name)) node = profile.nodes[2 * node - 2];
      if (node) found.push({time, engine, depth: 0, kind: 'sample', text: profile.functions[profile.nodes[2 * node - 1]].name});
    }
    return found.sort((left, right) => left.time - right.time).map((each, index) => ({...each, order: index + 1}));
  }

  /** @type {Source['find']} */
  async find(text, after, goesBack) {
    /** @type {(match: Match) => number} */
    const side = ({time, order}) => time - after.time || order - after.order;
    const all = this.matchesOf(text);
    return (goesBack ? all.findLast((each) => side(each) < 0) : all.find((each) => side(each) > 0)) ?? null;
  }
}
