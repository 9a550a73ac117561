// The shapes of the data that the other files share. There is no code here.
// Every time is in milliseconds since the recording began.

/** @typedef {ReturnType<typeof readEvent>} LoopEvent */

/**
 * @typedef {object} Recording
 * @property {LoopEvent[]} events
 * @property {string} title
 * @property {string} about
 * @property {string} command
 * @property {Map<string, string>} sources  the text of a line, by "FILE:LINE"
 * @property {string[]} warnings
 */

/**
 * A function that was handed to the loop.
 * @typedef {object} Work
 * @property {LoopEvent} added
 * @property {number} step      at which it was added
 * @property {string} author    the function or thread that added it
 * @property {Work} [parent]    the work that was running then
 * @property {Work} [periodic]  the periodic that this timeout belongs to
 * @property {number} [beat]    the deadline that it would have had, if it did not count from now
 */

/**
 * A piece of work in the queue, the list of timeouts or the table of handlers. It is there from
 * step `from` until just before step `to`. Any change ends one entry and begins another.
 * @typedef {object} Entry
 * @property {Work} work
 * @property {number} from
 * @property {number} to
 * @property {string} label
 * @property {number} deadline
 * @property {number} events  those that a handler waits for
 * @property {number} ready   those that the last wait found, until the handler runs
 */

/** @typedef {{entry: Entry, event: LoopEvent, outer?: Run}} Run  One call of a piece of work. */
/** @typedef {"" | "callbacks" | "timeouts" | "wait" | "handlers"} Phase */

/**
 * What one step is about, besides its event.
 * @typedef {object} Facts
 * @property {Entry} [entry]
 * @property {Entry} [before]   the entry that it replaced
 * @property {Entry[]} [ready]
 * @property {number} [took]    how long a run, a wait or a delay lasted
 * @property {number} [skipped] beats
 * @property {Step} [cause]     why a byte was written to the waker
 */

/**
 * @typedef {object} Moment
 * @property {string} type
 * @property {string} name      for links, such as "run-readable-2"
 * @property {LoopEvent} event
 * @property {string} actor     the function or thread that did it
 * @property {boolean} isOtherThread
 * @property {number} turn      0 outside the loop
 * @property {Phase} phase
 * @property {Run} [running]
 * @property {LoopEvent} [wait] the one that the loop is in
 * @property {boolean} hasByte
 * @typedef {Moment & Facts} Step
 */

/**
 * @typedef {object} Replay
 * @property {Recording} recording
 * @property {Step[]} steps
 * @property {Entry[]} entries
 * @property {{step: number, text: string}[]} output
 * @property {boolean} hasLoop  false for a program that uses only a selector
 * @property {number} length    of the timeline
 */

/** @typedef {{queue: Entry[], timeouts: Entry[], handlers: Entry[]}} State */
/** @typedef {(string | {code: string})[]} Words  Text, in which some pieces are names from C. */
