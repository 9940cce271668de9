// What is at a point of the timeline, in words. Tips and details both use it.
/** @import {Bar, Lane, Picture} from 'types.js' */
import {WORKING, activities} from 'activities.js';
import {firstPast} from 'bars.js';
import {duration, moment, multiple, percent} from 'format.js';
import {causeWord, counterValue, nameWithContext, reasonName, siteName} from 'names.js';
import {readingsOf} from 'painter.js';
import {clamp, everything} from 'state.js';

/** @typedef {[string, string, number?]} Fact A term, its value, and the site that this names. */

/** A picture cuts its bars off at its end, and `isWhole` says that this one was not. @type {(bar: Bar, isWhole: boolean) => Fact[]} */
export function factsOfBar(bar, isWhole) {
  const {from, to, activity, depth, reason, site, cause} = bar;
  const step = Math.max((to - from) / 100, 1);
  const isOpen = !isWhole || from === 0 || to >= everything().to;
  /** @type {Fact[]} */
  const facts = [
    ['Who', depth && !site ? '' : nameWithContext(bar)],
    ['Site', siteName(site), site],
    ['Lasts', `${isOpen && (!isWhole || bar.context) ? 'at least ' : ''}${duration(to - from)}`],
    ['From', moment(from, step)],
    ['After', activity === WORKING && !depth && reason ? reasonName(reason) : ''],
    [causeWord(bar), cause ? `${nameWithContext(cause)}, at ${moment(cause.time, step)}` : ''],
    ['Taken at', siteName(cause?.hold ?? 0), cause?.hold],
  ];
  return facts.filter(([, value]) => value);
}

/** Of one column of a lane, or with none, of all engines together. @type {(picture: Picture, lane: Lane|undefined, time: number) => Fact[]} */
export function factsOfColumn(picture, lane, time) {
  const {range, columns, activities: present, shares, hundredths} = picture;
  const width = (range.to - range.from) / columns;
  /** @type {Fact} */
  const when = ['At', moment(time, Math.max(width, 1))];
  if (lane?.counter) {
    const readings = readingsOf(lane.counter, picture);
    const last = firstPast(readings.times, (each) => each > time) - 1;
    if (last < 0) return [['Value', 'no reading yet'], when];
    return [['Value', counterValue(readings, readings.values[last])], ['Read at', moment(readings.times[last], Math.max(width, 1))]];
  }
  const first = clamp(Math.floor((time - range.from) / width), 0, columns - 1) * present.length;
  const own = lane ? shares.get(lane.key) ?? [] : hundredths;
  /** @type {Fact[]} */
  const parts = present.flatMap((activity, index) => {
    const value = own[first + index];
    return value >= 0.5 ? [[activities[activity].name, lane ? percent(value / 255) : multiple(value / 100)]] : [];
  });
  return [...parts, when];
}
