// Appended to a report: uses the page as a reader would, and writes what it sees in #seen.
addEventListener('load', () => {
  const seen = [];
  const text = (selector) => document.querySelector(selector)?.textContent ?? '';
  const note = (name, value) => seen.push(`${name}: ${value}`);
  const canvas = document.querySelector('#timeline');
  const press = (key) => canvas.dispatchEvent(new KeyboardEvent('keydown', {key, bubbles: true}));
  // `share` is of the width that shows time, and the height is that of engine 0.
  const at = (share) => {
    const box = canvas.getBoundingClientRect();
    const y = new TimelinePicture(canvas).lanes[1]?.top ?? 0;
    return {clientX: box.left + TimelinePicture.labelWidth + share * (box.width - TimelinePicture.labelWidth), clientY: box.top + y + 1, bubbles: true};
  };
  const drag = (from, to, more) => {
    for (const [kind, share] of [['pointerdown', from], ['pointermove', to], ['pointerup', to]])
      canvas.dispatchEvent(new PointerEvent(kind, {...at(share), ...more}));
  };

  note('resolution', text('#resolution'));
  note('whole', text('#view'));
  note('colours', new Set(new Uint32Array(canvas.getContext('2d').getImageData(0, 0, canvas.width, canvas.height).data.buffer)).size > 3);
  canvas.dispatchEvent(new PointerEvent('pointermove', at(0.1)));
  note('hover', [...document.querySelectorAll('#tip div')].map((line) => line.textContent).join(' | '));
  drag(0.25, 0.5);
  note('budget', [...document.querySelectorAll('#budget b')].map((each) => each.textContent).join(' '));
  note('command', text('#cut-command'));
  press('+');
  note('zoomed', text('#view'));
  press('ArrowRight');
  note('panned', text('#view'));
  drag(0.25, 0.75, {shiftKey: true});
  note('dragged', text('#view'));
  press('0');
  canvas.dispatchEvent(new WheelEvent('wheel', {...at(0), deltaY: -Math.log(2) / Math.log(1.003)}));
  note('wheeled', text('#view'));
  document.querySelector('#findings button')?.click();
  note('finding', text('#selection-title'));
  for (const click of ['first', 'second']) {
    document.querySelector('#scopes th:nth-child(3) button')?.click();
    note(`${click} sort`, text('#scopes td'));
  }
  note('frames', [...document.querySelectorAll('#frames button')].map((each) => each.textContent).join(';'));
  note('charts', document.querySelectorAll('svg').length);
  note('requests', performance.getEntriesByType('resource').length);
  note('images', document.images.length);
  document.body.append(Object.assign(document.createElement('pre'), {id: 'seen', textContent: `\n${seen.join('\n')}\n`}));
});
