// The panel that says all that is known of the focus.
/** @import {Fact} from 'describe.js' */
/** @import {Timeline} from 'timeline.js' */
/** @import {Bar, Focus} from 'types.js' */
import {isWait, swatch} from 'activities.js';
import {leaveMark} from 'address.js';
import {factsOfBar, factsOfColumn} from 'describe.js';
import {byId, definitions, element} from 'dom.js';
import {engineOf, jumpToCause, zoomToFocus} from 'focus.js';
import {duration, moment} from 'format.js';
import {sourceButton} from 'leads.js';
import {causeWord, titleOf} from 'names.js';
import {select, state, watch} from 'state.js';

/** The keys stay with the timeline, since the button goes with the next details. @type {(id: string, label: string, act: () => unknown) => HTMLElement} */
function button(id, label, act) {
  const onclick = () => {
    byId('timeline').focus({preventScroll: true});
    act();
  };
  return element('button', {id, onclick}, label);
}

/** A site leads to its source. @type {(facts: Fact[]) => HTMLElement} */
function listOf(facts) {
  return definitions(facts.map(([term, value, site]) => {
    const source = state.facts.sites[site ?? 0]?.source;
    return [term, source ? sourceButton(source, value) : value];
  }));
}

/** @type {(bar: Bar, command: ?Bar|undefined) => HTMLElement[]} */
function partsOfBar(bar, command) {
  const facts = factsOfBar(bar, true);
  if (command) facts.splice(1, 0, ['The command', `takes ${duration(command.to - command.from)}, of which this is a part`]);
  if (isWait(bar.activity) && !bar.cause) facts.push(['Ended by', 'nobody that the log names']);
  if (isWait(bar.activity)) facts.push(['Evidence', ['logged by the program', 'from the kernel', 'inferred'][bar.evidence]]);
  const who = {'Held by': 'holder', 'Created by': 'creator'}[causeWord(bar)] ?? 'waker';
  return [
    element('h3', {}, bar.depth ? '' : swatch(bar.activity), titleOf(bar)),
    listOf(facts),
    element('div', {}, bar.cause ? button('jump', `Go to the ${who}`, jumpToCause) : '',
            button('zoom-bar', 'Zoom', zoomToFocus), button('select-bar', 'Select', () => {
              leaveMark();
              select(bar);
            })),
  ];
}

/** Around the end of a wait, or else around the focus. @type {(focus: Focus, engine: number) => Promise<void>} */
async function addEvents(focus, engine) {
  const time = focus.bar && !focus.text && isWait(focus.bar.activity) ? focus.bar.to - 1 : focus.time;
  const events = await state.source.eventsNear(engine, time);
  if (state.focus !== focus || !events.length) return;
  const lines = events.map((each) => {
    const text = `${each.text.trim().replace(/^(\S+) +\d+ +(\S+) */, '$1 $2 ')}\n`;
    return focus.text && each.time === time ? element('b', {}, text) : text;
  });
  byId('details').append(element('pre', {ariaLabel: 'The events around it'}, ...lines));
}

/** @param {Timeline} timeline */
function showDetails({picture, painter}) {
  const {focus} = state;
  const engine = engineOf(focus);
  // The last details stay until its bar has come.
  if (engine !== null && focus?.bar === undefined) return;
  if (Boolean(focus) === (byId('details').childElementCount === 0)) byId('help').toggleAttribute('open', !focus);
  const parts = [];
  if (focus?.text) {
        const {kind, text, site} = focus.text;
    /** @type {Fact[]} */
    const facts = kind === 'hold' ? [['Taken at', text, site], ['Released', moment(focus.time + 1, 1)]] : [['Text', text], ['At', moment(focus.time, 1)]];
    parts.push(element('h3', {}, kind === 'hold' ? 'Holds the lock' : kind[0].toUpperCase() + kind.slice(1)), listOf(facts));
}
  if (focus?.bar) {
    parts.push(...partsOfBar(focus.bar, focus.command));
  } else if (focus && !focus.text && picture) {
    const lane = painter.lanes.find(({key}) => key === focus.lane);
    parts.push(element('h3', {}, lane?.name ?? `All ${state.facts.row_word}s`),
               focus.depth ? element('p', {}, 'No scope of this depth is shown here.') : listOf(factsOfColumn(picture, lane, focus.time)));
  }
  byId('details').replaceChildren(...parts);
  if (focus && engine !== null) addEvents(focus, engine);
}

/** @param {Timeline} timeline */
export function followFocus(timeline) {
  watch(['focus'], () => showDetails(timeline));
}
