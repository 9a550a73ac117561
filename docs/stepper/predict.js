// Makes a question about the next step, if the loop's state is enough to answer it.
"use strict";

/** @typedef {{words: Words, whyNot?: Words}} Choice  It is right unless it has a `whyNot`. */
/** @typedef {{text: string, choices: Choice[]}} Question */

/**
 * Whether the panels show that this work runs next. They do not if the loop is faulty, or if a
 * thread or a descriptor changed something just after the loop had looked.
 * @param {State} state @param {Step} next
 */
function isForeseeable({ queue, timeouts, handlers }, { event, before }) {
  if (event.kind !== "callback" && queue[0]?.work.added.turn)
    if (queue[0].work.added.turn < event.turn) return false; // it should have run by now
  if (event.kind === "handler") return Boolean(before?.ready);
  const first = event.kind === "callback" ? queue[0] : timeouts[0];
  return first?.work === before?.work && !handlers.some(({ ready }) => ready);
}

/** @param {Entry} entry @param {Entry} right @param {number} now @returns {Words | undefined} */
function whyNotNext(entry, right, now) {
  const [kind, rightKind] = [entry.work.added.kind, right.work.added.kind];
  if (entry.work === right.work || entry.ready) return undefined; // ready handlers have no order
  if (kind === "handler") {
    return say`A handler runs only when a wait has just found its descriptor ready, and this one is not marked ready.`;
  }
  if (kind === "callback") {
    if (rightKind === kind) return say`The queue runs in order, and ${titleOf(right)} was ahead.`;
    return say`This turn has already taken its callbacks, so the queue waits for the next turn.`;
  }
  if (entry.deadline > now) return say`That timeout is not due yet.`;
  if (rightKind === "callback") return say`That timeout is due, but callbacks run before timeouts.`;
  if (rightKind === "handler") return say`That timeout is due, but it waits for the next turn.`;
  return say`Timeouts run in order of deadline, and ${titleOf(right)} was ahead.`;
}

/** @param {State} state @param {Step} next @returns {Choice[]} */
function whatMayRun(state, next) {
  const right = next.before;
  if (!right || !isForeseeable(state, next)) return [];
  /** Two of a kind, and the right one is among them. @param {Entry[]} entries */
  const two = ([first, ...rest]) =>
    [first, rest.find(({ work }) => work === right.work) ?? rest[0]].filter(Boolean);
  return [state.queue, state.timeouts, state.handlers].flatMap(two).map((entry) => {
    const { kind } = entry.work.added;
    const words =
      kind === "handler"
        ? say`the handler ${nameOf(entry)}, for ${descriptorOf(entry)}`
        : say`the ${kind} ${titleOf(entry)}`;
    return { words, whyNot: whyNotNext(entry, right, next.event.time) };
  });
}

/** @param {State} state @param {Step} step @param {Step} next the wait @returns {Choice[]} */
function possibleLimits({ queue, timeouts }, step, { event }) {
  const [first] = timeouts.filter(({ deadline }) => deadline < Infinity);
  /** @param {Entry} entry */
  const timeTo = (entry) => milliseconds(entry.deadline - event.time);
  const ahead = timeouts.filter(({ deadline }) => deadline > event.time && deadline < Infinity);
  const later = ahead.find((entry) => timeTo(entry) !== timeTo(ahead[0]));

  // What the panels show that the limit should be, and why.
  let [limit, why] = [Infinity, say`The queue is empty and no timeout is set.`];
  if (queue.length > 0) {
    [limit, why] = [0, say`${titleOf(queue[0])} is in the queue, so the loop must not sleep.`];
  } else if (first && first.deadline <= step.event.time) {
    [limit, why] = [0, say`${titleOf(first)} is already due, so the loop must not sleep.`];
  } else if (first) {
    limit = first.deadline - event.time;
    why = say`The queue is empty, and the first timeout is due in ${timeTo(first)}.`;
  }
  const isTimed = limit > 0 && limit < Infinity;
  const agrees = isTimed ? lastsUntil(event, first) : event.limit === limit;
  if (!agrees || event.reason === "caller" || (step.hasByte && limit > 0)) return [];
  return [
    { words: say`no time at all`, whyNot: limit === 0 ? undefined : why },
    ...[ahead[0], later ?? []]
      .flat()
      .filter(Boolean)
      .map((entry) => ({
        words: say`at most ${timeTo(entry)}, until ${titleOf(entry)}`,
        whyNot: isTimed && entry === first ? undefined : why,
      })),
    {
      words: say`no limit: until a descriptor is ready`,
      whyNot: limit === Infinity ? undefined : why,
    },
  ];
}

/**
 * Choices with the same words become one, which is right if any of them was.
 * @param {string} text @param {Choice[]} choices @returns {Question | undefined}
 */
function ask(text, choices) {
  /** @type {Map<string, Choice>} */
  const byWords = new Map();
  for (const choice of choices) {
    const key = make("span", "", ...choice.words).textContent ?? "";
    if (!choice.whyNot || !byWords.has(key)) byWords.set(key, choice);
  }
  return byWords.size > 1 ? { text, choices: [...byWords.values()] } : undefined;
}

/** @param {Replay} replay @param {number} index @returns {Question | undefined} */
function questionAfter(replay, index) {
  const next = replay.steps.at(index + 1);
  if (next?.type === "run") return ask("What runs next?", whatMayRun(stateAt(replay, index), next));
  if (next?.type !== "wait") return undefined;
  const limits = possibleLimits(stateAt(replay, index), replay.steps[index], next);
  return ask("The loop is about to wait. How long may it sleep?", limits);
}
