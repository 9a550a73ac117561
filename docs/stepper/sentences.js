// The sentence for each step: what happened, and why.
"use strict";

// ---- Times, events and names in words ----

/** Marks a name from the program, to be shown in the font for code. @param {string} name */
const code = (name) => ({ code: name });

/**
 * Builds Words from a template: say`${code("main")} returns.`
 * @param {TemplateStringsArray} texts
 * @param {...(string | number | {code: string} | Words)} values
 * @returns {Words}
 */
function say(texts, ...values) {
  return texts.flatMap((text, i) => {
    const value = values[i] ?? [];
    return [text, typeof value === "number" ? String(value) : value].flat();
  });
}

const wholeNumber = new Intl.NumberFormat("en", { maximumFractionDigits: 0 });

/** The space in it is one at which a line never breaks. @param {number} time */
function milliseconds(time) {
  const digits =
    time >= 10 || time === 0 ? wholeNumber.format(time) : time.toFixed(time < 1 ? 2 : 1);
  return `${digits === "0.00" ? "0.01" : digits}\u00a0ms`;
}

/** @param {number} events */
function readiness(events) {
  const words = [events & READ ? "readable" : "", events & WRITE ? "writable" : ""];
  return words.filter(Boolean).join(" or ");
}

/** @param {Entry} entry */
const nameOf = (entry) => code(entry.work.added.name);

/** @param {{label: string}} it */
const labelOf = ({ label }) => (label ? ` (${label})` : "");

/** @param {Entry} entry */
const titleOf = (entry) => say`${nameOf(entry)}${labelOf(entry)}`;

/** @param {Entry} entry */
const isWaker = (entry) => entry.work.added.role === "waker";

/** @param {Entry} entry */
function descriptorOf(entry) {
  return isWaker(entry) ? "the waker" : `fd\u00a0${entry.work.added.fd}${labelOf(entry)}`;
}

/** @param {string} text */
const capitalised = (text) => text.charAt(0).toUpperCase() + text.slice(1);

/** Who did it, to begin a sentence. @param {Step} step */
const actorOf = (step) => (step.isOtherThread ? capitalised(step.actor) : code(step.actor));

/**
 * Shows each control character, and each that changes the direction of text, as a visible sign.
 * @param {string} text
 */
function visible(text) {
  return text.replace(/\r\n/g, "\n").replace(/[^\P{Cc}\n\t]|\p{Bidi_Control}/gu, (letter) => {
    const number = letter.charCodeAt(0);
    return number < 32 ? String.fromCharCode(0x2400 + number) : "\ufffd";
  });
}

// ---- The sentences ----

/** @param {Step} step @param {Entry} entry */
function sayAdded(step, entry) {
  const { event, before } = step;
  const [who, name] = [actorOf(step), nameOf(entry)];
  if (event.kind === "callback") {
    return say`${who} puts ${name}${labelOf(entry)} at the back of the queue, for the loop to call soon.`;
  }
  if (event.kind === "periodic") {
    return say`${who} makes a periodic, to call ${name} every ${milliseconds(event.interval)}.`;
  }
  if (event.kind === "timeout") {
    const left = entry.deadline - event.time;
    if (entry.work.periodic) {
      return say`The periodic adds a timeout, to call ${name} at its first beat, in ${milliseconds(left)}.`;
    }
    if (left === Infinity) return say`${who} adds a timeout for ${name}, with no deadline yet.`;
    if (driftOf(entry)) {
      const [due, beat, drift] = [
        entry.deadline,
        entry.deadline - driftOf(entry),
        driftOf(entry),
      ].map(milliseconds);
      return say`${who} counts ${milliseconds(left)} from now, so its next call is at ${due} and misses the beat at ${beat}. The drift is now ${drift}.`;
    }
    const when = left > 0 ? `in ${milliseconds(left)}` : "as soon as it can: the deadline is now";
    return say`${who} adds a timeout, to call ${name}${labelOf(entry)} ${when}.`;
  }
  if (isWaker(entry)) {
    return say`The loop watches its waker, a pipe, so that one byte written there can end any wait.`;
  }
  if (before) {
    return say`${who} makes ${name} the handler of ${descriptorOf(entry)}, in place of ${nameOf(before)}.`;
  }
  if (!entry.events) {
    return say`${who} adds the handler ${name} for ${descriptorOf(entry)}, but asks for no event yet.`;
  }
  return say`${who} adds a handler, to call ${name} when ${descriptorOf(entry)} is ${readiness(entry.events)}.`;
}

/** @param {Step} step @param {Entry} entry */
function sayChanged(step, entry) {
  if (step.event.kind === "handler") {
    if (!entry.events)
      return say`${actorOf(step)} stops waiting for ${descriptorOf(entry)}, but keeps its handler.`;
    return say`${actorOf(step)} now asks the loop to wait until ${descriptorOf(entry)} is ${readiness(entry.events)}.`;
  }
  const at = entry.deadline === Infinity ? "never" : milliseconds(Math.max(0, entry.deadline));
  if (step.skipped) {
    const beats = step.skipped === 1 ? "one beat" : `${step.skipped} beats`;
    return say`This is an overrun: ${nameOf(entry)} ended after ${beats} had passed, so the periodic skips to the beat at ${at}.`;
  }
  if (entry.work.periodic) {
    return say`The periodic aims the next call of ${nameOf(entry)} at ${at}, because it counts from the beat and not from now.`;
  }
  return say`${actorOf(step)} moves the deadline of ${titleOf(entry)} to ${at}.`;
}

/** @param {Step} step @param {Entry} entry */
function sayRemoved(step, entry) {
  if (step.event.kind === "handler") {
    return say`${actorOf(step)} removes the handler of ${descriptorOf(entry)}, so the loop no longer watches it.`;
  }
  if (step.event.kind === "callback") {
    return say`The queue could not take ${nameOf(entry)} after all, so it will not run.`;
  }
  if (entry.work.periodic) {
    return say`${actorOf(step)} stops the periodic, so the timeout for the next ${nameOf(entry)} is removed.`;
  }
  return say`${actorOf(step)} removes the timeout ${titleOf(entry)}, which will now never run.`;
}

/** @param {Step} step @param {Entry} entry */
function sayRun(step, entry) {
  const calls = say`The loop calls ${nameOf(entry)}`;
  if (!step.before)
    return say`${calls}, which was removed or has already run: this is a bug in the loop.`;
  if (step.event.kind === "handler") {
    const found = (readiness(step.event.events) || "ready").replace(" or ", " and ");
    return say`${calls}, because ${descriptorOf(entry)} is ${found}.`;
  }
  if (step.event.kind === "callback") {
    return say`${calls}${labelOf(entry)}, because it was waiting in the queue.`;
  }
  const early = entry.deadline - step.event.time;
  if (early > 0)
    return say`${calls} ${milliseconds(early)} before its deadline: this is a bug in the loop.`;
  const deadline = entry.work.periodic ? "beat" : "deadline";
  const drift = driftOf(entry)
    ? ` It has drifted ${milliseconds(driftOf(entry))} from its beat.`
    : "";
  return say`${calls}${labelOf(entry)}, because its ${deadline} at ${milliseconds(Math.max(0, entry.deadline))} has come.${drift}`;
}

/** @param {Step} step @param {State} state @param {boolean} hasLoop */
function sayWait({ event, entry }, { queue }, hasLoop) {
  if (event.limit === 0) {
    const looks = "The loop looks for ready descriptors but does not sleep, because";
    if (event.reason === "callback") return say`${looks} a callback is in the queue.`;
    if (entry && entry.deadline <= event.time)
      return say`${looks} the timeout ${nameOf(entry)} is already due.`;
    return say`${looks} the wait was given a limit of 0.`;
  }
  const isEndless = event.limit === Infinity;
  const waits = `The loop waits ${isEndless ? "with no limit until a descriptor is ready" : `for at most ${milliseconds(event.limit)}`}`;
  const [queued] = entry || event.reason === "idle" ? queue : [];
  if (queued?.work.added.turn) return say`${waits}, although ${nameOf(queued)} is in the queue.`;
  if (queued) {
    return say`${waits}. It had already looked at the queue when ${queued.work.author} added ${nameOf(queued)}, so the waker must end this wait.`;
  }
  if (event.reason === "idle")
    return say`${waits}, because the queue is empty and no timeout is set.`;
  if (isEndless) return say`${waits}${hasLoop ? "" : ", because it has nothing else to do"}.`;
  if (entry && lastsUntil(event, entry))
    return say`${waits}, because the first timeout, ${nameOf(entry)}, is due then.`;
  return say`${waits}, because the program gave the wait that limit.`;
}

/** @param {Step} step */
function sayWoke({ event, ready = [], took = 0 }) {
  const ends = took < 1 ? "The wait ends at once" : `The loop wakes after ${milliseconds(took)}`;
  if (event.reason === "deadline") return say`${ends}, because the wait has reached its limit.`;
  if (event.reason === "nothing") return say`${ends}, and no descriptor is ready.`;
  if (event.reason === "interrupted")
    return say`${ends}, because a signal has interrupted the wait.`;
  if (event.reason === "error") return say`The wait fails: ${event.text}.`;
  if (event.reason !== "ready") return say`${ends}, before its limit and with no descriptor ready.`;
  if (ready.length === 1 && isWaker(ready[0])) {
    return say`${ends}, because the byte has made the waker readable.`;
  }
  if (ready.length === 1) {
    return say`${ends}, because ${descriptorOf(ready[0])} is ${readiness(ready[0].ready).replace(" or ", " and ")}.`;
  }
  return say`${ends}, because ${ready.length || "some"} descriptors are ready.`;
}

/** @param {Step} step */
function sayByte({ cause, wait }) {
  const effect = wait
    ? "to end the loop’s wait"
    : "so that the loop cannot sleep and miss the callback";
  if (!cause) return say`A byte is written to the waker, ${effect}.`;
  if (cause.type === "stop") {
    return say`A stop always writes a byte to the waker, in case the loop is asleep.`;
  }
  return say`${actorOf(cause)} now writes a byte to the waker, ${effect}.`;
}

/** @param {Step} step */
function sayExit({ event }) {
  if (event.code > 128) {
    return say`The program ends with status ${event.code}, which usually means that signal ${event.code - 128} ended it.`;
  }
  return say`The program ends, with exit code ${event.code}.`;
}

/** @param {Replay} replay @param {number} index @returns {Words} */
function sentenceFor(replay, index) {
  const step = replay.steps[index];
  const { entry } = step;
  const took = milliseconds(step.took ?? 0);
  if (entry) {
    switch (step.type) {
      case "add":
        return sayAdded(step, entry);
      case "change":
      case "overrun":
        return sayChanged(step, entry);
      case "remove":
        return sayRemoved(step, entry);
      case "run":
        return sayRun(step, entry);
      case "ran":
        return say`${titleOf(entry)} returns after ${took}, so the loop can go on.`;
    }
  }
  switch (step.type) {
    case "wait":
      return sayWait(step, stateAt(replay, index), replay.hasLoop);
    case "woke":
      return sayWoke(step);
    case "byte":
      return sayByte(step);
    case "drained":
      return say`${actorOf(step)} empties the waker, because a byte left there would end every later wait.`;
    case "busy":
      return say`${actorOf(step)} blocks or works for ${took}, and the loop can call nothing else in that time.`;
    case "start":
      return say`${actorOf(step)} starts the loop, which now takes turns until it is stopped.`;
    case "stop":
      return step.event.name
        ? say`${code(step.event.name)} asks the loop to stop when this turn is over.`
        : say`The loop is asked to stop when this turn is over.`;
    case "note":
      return say`${actorOf(step)} ${step.event.text}${labelOf(step.event)}.`;
    case "return":
      return say`The loop stops, and returns to ${code("main")}.`;
    case "close loop":
      return say`${actorOf(step)} closes the loop, which forgets any work that is left.`;
    case "exec":
      if (step.event.isNewProcess) return say`A new process begins, with a loop of its own.`;
      return say`${code("execv")} has started a new program in the same process, so the old queue, timeouts and handlers are gone.`;
    case "output":
      return say`The program prints some more.`;
    case "full":
      return say`The recording stops here because its file is full, but the program went on.`;
    case "exit":
      return sayExit(step);
    default:
      return say`The program begins in ${code("main")}, which must give the loop its first work.`;
  }
}
