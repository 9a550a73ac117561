// The timeline: how much of each moment the loop is awake, and where it is blocked or drifts.
"use strict";

const COLUMNS = 1000; // the width of its viewBox
const FLOOR = 38; // bars stand on this line of its viewBox
const BAR_HEIGHT = 26;
const NARROWEST_BLOCK = 4;
const CLICK_REACH = 8;
const MOST_TICKS = 6;
const BEATS_SHOWN = 40;

const percentage = new Intl.NumberFormat("en", { style: "percent", maximumFractionDigits: 1 });

/** @typedef {{index: number, from: number, to: number}} Block  `index` is the step to show. */

/** @param {Replay} replay @param {number} time */
const placeOf = (replay, time) => Math.min(time / replay.length, 1) * COLUMNS;

/** @param {number} left @param {number} width @param {number} height @param {number} bottom */
const barPath = (left, width, height, bottom = FLOOR) =>
  `M${left} ${bottom}h${width}v${-height}h${-width}z`;

/** For each column, the share of its time in which the loop is awake. @param {Replay} replay */
function awakeShares(replay) {
  const shares = new Array(COLUMNS).fill(0);
  replay.steps.forEach((step, i) => {
    if (step.wait && step.wait.limit > 0) return;
    const left = placeOf(replay, step.event.time);
    const right = placeOf(replay, (replay.steps.at(i + 1) ?? step).event.time);
    for (let column = Math.floor(left); column < right; column++)
      shares[column] += Math.min(right, column + 1) - Math.max(left, column);
  });
  return shares;
}

/** Each long run, and each long delay outside a run. @param {Replay} replay @returns {Block[]} */
function blocksOf({ steps }) {
  /** @type {Map<Entry | number, Block>} */
  const blocks = new Map();
  steps.forEach(({ type, entry, event, took = 0 }, index) => {
    if (took <= LONG_DELAY || (type !== "busy" && type !== "ran")) return;
    const earlier = blocks.get(entry ?? index);
    const from = Math.min(event.time - took, earlier?.from ?? Infinity);
    blocks.set(entry ?? index, { index: earlier?.index ?? index, from, to: event.time });
  });
  return [...blocks.values()];
}

/** @param {Replay} replay */
const longestBlock = (replay) =>
  blocksOf(replay)
    .sort((a, b) => b.to - b.from - (a.to - a.from))
    .at(0);

/** A few evenly spaced times, such as 0, 200 and 400. @param {number} length */
function roundTimes(length) {
  const power = 10 ** Math.floor(Math.log10(length / MOST_TICKS));
  const gap = power * ([1, 2, 5].find((factor) => length / (power * factor) <= MOST_TICKS) ?? 10);
  return Array.from({ length: MOST_TICKS }, (_, i) => i * gap).filter(
    (time) => time < 0.85 * length,
  );
}

/** @param {Replay} replay @param {number} time */
function makeTick(replay, time) {
  const tick = make("span", "", milliseconds(time));
  tick.style.left = `${(placeOf(replay, time) / COLUMNS) * 100}%`;
  return tick;
}

/** @param {string} id @param {string[]} pieces */
const setPath = (id, pieces) => byId(id).setAttribute("d", pieces.join(""));

/** A line at each of these steps. @param {Replay} replay @param {Step[]} steps @param {string} line */
function linesAt(replay, steps, line) {
  const columns = new Set(steps.map(({ event }) => Math.round(placeOf(replay, event.time))));
  return [...columns].map((column) => `M${column} ${line}`);
}

/** @param {Replay} replay */
function drawBlocks(replay) {
  const bars = blocksOf(replay).map(({ from, to }) => {
    const width = Math.max(placeOf(replay, to - from), NARROWEST_BLOCK);
    return barPath(Math.min(placeOf(replay, from), COLUMNS - width), width, BAR_HEIGHT);
  });
  setPath("blocks", bars);
  const longest = longestBlock(replay);
  byId("longest").hidden = !longest;
  if (longest) fill("longest", `longest block: ${milliseconds(longest.to - longest.from)}`);
}

/** A line at each beat, and a bar from there to the call that missed it. @param {Replay} replay */
function drawDrift(replay) {
  const drifting = replay.entries.filter(driftOf);
  const gap = Math.ceil(drifting.length / BEATS_SHOWN);
  const bars = drifting
    .filter((_, i) => i % gap === 0)
    .map((entry, i) => {
      const [beat, bottom] = [placeOf(replay, entry.deadline - driftOf(entry)), 5 + (i % 2) * 5];
      const width = placeOf(replay, entry.deadline) - beat;
      return barPath(beat, width, 3, bottom) + barPath(beat, 1, FLOOR - bottom);
    });
  setPath("drift", bars);
  byId("drift-key").hidden = bars.length === 0;
}

/** @param {Replay} replay */
function drawTimeline(replay) {
  const shares = awakeShares(replay);
  const awake = shares.reduce((sum, share) => sum + share) / COLUMNS;
  const bars = shares.map((share, column) => (share ? barPath(column, 1, share * BAR_HEIGHT) : ""));
  const wakings = replay.steps.filter(({ type }) => type === "woke");
  setPath("awake", bars);
  setPath("wakings", linesAt(replay, wakings, `${FLOOR}v-7`));
  fill("awake-key", `awake ${percentage.format(awake)}`);
  fill("asleep-key", `asleep ${percentage.format(Math.max(0, 1 - awake))}`);
  drawBlocks(replay);
  drawDrift(replay);
  fill("ticks", ...roundTimes(replay.length).map((time) => makeTick(replay, time)));
}

/** @param {Replay} replay @param {Trail} [trail] */
function drawTrail(replay, trail) {
  const steps = trail?.indexes.map((index) => replay.steps[index]) ?? [];
  setPath("trail", linesAt(replay, steps, "0v10"));
}

/** @param {Replay} replay @param {number} index @param {boolean} hidesFuture */
function drawPlayhead(replay, index, hidesFuture) {
  const place = placeOf(replay, replay.steps[index].event.time);
  byId("playhead").style.left = `${(place / COLUMNS) * 100}%`;
  byId("future").setAttribute("x", String(place + 1));
  byId("future").classList.toggle("opaque", hidesFuture);
}

/**
 * The step at a point of the timeline. On or near a block it is the block, and else near a waking
 * it is the waking.
 * @param {Replay} replay @param {number} fraction from 0 at the left to 1 at the right
 */
function stepAtFraction(replay, fraction) {
  const time = fraction * replay.length;
  /** @param {Block[]} spans */
  const nearest = (spans) =>
    spans
      .map(({ index, from, to }) => ({ index, distance: Math.max(from - time, time - to, 0) }))
      .filter(({ distance }) => placeOf(replay, distance) < CLICK_REACH)
      .sort((a, b) => a.distance - b.distance)
      .at(0)?.index;
  const wakings = replay.steps.flatMap(({ type, event }, index) =>
    type === "woke" ? [{ index, from: event.time, to: event.time }] : [],
  );
  const before = replay.steps.filter(({ event }) => event.time <= time).length - 1;
  return nearest(blocksOf(replay)) ?? nearest(wakings) ?? before;
}
