// Turns the text of a file into a Recording. It trusts nothing that the file says.
"use strict";

const FORMAT_VERSION = 1;

/** If the loop is awake for longer than this between two events, that is a step of its own. */
const LONG_DELAY = 50;

/** @type {Map<string, unknown[]>} The events of each lesson in lessons.js, by the name in links. */
const shelf = new Map();

/** An error whose message is meant for the reader of the page. */
class BadRecording extends Error {}

/** @param {unknown} value */
const asNumber = (value) => (typeof value === "number" && Number.isFinite(value) ? value : 0);

/** @param {unknown} value */
const asText = (value) => (typeof value === "string" ? value : "");

/** @param {unknown} value @returns {unknown[]} */
const asList = (value) => (Array.isArray(value) ? value : []);

/** @param {unknown} value */
const asObject = (value) =>
  /** @type {Record<string, unknown>} */ (typeof value === "object" && value ? value : {});

/** bin/stepper writes each byte as one character. @param {unknown} value */
const asBytes = (value) => Uint8Array.from(asText(value), (letter) => letter.charCodeAt(0));

/** @param {unknown} value */
const asUtf8 = (value) => new TextDecoder().decode(asBytes(value));

/** @param {string} text @returns {unknown} undefined if it is not JSON */
function parseJson(text) {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/**
 * The recorder writes one event on each line, so a damaged file is good up to its first bad line.
 * @param {string} text
 */
function eventsBeforeDamage(text) {
  const events = [];
  for (const line of text.replace(/^\s*\[\s*/, "").split("\n")) {
    const event = parseJson(line.replace(/,\s*$/, ""));
    if (event === undefined) break;
    events.push(event);
  }
  return events;
}

/**
 * One event, as docs/recording.md describes it. What the file lacks becomes 0 or "". The file counts
 * in microseconds from any moment, and `start` is the time of its first event.
 * @param {Record<string, unknown>} item @param {number} position @param {number} start
 */
function readEvent(item, position, start) {
  const args = asObject(item.args);
  /** @param {unknown} time */
  const sinceStart = (time) => Math.max(0, (asNumber(time) - start) / 1000);
  return {
    type: asText(args.event),
    position, // in the file, from 0
    time: sinceStart(args.after ?? item.ts),
    arrived: sinceStart(item.ts), // when output was read
    thread: asNumber(item.tid),
    turn: asNumber(args.turn), // 0 on a thread that has no loop
    work: asNumber(args.work),
    run: asNumber(args.run),
    replaces: asNumber(args.replaces),
    partOf: asNumber(args.part_of),
    kind: asText(args.kind),
    name: asText(args.function) || (args.event === "stop" ? "" : asText(item.name)),
    label: asText(args.label),
    file: asText(args.file),
    line: asNumber(args.line),
    role: asText(args.role),
    selector: asText(args.selector),
    fd: asNumber(args.fd),
    events: asNumber(args.events),
    deadline: args.deadline === null ? Infinity : (asNumber(args.deadline) - start) / 1000,
    interval: asNumber(args.interval) / 1000,
    limit: args.timeout === null ? Infinity : asNumber(args.timeout) / 1000, // of a wait
    reason: asText(args.reason) || asText(args.cause), // for a wait's limit, or for its end
    ready: asList(args.ready).map((pair) => asList(pair).map(asNumber)), // a descriptor and its events
    hasByte: Boolean(args.has_byte),
    text: asText(args.error) || asText(args.text), // an error, a note or output
    isNewProcess: Boolean(args.new_process),
    lacksSource: Boolean(args.no_source),
    code: asNumber(args.code), // the exit code
  };
}

/** Checks the first event, and returns its time. @param {unknown[]} items */
function startOfRecording(items) {
  const first = items.map(asObject).find((item) => asObject(item.args).event === "recording");
  if (!first) {
    throw new BadRecording(
      "This is not a recording. To make one, run a program with IOLOOP_RECORD=FILE set.",
    );
  }
  const version = asNumber(asObject(first.args).version);
  if (version !== FORMAT_VERSION) {
    throw new BadRecording(
      `This recording has version ${version}, and this page reads only version ${FORMAT_VERSION}.`,
    );
  }
  return asNumber(first.ts);
}

/**
 * Puts each piece of output just after the event that it followed. If it arrived long after that
 * event, it was printed when it arrived, or else just before the next event.
 * @param {LoopEvent[]} events
 */
function placeOutput(events) {
  /** @param {LoopEvent} event */
  const rank = (event) => Number(event.type === "output");
  events.sort((a, b) => a.time - b.time || rank(a) - rank(b));
  let next = Infinity;
  for (const event of [...events].reverse()) {
    if (event.type !== "output") next = event.time;
    else if (event.time + LONG_DELAY < event.arrived) event.time = Math.min(event.arrived, next);
  }
}

/** @param {unknown[]} items the file's array @returns {Recording} */
function readItems(items) {
  const start = startOfRecording(items);
  /** @type {Recording} */
  const recording = {
    events: [],
    title: "",
    about: "",
    command: "",
    sources: new Map(),
    warnings: [],
  };
  const output = new TextDecoder(); // one for all, since a character may come in two pieces
  items.map(asObject).forEach((item, position) => {
    const args = asObject(item.args);
    if (args.event === "command") {
      recording.title = asUtf8(args.title);
      recording.about = asUtf8(args.about);
      recording.command = asUtf8(args.command);
    } else if (args.event === "source") {
      for (const [i, text] of asUtf8(args.bytes).replace(/\n$/, "").split("\n").entries())
        recording.sources.set(`${asUtf8(args.file)}:${asNumber(args.line) + i}`, text);
    } else if (args.event === "warning") {
      recording.warnings.push(asUtf8(args.bytes));
    } else if (args.event) {
      const event = readEvent(item, position, start);
      if (event.type === "output")
        event.text = output.decode(asBytes(args.bytes), { stream: true });
      recording.events.push(event);
    }
  });
  placeOutput(recording.events);
  return recording;
}

/** @param {string} text @returns {Recording} */
function readRecording(text) {
  const whole = parseJson(text);
  if (whole !== undefined) return readItems(asList(asObject(whole).traceEvents ?? whole));
  const recording = readItems(eventsBeforeDamage(text));
  recording.warnings.push("The file is cut short or damaged. These are the steps before that.");
  return recording;
}
