// Draws the loop as it is at one step: the four parts of a turn, the output, and where a piece of
// work came from.
"use strict";

const ROWS_SHOWN = 50;
const THREADS_SHOWN = 3;
const LINKS_SHOWN = 6;
const LINES_AROUND = 2;
const OUTPUT_SHOWN = 20000; // characters

/**
 * @typedef {object} View
 * @property {Replay} replay
 * @property {number} index
 * @property {Work} [chosen]
 * @property {Trail} [trail]
 * @property {boolean} isAsking  a question is open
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
    driftOf(entry) ? `drift ${milliseconds(driftOf(entry))}` : "",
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
  row.classList.toggle("followed", Boolean(view.trail?.has(entry)));
  row.setAttribute("aria-pressed", String(view.chosen === work));
  row.title = entry.label;
  row.dataset.work = String(work.added.work);
  return make("li", "", row);
}

/**
 * The place in a list of the row that most needs to be seen, or -1.
 * @param {View} view @param {Entry[]} entries
 */
function placeToShow({ replay, index, chosen, trail }, entries) {
  const step = replay.steps[index];
  const subjects = new Set([step.entry, ...subjectsOf(step)].map((entry) => entry?.work));
  /** @type {((entry: Entry) => boolean | undefined)[]} */
  const wishes = [
    (entry) => entry.work === chosen,
    (entry) => subjects.has(entry.work) && trail?.has(entry),
    (entry) => subjects.has(entry.work),
    (entry) => entry.work === step.running?.entry.work,
    (entry) => trail?.has(entry),
  ];
  return wishes.map((wish) => entries.findIndex(wish)).find((place) => place >= 0) ?? -1;
}

/**
 * Work that is running, or has just been removed, is no longer in its list. It is drawn there all
 * the same, so that the eye can follow it.
 * @param {View} view @param {string} id @param {string} kind @param {Entry[]} present
 */
function drawList(view, id, kind, present) {
  const step = view.replay.steps[view.index];
  const running = step.running?.entry;
  const removed = step.type === "remove" ? step.entry : undefined;
  /** @type {Map<Entry, string>} */
  const fates = new Map();
  if (running?.work.added.kind === kind && !present.some(({ work }) => work === running.work))
    fates.set(running, "running");
  if (removed?.work.added.kind === kind && removed.work !== running?.work)
    fates.set(removed, "removed");
  const entries = [...fates.keys(), ...present];
  const place = placeToShow(view, entries);
  const first = place < ROWS_SHOWN ? 0 : place - ROWS_SHOWN / 2;
  const rows = entries
    .slice(first, first + ROWS_SHOWN)
    .map((entry) => makeRow(view, entry, fates.get(entry)));
  /** @param {number} count */
  const more = (count) =>
    count > 0 ? [make("li", "quiet", `${wholeNumber.format(count)} more`)] : [];
  fill(id, ...more(first), ...rows, ...more(entries.length - first - ROWS_SHOWN));
  if (rows.length === 0) fill(id, make("li", "quiet", "empty"));
  fill(`${id}-count`, present.length > 1 ? `(${wholeNumber.format(present.length)})` : "");
  scrollWithin(byId(id), rows[Math.max(0, place - first)]);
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

/** @param {Step} step the latest of its thread @param {boolean} isNow */
function makeThreadRow({ type, actor, event, entry }, isNow) {
  const other = type === "byte" ? "wrote to the waker" : "asked for a stop";
  const did = entry ? say`${type === "add" ? "added" : "changed"} ${nameOf(entry)}` : say`${other}`;
  return make(
    "li",
    isNow || type === "note" ? "row lit" : "row",
    make("span", "", capitalised(actor)),
    make("span", "note", ...(type === "note" ? say`● ${event.text}` : did)),
    make("span", "label", event.label),
  );
}

/**
 * The recording knows of a thread only when it calls the loop. After a note, it is at work until
 * its next step. All that are at work are shown, and the latest few of the others.
 * @param {View} view
 */
function drawThreads({ replay: { steps }, index, trail }) {
  /** @type {Map<string, Step>} */
  const latest = new Map();
  for (let i = index; i >= 0 && steps[i].type !== "exec"; i--) {
    const { isOtherThread, actor, type } = steps[i];
    if (isOtherThread && !latest.has(actor) && (type !== "byte" || i === index))
      latest.set(actor, steps[i]);
  }
  const shown = [...latest.values()].filter(({ type }, i) => type === "note" || i < THREADS_SHOWN);
  const rows = shown.map((step) => makeThreadRow(step, step === steps[index]));
  fill("threads", ...(rows.length ? rows : [make("li", "quiet", "none has called the loop yet")]));
  const followed = shown[0] === steps[index] ? 0 : shown.findIndex((it) => trail?.hasStep(it));
  scrollWithin(byId("threads"), rows[Math.max(0, followed)]);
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
  drawWait(step);
  drawThreads(view);
  drawList(view, "queue", "callback", state.queue);
  drawList(view, "timeouts", "timeout", state.timeouts);
  drawList(view, "handlers", "handler", state.handlers);
  drawOutput(view);
}

// ---- The chain that scheduled a piece of work, and the line that added it ----

/** @param {View} view @param {Work} work */
function drawChain(view, work) {
  const chain = [work];
  for (let link = work.parent; link && chain.length < LINKS_SHOWN; link = link.parent) {
    chain.unshift(link);
  }
  const links = chain.map((link) => {
    const button = makeButton("link", () => view.choose(link), code(link.added.name));
    button.setAttribute("aria-pressed", String(link === work));
    return make("li", "", button);
  });
  fill("chain", make("li", "", code(chain[0].parent ? "…" : chain[0].author)), ...links);
}

/** @param {Recording} recording @param {Work} work */
function drawSource({ sources, command }, { added, author }) {
  const lines = [];
  for (let offset = -LINES_AROUND; offset <= LINES_AROUND; offset++) {
    const number = added.line + offset;
    const text = sources.get(`${added.file}:${number}`);
    if (text === undefined || added.lacksSource) continue;
    lines.push(
      make(offset ? "span" : "mark", "line", make("span", "number", String(number)), text),
    );
  }
  const missing = command
    ? "The source was not found, or has changed since the program was built."
    : "The source is not in this file: bin/stepper records it.";
  fill("source", ...(lines.length > 0 || !added.file ? lines : [make("span", "quiet", missing)]));
  // A thread may add a function that it was handed, and the recording may name the line that did that.
  const isSure = added.turn || sources.get(`${added.file}:${added.line}`)?.includes("add_callback");
  const file = added.file.split("/").slice(-3).join("/");
  const place = file ? `${isSure ? "," : ". The function is named"} in ${file}:${added.line}` : "";
  fill("site", ...say`Added by ${code(author)} at ${milliseconds(added.time)}${place}`);
}

/**
 * Unless the reader has chosen some work, it shows the work that the step is about. While a
 * question is open it shows none, since that could be the answer.
 * @param {View} view
 */
function drawOrigin(view) {
  const step = view.replay.steps[view.index];
  const subjects = view.isAsking ? [] : [step.entry ?? [], subjectsOf(step)].flat();
  const subject = view.chosen ?? (subjects.find((it) => view.trail?.has(it)) ?? subjects[0])?.work;
  const work = subject?.periodic ?? subject;
  if (work) {
    fill("origin-title", ...say`Where ${code(work.added.name)} came from`);
    drawChain(view, work);
    drawSource(view.replay.recording, work);
  } else {
    fill("origin-title", "Where it came from");
    fill("chain");
    fill("site", "Choose a function above to see who added it, and to follow it.");
    fill("source");
  }
  scrollWithin(byId("source"), byId("source").querySelector("mark"));
}
