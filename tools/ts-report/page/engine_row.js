const stateCount = data.states.length;
const WORKING = 0;

/** One engine's pieces of time: stretches in one state, or in a summarised log, equal slices. */
class EngineRow {
  /** @param {number[]} packed Each piece's times, and then its context, site and scope. */
  constructor(packed) {
    this.packed = packed;
    this.stride = (data.resolution_ns ? stateCount : 2) + 3;
    this.count = packed.length / this.stride;
    this.edges = new Float64Array(this.count + 1);
    /** For each edge, the time in each state before it. */
    this.before = new Float64Array((this.count + 1) * stateCount);
    for (let piece = 0; piece < this.count; ++piece) {
      let length = 0;
      for (let state = 0; state < stateCount; ++state) {
        const time = this.timeIn(piece, state);
        this.before[(piece + 1) * stateCount + state] = this.before[piece * stateCount + state] + time;
        length += time;
      }
      this.edges[piece + 1] = this.edges[piece] + length;
    }
  }

  /** @type {(piece: number, state: number) => number} */
  timeIn(piece, state) {
    const at = piece * this.stride;
    if (data.resolution_ns) return this.packed[at + state];
    return this.packed[at + 1] === state ? this.packed[at] : 0;
  }

  /** @type {(time: number) => number} */
  pieceAt(time) {
    return clamp(indexAfter(this.edges, time) - 1, 0, this.count - 1);
  }

  /** @type {(piece: number) => {context: number, site: number, scope: number}} */
  activity(piece) {
    const [context, site, scope] = this.packed.slice((piece + 1) * this.stride - 3, (piece + 1) * this.stride);
    return {context, site, scope};
  }

  /** Adds `sign` times the time in each state up to `time`. @type {(sums: Float64Array, time: number, sign: number) => void} */
  addUpTo(sums, time, sign) {
    if (this.count === 0) return;
    const piece = this.pieceAt(time);
    const share = (time - this.edges[piece]) / (this.edges[piece + 1] - this.edges[piece]);
    for (let state = 0; state < stateCount; ++state)
      sums[state] += sign * (this.before[piece * stateCount + state] + share * this.timeIn(piece, state));
  }
}

/** @type {EngineRow[]} */
const engineRows = data.rows.map((packed) => new EngineRow(packed));

/** The time in each state. @type {(rows: EngineRow[], from: number, to: number, sums?: Float64Array) => Float64Array} */
function budgetOf(rows, from, to, sums = new Float64Array(stateCount)) {
  sums.fill(0);
  for (const row of rows) {
    row.addUpTo(sums, to, 1);
    row.addUpTo(sums, from, -1);
  }
  return sums;
}
