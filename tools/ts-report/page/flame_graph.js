/** @typedef {[number, number, ...Array]} Frame Its name's index, its samples, and its callees. */

function showFlameGraph() {
  if (!data.profile) return;
  const {root, names, cpu_ns} = data.profile;
  const rowHeight = 20;
  const frames = element('div', {id: 'frames'});
  byId('flame').hidden = false;
  byId('flame').append(
    element('p', {className: 'quiet'}, `${whole(root[1])} samples, for ${duration(cpu_ns)} of CPU time. Callers are above, and recursion is folded. Click a function to widen it.`),
    frames);

  /** @type {(name: string) => number} */
  const hueOf = (name) => 190 + [...name].reduce((hash, letter) => (hash * 31 + letter.codePointAt(0)) % 997, 0) % 55;

  /** @param {Frame[]} widened From the root to the frame that fills the width. */
  const draw = (widened) => {
    const boxes = [];
    let deepest = 0;
    const add = (path, left, width) => {
      const [index, samples, ...callees] = path.at(-1);
      const name = names[index];
      const place = `left: ${100 * left}%; width: ${100 * width}%; top: ${(path.length - 1) * rowHeight}px`;
      const colour = name.startsWith('<') ? 'var(--rule)' : `hsl(${hueOf(name)} 65% var(--flame-light))`;
      const box = element('button', {style: `${place}; background: ${colour}`, onclick: () => draw(path)}, width > 0.02 ? name : '');
      boxes.push(withTip(box, [name, `${percent(samples / root[1])} of all, ${whole(samples)} samples`]));
      deepest = Math.max(deepest, path.length);
      if (path.length < widened.length) {
        add(widened.slice(0, path.length + 1), 0, 1);
        return;
      }
      for (const callee of callees) {
        const share = width * callee[1] / samples;
        if (share >= 0.002) add([...path, callee], left, share);
        left += share;
      }
    };
    add([root], 0, 1);
    frames.style.height = `${deepest * rowHeight}px`;
    frames.replaceChildren(...boxes);
  };
  draw([root]);
}
