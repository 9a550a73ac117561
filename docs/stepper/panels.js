// Draws the loop as it is at one step: the four parts of a turn, and the output.
"use strict";

const ROWS_SHOWN = 50;
const THREADS_SHOWN = 3;
const OUTPUT_SHOWN = 20000; // characters

/**
 * @typedef {object} View
 * @property {Replay} replay
 * @property {number} index
 * @property {Work} [chosen]
 * @property {(work: Work) => void} choose
 */

/** @param {Entry} entry @param {Step} step @returns {{note: string, isLit: boolean}} */
function statusOf(entry, step) {
  const { kind } = entry.work.added;
  if (kind === "callback") return { note: "", isLit: false };
  if (kind === "timeout") {
    const left = entry.deadline - step.event.time;
    if (left === Infinity) return { note: "not set yet", isLit: false };
    return { note: left > 0 ? `in ${milliseconds(left)}` : "● due", isLit: left <= 0 };
  }
  const { ready } = entry;
  if (ready) return { note: `● ${readiness(ready).replace(" or ", " and ")}`, isLit: true };
  return { note: `waits for ${readiness(entry.events) || "nothing"}`, isLit: false };
}

/** @param {View} view @param {Entry} entry @param {string} [fate] "running" or "removed" */
function makeRow(view, entry, fate) {
  const step = view.replay.steps[view.index];
  const { work } = entry;
  const { note, isLit } = statusOf(entry, step);
  const isRunning = fate === "running" || (!fate && step.running?.entry.work === work);
  const isHandler = work.added.kind === "handler";
  const running = isHandler && fate ? "▶ still running" : "▶ running";
  const about = [
    isHandler ? `fd ${work.added.fd}` : "",
    work.periodic ? `every ${milliseconds(work.periodic.added.interval)}` : "",
    isWaker(entry) ? "the waker" : entry.label,
  ];
  const row = makeButton(
    `row ${fate ?? "present"}`,
    () => view.choose(work),
    make("code", "name", work.added.name),
    make("span", "note", isRunning ? running : fate ? "✕ removed" : note),
    make("span", "label", fate === "running" ? "" : about.filter(Boolean).join(" · ")),
  );
  row.classList.toggle("running", isRunning);
  row.classList.toggle("lit", isLit && !fate);
  row.classList.toggle("new", step.entry === entry && entry.from === view.index);
  row.setAttribute("aria-pressed", String(view.chosen === work));
  row.title = entry.label;
  row.dataset.work = String(work.added.work);
  return make("li", "", row);
}

/**
 * Work that is running, or has just been removed, is no longer in its list. It is drawn there all
 * the same, so that the eye can follow it.
 * @param {View} view @param {string} id @param {string} kind @param {Entry[]} entries
 */
function drawList(view, id, kind, entries) {
  const step = view.replay.steps[view.index];
  const rows = entries.slice(0, ROWS_SHOWN).map((entry) => makeRow(view, entry));
  const running = step.running?.entry;
  const removed = step.type === "remove" ? step.entry : undefined;
  if (removed?.work.added.kind === kind && removed.work !== running?.work) {
    rows.unshift(makeRow(view, removed, "removed"));
  }
  if (running?.work.added.kind === kind && !entries.some(({ work }) => work === running.work)) {
    rows.unshift(makeRow(view, running, "running"));
  }
  const more = entries.length - ROWS_SHOWN;
  if (more > 0) rows.push(make("li", "quiet", `and ${wholeNumber.format(more)} more`));
  fill(id, ...(rows.length ? rows : [make("li", "quiet", "empty")]));
}

/** @param {Step} step */
function drawWait({ wait, hasByte }) {
  const limit = wait?.limit === Infinity ? "no limit" : `at most ${milliseconds(wait?.limit ?? 0)}`;
  const state = !wait ? "Awake" : wait.limit === 0 ? "Only looking" : "Asleep";
  fill("sleep", make("strong", "", state), make("span", "note", wait ? limit : "not waiting"));
  byId("sleep").classList.toggle("lit", Boolean(wait));
  fill(
    "waker",
    make("span", "", "The waker"),
    make("span", "note", hasByte ? "● has a byte" : "○ empty"),
  );
  byId("waker").classList.toggle("lit", hasByte);
}

/** The recording knows of a thread only when it calls the loop. @param {View} view */
function drawThreads({ replay, index }) {
  /** @type {Map<string, HTMLElement>} */
  const rows = new Map();
  for (let i = index; i >= 0 && rows.size < THREADS_SHOWN; i--) {
    const { isOtherThread, actor, type, entry } = replay.steps[i];
    if (!isOtherThread || rows.has(actor) || (type === "byte" && i < index)) continue;
    const other = type === "byte" ? "wrote to the waker" : "asked for a stop";
    const did = entry
      ? say`${type === "add" ? "added" : "changed"} ${nameOf(entry)}`
      : say`${other}`;
    const parts = [make("span", "", capitalised(actor)), make("span", "note", ...did)];
    rows.set(actor, make("li", i === index ? "row lit" : "row", ...parts));
  }
  fill(
    "threads",
    ...(rows.size ? rows.values() : [make("li", "quiet", "none has called the loop yet")]),
  );
}

/** @param {View} view */
function drawOutput({ replay, index }) {
  /** @param {(step: number) => boolean} wanted */
  const textOf = (wanted) =>
    replay.output
      .filter(({ step }) => wanted(step))
      .map(({ text }) => text)
      .join("");
  /** @param {string} text */
  const endOf = (text) => (text.length > OUTPUT_SHOWN ? `…${text.slice(-OUTPUT_SHOWN)}` : text);
  const [old, fresh] = [textOf((step) => step < index), textOf((step) => step === index)];
  const none = replay.recording.command
    ? "nothing yet"
    : "not in this file: bin/stepper records it";
  if (!old && !fresh) return fill("output", make("span", "quiet", none));
  fill("output", endOf(old), make("mark", "", endOf(fresh)));
  byId("output").scrollTop = byId("output").scrollHeight;
}

/** @param {View} view */
function drawPanels(view) {
  const step = view.replay.steps[view.index];
  const state = stateAt(view.replay, view.index);
  fill("turn", step.turn ? `Turn ${step.turn}` : "Outside the loop");
  for (const phase of ["callbacks", "timeouts", "wait", "handlers"]) {
    byId(`${phase}-phase`).setAttribute("aria-current", String(phase === step.phase));
  }
  drawList(view, "queue", "callback", state.queue);
  drawList(view, "timeouts", "timeout", state.timeouts);
  drawList(view, "handlers", "handler", state.handlers);
  drawWait(step);
  drawThreads(view);
  drawOutput(view);
}
