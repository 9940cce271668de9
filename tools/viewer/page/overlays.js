// What is drawn over the lanes: texts, events, the critical path, the selection, and the focus with its arrow.
/** @import {Painter} from 'painter.js' */
/** @import {Leg, Picture, Text} from 'types.js' */
import {NO_ENGINE} from 'bars.js';
import {ROW_HEIGHT, lineOf} from 'lanes.js';
import {currentExample} from 'leads.js';
import {AXIS_HEIGHT, HEAD_HEIGHT, LABEL_WIDTH} from 'painter.js';
import {clamp, state} from 'state.js';

/** Those in view. A summarised picture has none, so the run's own stand in. @type {(picture: Picture) => Text[]} */
export function markersOf({texts, resolution}) {
  const all = resolution ? state.facts.markers.map((marker) => ({...marker, engine: NO_ENGINE})) : texts.filter(({engine}) => engine === NO_ENGINE);
  return all.filter(({time}) => time >= state.view.from && time <= state.view.to);
}

/** @type {(painter: Painter, engine: number) => number} */
function middleOfRow(painter, engine) {
  return painter.yOf((painter.byEngine.get(engine)?.top ?? 0) + ROW_HEIGHT / 2);
}

/** A label that has more room on the left of its marker goes there. @type {(painter: Painter, picture: Picture) => void} */
function paintMarkers(painter, picture) {
  const {pen} = painter;
  const markers = markersOf(picture);
  const places = markers.map(({time}) => Math.min(painter.xOf(time), painter.right - 1));
  let takenUntil = LABEL_WIDTH;
  pen.fillStyle = painter.colour('text');
  markers.forEach(({text}, index) => {
    const x = places[index];
    const [after, before] = [(places[index + 1] ?? painter.right) - x - 8, x - takenUntil - 8];
    const width = pen.measureText(text).width;
    // A crowd of them must not hide the lanes.
    pen.globalAlpha = 0.6;
    pen.fillRect(x, AXIS_HEIGHT + 2, 1, Math.max(after, before) > 12 ? painter.bottom : 16);
    pen.globalAlpha = 1;
    const goesLeft = after < width && before > after;
    if (goesLeft) painter.write(text, x - 4 - Math.min(width, before), AXIS_HEIGHT + 10, before);
    else painter.write(text, x + 4, AXIS_HEIGHT + 10, after);
    takenUntil = goesLeft ? x : x + 4 + clamp(after, 0, width);
  });
}

/** @type {(painter: Painter, picture: Picture) => void} */
function paintMessagesAndEvents(painter, {texts, events}) {
  const {pen} = painter;
  pen.fillStyle = painter.colour('text');
  pen.strokeStyle = painter.colour('page');
  for (let index = 0; index < events.length; index += 3) {
    const [x, y] = [Math.round(painter.xOf(events[index])), middleOfRow(painter, events[index + 1]) + ROW_HEIGHT / 2];
    pen.fillRect(Math.min(x, painter.right - 1), y - 3, 1, 4);
  }
  for (const {time, engine} of texts) {
    if (painter.byEngine.get(engine)?.kind !== 'row') continue;
    const [x, y] = [painter.xOf(time), middleOfRow(painter, engine) - ROW_HEIGHT / 2];
    const triangle = new Path2D(`M${x - 4} ${y}h8l-4 7z`);
    pen.stroke(triangle);
    pen.fill(triangle);
  }
}

/** Thick where it runs, and thin where it passes to another row. Coarse legs are dotted. @type {(painter: Painter, legs: Leg[]) => void} */
function paintPath(painter, legs) {
  const {pen} = painter;
  const [exact, coarse, links] = [new Path2D(), new Path2D(), new Path2D()];
  legs.forEach(({from, to, engine, isCoarse}, index) => {
    const y = middleOfRow(painter, engine) + ROW_HEIGHT / 2 - 2;
    if (index) links.lineTo(painter.xOf(from), y);
    links.moveTo(painter.xOf(to), y);
    (isCoarse ? coarse : exact).addPath(new Path2D(`M${Math.floor(painter.xOf(from))} ${y}H${Math.ceil(painter.xOf(to))}`));
  });
  pen.strokeStyle = painter.colour('path');
  // More would hide the rows that they cross.
  if (legs.length <= 200) pen.stroke(links);
  pen.lineWidth = 4;
  pen.stroke(exact);
  pen.setLineDash([2, 2]);
  pen.stroke(coarse);
  pen.setLineDash([]);
  pen.lineWidth = 1;
}

/** @type {(painter: Painter, from: [number, number], to: [number, number]) => void} */
function paintArrow(painter, [fromX, fromY], [toX, toY]) {
  const {pen} = painter;
  const angle = Math.atan2(toY - fromY, toX - fromX);
  const barb = (/** @type {number} */ turn) => `M${toX} ${toY}l${-9 * Math.cos(angle + turn)} ${-9 * Math.sin(angle + turn)}`;
  const arrow = new Path2D(`M${fromX} ${fromY}L${toX} ${toY}${barb(0.45)}${barb(-0.45)}M${fromX - 2} ${fromY}a2 2 0 1 0 0 -0.1`);
  pen.lineCap = 'round';
  for (const [colour, width] of /** @type {const} */ ([['page', 5], ['text', 2]])) {
    pen.strokeStyle = painter.colour(colour);
    pen.lineWidth = width;
    pen.stroke(arrow);
  }
}

/** @param {Painter} painter */
function paintFocus(painter) {
  const {pen} = painter;
  const {focus} = state;
  const lane = painter.lanes.find(({key}) => key === focus?.lane);
  if (!focus || !lane) return;
  const [top, height] = lineOf(lane, focus.depth);
  const box = focus.bar && painter.boxOf(focus.bar);
  pen.strokeStyle = painter.colour('text');
  pen.lineWidth = 2;
  if (box) pen.strokeRect(...box);
  if (!box || focus.text) pen.strokeRect(painter.xOf(focus.time) - 2, painter.yOf(top), 4, height);
  if (!focus.bar?.cause) return;
  const {cause, from, to, engine} = focus.bar;
  paintArrow(painter, [painter.xOf(cause.time), middleOfRow(painter, cause.engine)],
             [painter.xOf(cause.time > from ? to : from), middleOfRow(painter, engine)]);
}

/** @param {Painter} painter */
function paintMarksOfSamples(painter) {
  const marks = state.facts.profile?.marks ?? [];
  for (let index = 0; index < marks.length; index += 3) {
    const [time, engine, isContended] = [marks[index], marks[index + 1], marks[index + 2]];
    if (time < state.view.from || time > state.view.to || !painter.byEngine.has(engine)) continue;
    painter.pen.fillStyle = painter.colour(isContended ? 'contended' : 'spinning');
    painter.pen.fillRect(Math.round(painter.xOf(time)) - 1, middleOfRow(painter, engine) + ROW_HEIGHT / 2 - 6, 3, 6);
  }
}

/** A band through all rows, and a bracket on its own. @param {Painter} painter */
function paintExample(painter) {
  const example = currentExample();
  if (!example) return;
  const {pen} = painter;
  const left = painter.xOf(example.from);
  const width = Math.max(painter.xOf(example.to) - left, 2);
  pen.fillStyle = painter.colour('path');
  pen.fillRect(left, AXIS_HEIGHT - 3, width, 3);
  for (const x of [left, left + width - 1]) pen.fillRect(x, AXIS_HEIGHT, 1, painter.bottom);
  if (painter.byEngine.has(example.engine)) pen.fillRect(left, Math.max(middleOfRow(painter, example.engine) - ROW_HEIGHT / 2 - 3, AXIS_HEIGHT), width, 3);
}

/** @param {Painter} painter */
function paintSelection(painter) {
  if (!state.selection) return;
  const {pen} = painter;
  const [left, right] = [painter.xOf(state.selection.from), painter.xOf(state.selection.to)];
  pen.fillStyle = painter.colour('page');
  pen.globalAlpha = 0.55;
  pen.fillRect(0, AXIS_HEIGHT, Math.max(left, 0), painter.bottom);
  pen.fillRect(right, AXIS_HEIGHT, 2 * painter.right, painter.bottom);
  pen.globalAlpha = 1;
  pen.strokeStyle = painter.colour('text');
  pen.strokeRect(left, AXIS_HEIGHT, right - left, painter.bottom - AXIS_HEIGHT - 1);
}

/** @type {(painter: Painter, picture: Picture) => void} */
export function paintOverlays(painter, picture) {
  painter.clipped(LABEL_WIDTH, HEAD_HEIGHT - 2, () => {
    paintMarksOfSamples(painter);
    paintMessagesAndEvents(painter, picture);
    if (state.showsPath) paintPath(painter, picture.path);
  });
  painter.clipped(LABEL_WIDTH, 0, () => {
    paintMarkers(painter, picture);
    paintSelection(painter);
    paintExample(painter);
  });
  painter.clipped(LABEL_WIDTH - 2, HEAD_HEIGHT - 2, () => paintFocus(painter));
}
