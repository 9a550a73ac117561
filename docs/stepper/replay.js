// Follows a recording's events once, and works out the steps and the loop's state at each.
"use strict";

const READ = 1;
const WRITE = 2;

/** @type {Map<string, Phase>} */
const PHASE_OF_KIND = new Map([
  ["callback", "callbacks"],
  ["timeout", "timeouts"],
  ["handler", "handlers"],
]);

/** The delay with which a timeout was added, in whole milliseconds. @param {LoopEvent} added */
const delayOf = (added) => Math.ceil(added.deadline - added.time);

/**
 * A timeout drifts if it adds itself again with the same delay each time. One that counts from its
 * last deadline does not, and its deadlines are a whole number of milliseconds apart.
 * @param {LoopEvent} added @param {Work} [parent]
 */
function beatOf(added, parent) {
  if (added.kind !== "timeout" || added.partOf || parent?.added.kind !== "timeout") return;
  const last = parent.added;
  const [delay, gap] = [delayOf(added), added.deadline - last.deadline];
  const isRepeat = added.name === last.name && added.label === last.label;
  if (!isRepeat || delay < 1 || delay !== delayOf(last)) return;
  if (Math.abs(gap - Math.round(gap)) > 1e-4) return (parent.beat ?? last.deadline) + delay;
}

/** How many whole milliseconds a timeout is behind its beat. @param {Entry} entry */
function driftOf({ work: { added, beat = Infinity } }) {
  return added.deadline - beat >= 1 ? Math.round(added.deadline - beat) : 0;
}

/** Whether a wait's limit reaches a timeout's deadline. @param {LoopEvent} wait @param {Entry} entry */
const lastsUntil = ({ time, limit }, { deadline }) =>
  limit > 0 && limit < Infinity && time + limit > deadline - 1;

class Replayer {
  /** @type {Step[]} */ steps = [];
  /** @type {Entry[]} */ entries = [];
  /** @type {Replay["output"]} */ output = [];

  /** @type {Map<number, Entry>} by the id of the work */ live = new Map();
  /** @type {Map<number, Entry>} the same, with work that has ended */ latest = new Map();
  /** @type {Map<string, number>} the id of the handler, by "SELECTOR:FD" */ watched = new Map();
  /** @type {Map<string, number>} */ nameCounts = new Map();
  /** @type {Entry[]} */ ready = [];
  /** @type {Run | undefined} */ running;
  /** @type {LoopEvent | undefined} */ wait;
  /** @type {Step | undefined} the last step that may write to the waker */ wakerCause;
  /** @type {Phase} */ phase = "";
  loopThread = 0;
  turn = 0;
  hasByte = false;
  isOver = false;

  /** @type {Map<string, (event: LoopEvent) => unknown>} What to do for each type of event. */
  methods = new Map([
    ["add", this.add],
    ["change", this.change],
    ["label", this.relabel],
    ["remove", this.remove],
    ["run", this.run],
    ["ran", this.ran],
    ["wait", this.beginWait],
    ["woke", this.endWait],
    ["turn", this.endTurn],
    ["waker", this.setWaker],
    ["start", this.startOrReturn],
    ["return", this.startOrReturn],
    ["close", this.closeSelector],
    ["close loop", this.forgetAll],
    ["exec", this.forgetAll],
    ["output", this.print],
  ]);

  /** @param {LoopEvent} event */
  follow(event) {
    if (event.turn || event.type === "recording") this.loopThread = event.thread;
    this.noticeDelay(event);
    if (event.type === "stop") this.wakerCause = this.step(event);
    else if (["recording", "note", "full", "exit"].includes(event.type)) this.step(event);
    else this.methods.get(event.type)?.call(this, event);
  }

  // ---- Steps and entries ----

  /** @param {LoopEvent} event @param {Facts} [facts] @param {string} [type] */
  step(event, facts = {}, type = event.type) {
    const subject = type === "wait" ? undefined : facts.entry?.work.added.name;
    const name = (subject ? `${type}-${subject}` : type).replace(/[^\w-]+/g, "_");
    const count = (this.nameCounts.get(name) ?? 0) + 1;
    this.nameCounts.set(name, count);
    /** @type {Step} */
    const step = {
      type,
      name: count > 1 ? `${name}-${count}` : name,
      event,
      actor: this.actor(event),
      isOtherThread: this.isOtherThread(event),
      turn: this.turn,
      phase: this.phase,
      running: this.running,
      wait: this.wait,
      hasByte: this.hasByte,
      ...facts,
    };
    this.steps.push(step);
    if (["full", "exit", "return", "close loop"].includes(type)) this.isOver = true;
    return step;
  }

  /** @param {LoopEvent} event */
  isOtherThread(event) {
    return event.thread !== 0 && event.thread !== this.loopThread;
  }

  /** @param {LoopEvent} event */
  actor(event) {
    if (this.isOtherThread(event)) return `thread ${event.thread}`;
    return this.running?.event.name ?? "main";
  }

  /** Ends the entry of this work, as of the coming step. @param {number} id */
  end(id) {
    const entry = this.live.get(id);
    if (entry) entry.to = this.steps.length;
    this.live.delete(id);
    return entry;
  }

  /** Begins an entry, as of the coming step. @param {Omit<Entry, "from" | "to">} contents */
  begin(contents) {
    const id = contents.work.added.work;
    const entry = { ...contents, from: this.steps.length, to: Infinity };
    this.end(id);
    this.entries.push(entry);
    this.live.set(id, entry);
    this.latest.set(id, entry);
    if (entry.ready) this.ready.push(entry);
    return entry;
  }

  /** @param {LoopEvent} event */
  noticeDelay(event) {
    const last = this.steps.at(-1);
    const took = last ? event.time - last.event.time : 0;
    if (took <= LONG_DELAY || this.wait || this.isOver || event.type === "exit") return;
    if (event.type === "exec" || event.type === "cut") return;
    if (!this.running) this.phase = "";
    this.step({ ...event, thread: this.loopThread }, { took, entry: this.running?.entry }, "busy");
  }

  // ---- Adding, changing and removing work ----

  /** @param {LoopEvent} event */
  add(event) {
    const before = this.end(event.replaces);
    const running = this.running?.entry.work;
    /** @type {Work} */
    const work = {
      added: event,
      step: this.steps.length,
      author: this.actor(event),
      parent: this.isOtherThread(event) ? undefined : (running?.periodic ?? running),
      periodic: this.latest.get(event.partOf)?.work,
      beat: beatOf(event, running),
    };
    const { label, deadline, events } = event;
    const entry = this.begin({ work, label, deadline, events, ready: before?.ready ?? 0 });
    if (event.kind === "handler") this.watched.set(`${event.selector}:${event.fd}`, event.work);
    if (work.periodic && deadline === Infinity) return; // only a place for its next call
    const step = this.step(event, { entry, before });
    if (event.kind === "callback") this.wakerCause = step;
  }

  /** @param {LoopEvent} event */
  change(event) {
    const before = this.live.get(event.work);
    if (!before) return;
    const { deadline, events } = event;
    const entry = this.begin({ ...before, deadline, events, ready: before.ready & events });
    const interval = entry.work.periodic?.added.interval;
    const beat = this.running?.entry.deadline ?? event.time;
    const skipped = interval ? Math.max(0, Math.floor((event.time - beat) / interval)) : 0;
    this.step(event, { entry, before, skipped }, skipped ? "overrun" : "change");
  }

  /** @param {LoopEvent} event */
  relabel(event) {
    const before = this.live.get(event.work);
    if (before) this.begin({ ...before, label: event.label });
  }

  /** @param {LoopEvent} event */
  remove(event) {
    const entry = this.end(event.work);
    if (entry && event.kind !== "periodic") this.step(event, { entry });
  }

  /** @param {LoopEvent} event */
  closeSelector(event) {
    const closed = [...this.live].filter(([, { work }]) => work.added.selector === event.selector);
    for (const [id] of closed) this.end(id);
  }

  /** @param {LoopEvent} event */
  forgetAll(event) {
    for (const id of [...this.live.keys()]) this.end(id);
    this.running = this.wait = undefined;
    this.hasByte = this.isOver = false;
    this.loopThread = event.thread;
    this.turn = 0;
    this.phase = "";
    this.step(event);
  }

  // ---- The turn ----

  /** @param {LoopEvent} event */
  startOrReturn(event) {
    this.turn = event.type === "start" ? event.turn : 0;
    this.phase = "";
    this.isOver = false;
    this.step(event);
  }

  /** @param {LoopEvent} event */
  run(event) {
    const before = this.live.get(event.work); // a faulty loop may run work that is not there
    const entry = before ?? this.latest.get(event.work);
    if (!entry) return;
    if (before && event.kind === "handler") this.begin({ ...before, ready: 0 });
    else this.end(event.work);
    this.running = { entry, event, outer: this.running };
    this.turn = event.turn;
    this.phase = PHASE_OF_KIND.get(event.kind) ?? "";
    this.step(event, { entry, before });
  }

  /** @param {LoopEvent} event */
  ran(event) {
    const run = this.running;
    if (run?.event.run !== event.run) return;
    this.running = run.outer;
    this.step(event, { entry: run.entry, took: event.time - run.event.time });
  }

  /** @param {LoopEvent} event */
  beginWait(event) {
    this.endTurn();
    this.wait = event;
    this.turn = event.turn;
    this.phase = "wait";
    this.isOver = false;
    this.step(event, { entry: this.live.get(event.work) });
  }

  /** @param {LoopEvent} event */
  endWait(event) {
    const wait = this.wait ?? event;
    const ready = event.ready.flatMap(([fd, events]) => {
      const entry = this.live.get(this.watched.get(`${wait.selector}:${fd}`) ?? NaN);
      return entry ? [this.begin({ ...entry, ready: events ?? 0 })] : [];
    });
    this.wait = undefined;
    this.step(event, { ready, took: event.time - wait.time });
  }

  /** What was ready and has not been handled is forgotten. The next wait will find it again. */
  endTurn() {
    for (const entry of this.ready.splice(0)) {
      if (entry.to === Infinity) this.begin({ ...entry, ready: 0 });
    }
    if (!this.running) this.phase = "";
  }

  /** The event's thread only noticed the byte. @param {LoopEvent} event */
  setWaker(event) {
    const cause = event.hasByte ? this.wakerCause : undefined;
    this.hasByte = event.hasByte;
    const thread = cause?.event.thread ?? this.loopThread;
    this.step({ ...event, thread }, { cause }, event.hasByte ? "byte" : "drained");
    if (cause) this.wakerCause = undefined;
  }

  /** @param {LoopEvent} event */
  print(event) {
    const last = this.steps.at(-1);
    const endsDelay = last?.type === "busy" && last.event.position === event.position;
    if (endsDelay || (last && event.time - last.event.time > LONG_DELAY)) this.step(event);
    this.output.push({ step: Math.max(0, this.steps.length - 1), text: event.text });
  }
}

/** @param {Recording} recording @returns {Replay} */
function replayOf(recording) {
  const replayer = new Replayer();
  for (const event of recording.events) replayer.follow(event);
  const { steps, entries, output } = replayer;
  const hasLoop = recording.events.some((event) => event.type === "open loop");
  // Unless the program ends in a wait or a run, its way from the last event to its exit is left out.
  const isCut = steps.at(-1)?.wait ?? steps.at(-1)?.running;
  const timed = recording.events.filter(({ type }) => isCut || !["output", "exit"].includes(type));
  return { recording, steps, entries, output, hasLoop, length: timed.at(-1)?.time || 1 };
}

/**
 * Each list is in the order in which the loop keeps it. The entries are in the order in which they
 * began, and sorting keeps that order for equal deadlines.
 * @param {Replay} replay @param {number} index @returns {State}
 */
function stateAt(replay, index) {
  const present = replay.entries.filter((entry) => entry.from <= index && index < entry.to);
  /** @param {string} kind */
  const ofKind = (kind) => present.filter((entry) => entry.work.added.kind === kind);
  return {
    queue: ofKind("callback"),
    timeouts: ofKind("timeout").sort((a, b) => a.deadline - b.deadline || 0),
    handlers: ofKind("handler").sort((a, b) => a.work.added.fd - b.work.added.fd),
  };
}
