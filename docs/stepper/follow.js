// Picks out the steps of one thing: a label such as a URL, a function, or a chain of work.
"use strict";

const SUGGESTIONS = 1000;

/**
 * @typedef {object} Trail
 * @property {(entry: Entry) => boolean} has
 * @property {(step: Step) => boolean} hasStep
 * @property {number[]} indexes  of its steps
 */

/** The work that a step is about. A wait is about none. @param {Step} step @returns {Entry[]} */
function subjectsOf({ type, event, entry, cause, ready, running, isOtherThread }) {
  const own = entry ?? cause?.entry;
  if (type === "wait") return [];
  if (own) return [own];
  const isElsewhere = isOtherThread || (event.label && event.label !== running?.entry.label);
  return ready ?? (running && !isElsewhere ? [running.entry] : []);
}

/**
 * @param {Replay} replay @param {Trail["has"]} has @param {Set<string>} terms for notes
 * @returns {Trail}
 */
function trailOf({ steps }, has, terms = new Set()) {
  /** @param {Step} step */
  const hasStep = (step) =>
    subjectsOf(step).some(has) || termsOfNote(step).some((it) => terms.has(it));
  return { has, hasStep, indexes: [...steps.keys()].filter((index) => hasStep(steps[index])) };
}

/** @param {Entry} entry */
const termsOfEntry = ({ label, work }) => [label, work.added.name];

/** @param {Step} step */
const termsOfNote = ({ type, event }) => (type === "note" ? [event.label, event.text] : []);

/** All that a search can find. @param {Replay} replay */
const termsIn = ({ entries, steps }) => [
  ...new Set([...entries.flatMap(termsOfEntry), ...steps.flatMap(termsOfNote)]),
];

/**
 * A whole label or name finds only itself, so "client 1" does not find "client 12".
 * @param {Replay} replay @param {string} text
 */
function trailOfSearch(replay, text) {
  const wanted = text.trim().toLowerCase();
  const similar = termsIn(replay).filter((term) => term.toLowerCase().includes(wanted));
  const whole = similar.filter((term) => term.trim() === text.trim());
  const found = new Set(whole.length > 0 ? whole : similar);
  return trailOf(replay, (entry) => termsOfEntry(entry).some((term) => found.has(term)), found);
}

/** The work, all that it led to, and all that led to it. @param {Replay} replay @param {Work} start */
function trailOfChain(replay, start) {
  const chain = new Set([start.periodic ?? start]);
  for (const { work } of replay.entries) {
    const source = work.periodic ?? work.parent;
    if (source && chain.has(source)) chain.add(work);
  }
  for (let link = (start.periodic ?? start).parent; link; link = link.parent) chain.add(link);
  return trailOf(replay, ({ work }) => chain.has(work));
}

/** @param {Replay} replay */
function drawSuggestions(replay) {
  const terms = termsIn(replay).filter(Boolean).slice(0, SUGGESTIONS);
  fill("terms", ...terms.map((term) => new Option(term)));
}

/** @param {Trail | undefined} trail @param {number} index */
function drawPlaceOnTrail(trail, index) {
  const indexes = trail?.indexes ?? [];
  const [place, count] = [indexes.indexOf(index) + 1, wholeNumber.format(indexes.length)];
  const total = indexes.length === 1 ? "1 step" : `${count} steps`;
  fill("found", !trail ? "" : place ? `${wholeNumber.format(place)} of ${count}` : total);
  setDisabled("previous-found", Boolean(trail) && !indexes.some((it) => it < index));
  setDisabled("next-found", Boolean(trail) && !indexes.some((it) => it > index));
}
