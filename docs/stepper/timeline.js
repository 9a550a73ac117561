// The timeline: a tall bar where the loop is awake, and a thin line where it is asleep.
"use strict";

const TIMELINE_WIDTH = 1000; // in the units of its viewBox
const NARROWEST_BAR = 4; // most turns take microseconds, and would be too thin to see
const CLICK_REACH = 8;
const MOST_TICKS = 6;

/** @param {Replay} replay */
const lengthOf = (replay) => replay.steps.at(-1)?.event.time || 1;

/** @param {Replay} replay @param {number} time */
const placeOf = (replay, time) => (time / lengthOf(replay)) * (TIMELINE_WIDTH - NARROWEST_BAR);

/** The stretches in which the loop is awake. Those that touch are joined. @param {Replay} replay */
function awakeBars(replay) {
  /** @type {{left: number, right: number}[]} */
  const bars = [];
  replay.steps.forEach((step, i) => {
    if (step.wait) return;
    const left = placeOf(replay, step.event.time);
    const end = placeOf(replay, (replay.steps.at(i + 1) ?? step).event.time);
    const right = Math.max(end, left + NARROWEST_BAR);
    const last = bars.at(-1);
    if (last && left <= last.right) last.right = Math.max(last.right, right);
    else bars.push({ left, right });
  });
  return bars;
}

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
  tick.style.left = `${(placeOf(replay, time) / TIMELINE_WIDTH) * 100}%`;
  return tick;
}

/** @param {Replay} replay */
function drawTimeline(replay) {
  const bars = awakeBars(replay).map(({ left, right }) => `M${left} 6H${right}V34H${left}z`);
  byId("awake").setAttribute("d", bars.join(""));
  fill("ticks", ...roundTimes(lengthOf(replay)).map((time) => makeTick(replay, time)));
}

/** @param {Replay} replay @param {number} index @param {boolean} hidesFuture */
function drawPlayhead(replay, index, hidesFuture) {
  const place = placeOf(replay, replay.steps[index].event.time);
  byId("playhead").style.left = `${((place + NARROWEST_BAR / 2) / TIMELINE_WIDTH) * 100}%`;
  byId("future").setAttribute("x", String(place + NARROWEST_BAR));
  byId("future").classList.toggle("opaque", hidesFuture);
}

/**
 * The step at a point of the timeline. Near a thin bar, it is the step at which the loop woke.
 * @param {Replay} replay @param {number} fraction from 0 at the left to 1 at the right
 */
function stepAtFraction(replay, fraction) {
  const place = fraction * TIMELINE_WIDTH;
  let [before, nearest, distance] = [0, -1, CLICK_REACH];
  replay.steps.forEach((step, i) => {
    const offset = placeOf(replay, step.event.time) - place;
    if (offset <= 0) before = i;
    if (step.type === "woke" && Math.abs(offset) < distance - 0.5) {
      [nearest, distance] = [i, Math.abs(offset)];
    }
  });
  if (nearest >= 0) return nearest;
  return replay.steps.at(before + 1)?.type === "busy" ? before + 1 : before;
}
