// Keeps the canvas in step with the state, and knows what is under the pointer.
/** @import {Fact} from 'describe.js' */
/** @import {Focus, Lane, Picture} from 'types.js' */
import {factsOfBar, factsOfColumn} from 'describe.js';
import {byId, hideTip, oneAtATime, showTip} from 'dom.js';
import {describeRange, duration, moment, whole} from 'format.js';
import {ROW_HEIGHT, SCOPE_HEIGHT, layOutLanes, lineOf} from 'lanes.js';
import {titleOf} from 'names.js';
import {markersOf, paintOverlays} from 'overlays.js';
import {AXIS_HEIGHT, HEAD_HEIGHT, LABEL_WIDTH, Painter, USE_TOP} from 'painter.js';
import {state, watch} from 'state.js';

/** So many pixels from a mark count as on it. */
const NEAR = 5;

export class Timeline {
  constructor() {
    this.canvas = /** @type {HTMLCanvasElement} */ (byId('timeline'));
    this.scroller = byId('scroller');
    this.painter = new Painter(this.canvas);
    /** @type {?Picture} */
    this.picture = null;
    /** Where the pointer rests, so that its tip can follow a zoom. @type {?{clientX: number, clientY: number}} */
    this.pointer = null;
    this.changedAt = performance.now();
    this.fetchPicture = oneAtATime(() => this.askForPicture());

    watch(['facts', 'toggled'], () => this.layOut());
    watch(['view'], () => this.refresh());
    watch(['selection', 'showsPath', 'lead', 'measures'], () => this.draw());
    watch(['focus'], () => this.showFocus());
    this.scroller.addEventListener('scroll', () => this.refresh());
    new ResizeObserver(() => state.facts && this.layOut()).observe(this.scroller);
    matchMedia('(prefers-color-scheme: dark)').addEventListener('change', () => this.draw());
  }

  layOut() {
    const lanes = layOutLanes();
    const last = lanes.at(-1);
    this.painter.setLanes(lanes);
    byId('lanes').style.height = `${HEAD_HEIGHT + (last ? last.top + last.height : 0) + 3}px`;
    this.canvas.style.height = `${this.scroller.clientHeight}px`;
    this.painter.right = Math.max(this.scroller.clientWidth, 1);
    this.painter.bottom = Math.max(this.scroller.clientHeight, 1);
    this.refresh();
  }

  refresh() {
    this.changedAt = performance.now();
    this.canvas.ariaBusy = 'true';
    this.painter.scroll = Math.round(this.scroller.scrollTop);
    byId('view').textContent = describeRange(state.view);
    this.fetchPicture();
    this.draw();
  }

  async askForPicture() {
    const {changedAt, painter} = this;
    const lanes = painter.visibleLanes.filter(({engines}) => engines.length);
    this.picture = await state.source.picture(state.view, Math.min(painter.width, 4096), lanes);
    this.draw();
    if (changedAt !== this.changedAt) return;
    this.canvas.ariaBusy = 'false';
    this.canvas.dataset.latencyMs = (performance.now() - changedAt).toFixed(1);
    document.body.dataset.readyMs ??= performance.now().toFixed(0);
  }

  draw() {
    this.painter.paint(this.picture);
    if (!this.picture) return;
    paintOverlays(this.painter, this.picture);
    byId('resolution').textContent = this.describeResolution(this.picture);
    this.showTip();
  }

  /** @type {(picture: Picture) => string} */
  describeResolution({resolution, path}) {
    const {markers, markers_seen, rows} = state.facts;
    return [
      resolution ? `This view is summarised to ${duration(resolution)}, and has only its longest bars and scopes. ${state.source.moreDetail}`
                 : 'This view is drawn from every event.',
      resolution && markers_seen > markers.length && `It shows ${whole(markers.length)} of ${whole(markers_seen)} markers.`,
      rows.some(({depth}) => depth === 12) && 'Scopes below the twelfth are not drawn.',
      state.showsPath && path.some(({isCoarse}) => isCoarse) && 'Where the critical path is dotted, it changes rows more often than is shown.',
      state.facts.profile?.marks.length && 'Ticks on a row are samples: yellow ones spin, and red ones are at a contended cache line.',
    ].filter(Boolean).join(' ');
  }

  showFocus() {
    const lane = this.painter.lanes.find(({key}) => key === state.focus?.lane);
    if (lane && state.focus) {
      const [top, height] = lineOf(lane, state.focus.depth);
      const least = top + height + HEAD_HEIGHT + 3 - this.painter.bottom;
      this.scroller.scrollTop = Math.min(Math.max(this.scroller.scrollTop, least), top);
    }
    this.draw();
  }

  /** @type {(place: {clientX: number, clientY: number}) => {x: number, y: number, lane: Lane|undefined}} */
  locate({clientX, clientY}) {
    const box = this.canvas.getBoundingClientRect();
    const [x, y] = [clientX - box.left, clientY - box.top];
    const {painter} = this;
    return {x, y, lane: y < HEAD_HEIGHT ? undefined : painter.visibleLanes.findLast(({top}) => painter.yOf(top) <= y)};
  }

  /** Its bar is as the picture has it. @type {(place: {clientX: number, clientY: number}) => ?Focus} */
  thingAt(place) {
    const {painter, picture} = this;
    const {x, y, lane} = this.locate(place);
    if (!picture || x < LABEL_WIDTH || y < AXIS_HEIGHT) return null;
    const time = painter.timeAt(x);
    const isNear = (/** @type {number} */ other) => Math.abs(painter.xOf(other) - x) < NEAR;
    if (!lane) {
      const marker = y < USE_TOP ? markersOf(picture).find((each) => isNear(each.time)) : undefined;
      if (marker) return {lane: '', depth: 0, time: marker.time, text: {kind: 'marker', text: marker.text}};
      return y < USE_TOP ? null : {lane: '', depth: 0, time};
    }
    if (lane.kind !== 'row') return {lane: lane.key, depth: 0, time};

    const [engine] = lane.engines;
    const below = y - painter.yOf(lane.top);
    const depth = Math.min(Math.max(Math.floor((below - ROW_HEIGHT) / SCOPE_HEIGHT) + 1, 0), lane.depth);
    const message = below < 8 ? picture.texts.find((each) => each.engine === engine && isNear(each.time)) : undefined;
    if (message) return {lane: lane.key, depth, time: message.time, text: {kind: 'message', text: message.text}};
    const {events} = picture;
    const event = below > ROW_HEIGHT - 5 && !depth ? events.findIndex((each, index) => index % 3 === 0 && events[index + 1] === engine && isNear(each)) : -1;
    if (event >= 0) return {lane: lane.key, depth, time: events[event], text: {kind: 'event', text: state.facts.event_names[events[event + 2]] ?? 'unknown'}};
    const bar = picture.bars.find((each) => each.engine === engine && each.depth === depth && each.from <= time && time < each.to);
    return {lane: lane.key, depth, time, bar};
  }

  showTip() {
    if (!this.pointer || !this.picture) return;
    const {x, lane} = this.locate(this.pointer);
    const thing = this.thingAt(this.pointer);
    /** @type {(title: string, facts: Fact[]) => string[]} */
    const lines = (title, facts) => [title, ...facts.map(([term, value]) => `${term}: ${value}`)];
    if (x < LABEL_WIDTH && lane) showTip(this.pointer, [lane.name]);
    else if (thing?.text) showTip(this.pointer, [thing.text.text, `${thing.text.kind} at ${moment(thing.time, Math.max(this.painter.timePerPixel, 1))}`]);
    else if (thing?.bar) showTip(this.pointer, lines(titleOf(thing.bar), factsOfBar(thing.bar, thing.bar.to !== this.picture.range.to)));
    else if (thing && !thing.depth) showTip(this.pointer, lines(lane?.name ?? `All ${state.facts.row_word}s`, factsOfColumn(this.picture, lane, thing.time)));
    else hideTip();
  }
}
