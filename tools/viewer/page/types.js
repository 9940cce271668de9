// The shapes that the modules share. It has no code, and is not a part of the page.
// Times are nanoseconds from the start of the page's window.

/** @typedef {{from: number, to: number}} Range */

/**
 * @typedef {object} Cause Where a wait was ended, or a task created.
 * @property {number} engine
 * @property {number} time
 * @property {number} context
 * @property {number} hold The site at which it had taken the lock, or 0.
 */

/**
 * @typedef {object} Bar
 * @property {number} from
 * @property {number} to
 * @property {number} engine
 * @property {number} depth 0 for the engine's own line, and from 1 for scopes.
 * @property {number} activity
 * @property {number} context
 * @property {number} site
 * @property {number} reason A stop's status and detail, or 0.
 * @property {number} evidence For a wait, what told of its cause or reason: 0 a hook, 1 the kernel, 2 inference.
 * @property {?Cause} cause
 */

/** @typedef {{time: number, engine: number, text: string}} Text A message, or with no engine a marker. */
/** @typedef {{kind: number, site: number, times: number[], values: number[]}} Counter */
/** @typedef {Range & {engine: number, isCoarse: boolean}} Leg A part of the critical path. */

/**
 * @typedef {object} Picture A range, drawn in columns.
 * @property {Range} range
 * @property {number} columns
 * @property {number[]} activities Those that the next two have for each column.
 * @property {Map<string, Uint8Array>} shares By the key of a lane, in 255ths.
 * @property {ArrayLike<number>} hundredths How many of all engines are in each activity.
 * @property {Bar[]} bars Those that are wide enough to tell apart.
 * @property {Leg[]} path
 * @property {Text[]} texts
 * @property {number[]} events The time, engine and kind of each, where they are few.
 * @property {?Counter[]} counters Null where the run's own are as good.
 * @property {number} resolution 0 if it is drawn from every event.
 */

/**
 * @typedef {object} Lane
 * @property {'row'|'group'|'counter'} kind
 * @property {string} key
 * @property {string} name
 * @property {number[]} engines
 * @property {number} depth Its lines of scopes.
 * @property {number} top
 * @property {number} height
 * @property {boolean} [isFolded]
 * @property {boolean} [isMember]
 * @property {Counter} [counter]
 */

/** @typedef {[string, number]} Place A file and a line. */
/** @typedef {{name: string, is_own?: boolean, source?: Place}} Sampled A function. */

/**
 * @typedef {object} Profile
 * @property {number} interval_ns
 * @property {number} step_ns
 * @property {Sampled[]} functions
 * @property {number[]} nodes The caller and function of each node but the root.
 * @property {number[]} samples The time, engine, context, node and count of each.
 * @property {number[]} marks The time and engine of samples that spin or contend, and whether they contend.
 */

/** @typedef {Range & {engine: number, depth: number}} Example */
/** @typedef {{key: string, title: string, index: number}} Lead What the timeline shows examples of, and which one. */
/** @typedef {{cells: string[], keys?: (?number)[], lead?: string, source?: Place}} Row Its keys are for sorting. */
/** @typedef {{id: string, title: string, note?: string, columns: {heading: string, is_text: boolean}[], rows: Row[]}} Table */
/** @typedef {{name: string, value: string, lead: string, about: string}} Figure */
/** @typedef {{cores: number, expected: ?number, low: number, high: number, label: string, text: string, lead?: string, limit?: string}} Point */
/** @typedef {{id: string, title: string, opening: string, terms: Figure[], notes: string[], points?: Point[]}} Panel */
/** @typedef {{text: ?string, notice: string}} SourceFile */
/** @typedef {any} Summary As `ts-stat --json` gives it. docs/ts-stat.md lists its keys. */

/**
 * @typedef {object} Measures Of the whole run, or of a selection.
 * @property {Summary} summary
 * @property {Panel[]} panels
 * @property {Table[]} tables
 * @property {?Profile} profile
 * @property {Record<string, number[]>} examples By lead, the start, length, engine and depth of each.
 * @property {Record<string, Record<number, [string, string, string, number]>>} lines By file and line, its samples, waits, holds and heat.
 * @property {boolean} [is_of_whole_run] All but its profile, although there is a selection.
 * @property {string} [note] It leads up to the command that measures the selection.
 */

/**
 * @typedef {object} RunFacts
* @property {string} log
 * @property {string} log_argument
 * @property {string} origin_ns
  * @property {string} subtitle
 * @property {Figure[]} figures
 * @property {{at_stake: string, text: string, remedy: string, lead: string, source?: Place}[]} findings
 * @property {{heading: string, tables: Table[], profile: ?Profile}} [changes] Since an earlier run.
* @property {string} row_word
 * @property {string} context_word
 * @property {number} has_commands
 * @property {number} has_path
 * @property {{kind: string, text: string}[]} notices
 * @property {{name: string, group: string, is_aside: boolean, depth: number, threads: {name: string, id: number, since: number}[]}[]} rows
 * @property {string[]} statuses
 * @property {string[]} details
 * @property {Record<number, string>} event_names
 * @property {Record<number, string>} labels
 * @property {Record<number, {name: string, source?: Place}>} sites
 * @property {{time: number, text: string}[]} markers
 * @property {number} markers_seen
 * @property {Counter[]} counters
 */

/** @typedef {RunFacts & Measures} Facts */
/** @typedef {Text & {order: number, depth: number, kind: string}} Match Those of one time go by their order. */

/**
 * @typedef {object} Source Where the page gets what it draws: its own data, or a server.
 * @property {(range: Range, columns: number, lanes: Lane[]) => Promise<Picture>} picture
 * @property {(engine: number, depth: number, time: number) => Promise<?Bar>} barAt
 * @property {(engine: number, time: number) => Promise<{time: number, text: string}[]>} eventsNear
 * @property {(range: Range) => Range} snap The least range around it whose budget is exact.
 * @property {(range: Range) => Promise<number[]>} budget
 * @property {(range: Range) => Promise<Measures>} measures
 * @property {(text: string, after: {time: number, order: number}, goesBack: boolean) => Promise<?Match>} find
 * @property {(file: string) => Promise<SourceFile>} fileNamed
 * @property {string} moreDetail How to get it, where a picture is summarised.
 * @property {string} searchLimit What a search cannot find.
 */

/**
 * @typedef {object} Focus What the details are of.
 * @property {string} lane Its key, or '' for the top of the timeline.
 * @property {number} depth
 * @property {number} time
 * @property {?Bar} [bar]
 * @property {?Bar} [command] The whole life of the process that the bar is of.
 * @property {{kind: string, text: string, site?: number}} [text]
 */

export {};
