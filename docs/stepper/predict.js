// Makes a question about the next step, if the loop's state is enough to answer it.
"use strict";

/** @typedef {{words: Words, isRight: boolean}} Choice */
/** @typedef {{text: string, choices: Choice[]}} Question */

const CHOICES_OF_EACH_KIND = 2;

/** @param {State} state @param {Step} next @returns {Question | undefined} */
function askWhatRuns(state, next) {
  const right = next.before;
  if (!right) return undefined;
  /** @param {Entry} entry */
  const isNext = (entry) => entry.work === right.work;
  /** The first few, and the right one wherever it is. @param {Entry[]} entries */
  const few = (entries) => entries.filter((entry, i) => i < CHOICES_OF_EACH_KIND || isNext(entry));
  /** @param {Entry} entry @returns {Choice} */
  const choice = (entry) => {
    const { kind } = entry.work.added;
    if (kind !== "handler") {
      return { words: say`the ${kind} ${nameOf(entry)}${labelOf(entry)}`, isRight: isNext(entry) };
    }
    // Ready handlers may be called in any order, so each of them is a right answer.
    const couldBeNext = next.phase === "handlers" && entry.ready !== 0;
    const words = say`the handler ${nameOf(entry)}, for ${descriptorOf(entry)}`;
    return { words, isRight: isNext(entry) || couldBeNext };
  };
  const choices = [state.queue, state.timeouts, state.handlers].flatMap(few).map(choice);
  choices.push({ words: say`nothing: the loop waits`, isRight: false });
  return { text: "What runs next?", choices };
}

/** @param {State} state @param {Step} next @returns {Question | undefined} */
function askHowLong(state, { event, entry: first }) {
  if (event.reason === "caller") return undefined; // the reason is in code that we cannot see
  const ahead = state.timeouts.filter((it) => it.deadline > event.time && it.deadline < Infinity);
  const limits = ahead.slice(0, CHOICES_OF_EACH_KIND).map((entry) => ({
    words: say`at most ${milliseconds(entry.deadline - event.time)}, until ${nameOf(entry)}`,
    isRight: event.limit > 0 && entry.work === first?.work,
  }));
  const choices = [
    { words: say`no time at all`, isRight: event.limit === 0 },
    ...(limits.length
      ? limits
      : [{ words: say`a moment, and then it looks again`, isRight: false }]),
    { words: say`no limit: until a descriptor is ready`, isRight: event.limit === Infinity },
  ];
  const text = "The loop is about to wait. How long may it sleep?";
  return choices.some((choice) => choice.isRight) ? { text, choices } : undefined;
}

/** @param {Replay} replay @param {number} index @returns {Question | undefined} */
function questionAfter(replay, index) {
  const next = replay.steps.at(index + 1);
  if (next?.type === "run") return askWhatRuns(stateAt(replay, index), next);
  if (next?.type === "wait") return askHowLong(stateAt(replay, index), next);
  return undefined;
}
