// What page.c runs inside the page. Each function returns text for page.c to compare.
"use strict";

/**
 * A line that random_run wrote. docs/recording.md describes it.
 * @typedef {object} RealState
 * @property {number} events
 * @property {number[]} queue
 * @property {[number, number | null][]} timeouts
 * @property {[number, number, number, number][]} handlers
 * @property {number} waker
 */

function openPlayer() {
  if (!player) throw new Error("no recording is open");
  return player;
}

/** @param {string} selector */
const textAt = (selector) => document.querySelector(selector)?.textContent ?? "";

const stepName = () => openPlayer().replay.steps[openPlayer().index].name;

/** @param {() => boolean} holds */
async function until(holds) {
  for (let tries = 0; !holds(); tries++) {
    if (tries === 6000) throw new Error(`never true: ${holds}`);
    await new Promise((resolve) => setTimeout(resolve, 5));
  }
  return "ok";
}

/** @param {string} id */
function drawnRows(id) {
  return [...byId(id).querySelectorAll(".present")].map((row) => ({
    work: Number(row.getAttribute("data-work")),
    note: row.querySelector(".note")?.textContent ?? "",
    label: row.querySelector(".label")?.textContent ?? "",
    isLit: row.classList.contains("lit"),
  }));
}

/**
 * The two times are in the file's microseconds.
 * @param {RealState} real @param {number} start @param {number} now @returns {string[]}
 */
function differencesFrom(real, start, now) {
  const deadlines = stateAt(openPlayer().replay, openPlayer().index).timeouts.map((it) => it.deadline);
  const realDeadlines = real.timeouts.map(([, it]) => ((it ?? Infinity) / 1000).toFixed(5));
  const [timeouts, handlers] = [drawnRows("timeouts"), drawnRows("handlers")];
  const words = ["nothing", "readable", "writable", "readable or writable"];
  const timeNotes = real.timeouts.map(([work, deadline]) => {
    if (deadline === null) return [work, "not set yet"];
    return [work, deadline <= now ? "● due" : `in ${milliseconds((deadline - now) / 1000)}`];
  });
  const handlerNotes = real.handlers.map(([fd, work, events, ready], i) => {
    const note = ready ? `● ${words[ready].replace("or", "and")}` : `waits for ${words[events]}`;
    return [`fd ${fd}`, work, handlers[i]?.note === "▶ running" ? "▶ running" : note, ready !== 0];
  });
  const pairs = [
    [drawnRows("queue").map(({ work }) => work), real.queue],
    [timeouts.map(({ work, note }) => [work, note]), timeNotes],
    [
      handlers.map((row) => [row.label.split(" · ")[0], row.work, row.note, row.isLit]),
      handlerNotes,
    ],
    [deadlines.map((it) => (it + start / 1000).toFixed(5)), realDeadlines],
    [textAt("#waker .note"), real.waker ? "● has a byte" : "○ empty"],
  ].map((pair) => pair.map((side) => JSON.stringify(side)));
  return pairs.filter(([a, b]) => a !== b).map(([a, b]) => `drawn ${a}, but really ${b}`);
}

/**
 * Goes through the steps with the page's own button, and reads the state from its elements.
 * Some calls write two events, and only the second has a real state. The first is compared with it
 * too, but for the waker, which is the difference between them. A stop has no state of its own.
 * @param {{ts: number, args?: object}[]} items @param {RealState[]} states
 */
function compareWithReal(items, states) {
  const byCount = new Map(states.map((state) => [state.events, state]));
  const { steps } = openPlayer().replay;
  let compared = 0;
  for (const { type, name, event, cause } of steps) {
    const count = event.position + (items[event.position + 1]?.args ? 1 : 2); // with its flow arrow
    const own = byCount.get(count);
    const shared = type === "add" && event.kind === "callback" ? byCount.get(count + 1) : undefined;
    const real = own ?? (shared && { ...shared, waker: 0 });
    const isOutside = count < states[0].events || type === "close loop";
    if (!real && !isOutside && (cause?.type ?? type) !== "stop") return `no real state for ${name}`;
    const differences = real ? differencesFrom(real, items[0].ts, items[event.position].ts) : [];
    if (differences.length > 0) return `at ${name}: ${differences.join("; ")}`;
    compared += real ? 1 : 0;
    byId("next").click();
  }
  return compared > 1000 ? "the same" : `only ${compared} steps`;
}

/**
 * Each function of each recording, with the line that adds it. Times and line numbers may differ.
 */
function outlineOfShelf() {
  const lines = [...shelf].flatMap(([name, items]) => {
    const { events, sources, title, about, command } = readItems(items);
    const added = events
      .filter(({ type }) => type === "add")
      .map((event) => {
        const source = sources.get(`${event.file}:${event.line}`)?.trim() ?? "NO SOURCE";
        return `${name}: ${event.kind} ${event.name} [${event.label}] ${event.file}: ${source}`;
      });
    return [`${name}: ${title} ${about} ${command}`, ...added];
  });
  return [...new Set(lines)].sort().join("\n");
}

/** @param {string[]} links */
function brokenLinks(links) {
  /** @param {string} link */
  const works = (link) => {
    const [name, step] = link.split("/");
    const items = shelf.get(name);
    return items && (!step || replayOf(readItems(items)).steps.some((it) => it.name === step));
  };
  return links.filter((link) => !works(link)).join(" ");
}

/** @param {string} name */
function chooseRecording(name) {
  inputById("recordings").value = name;
  byId("recordings").dispatchEvent(new Event("change"));
}

/** Shows each step, and lists those at which `check` finds a problem. @param {() => unknown} check */
function problemsAtSteps(check) {
  return openPlayer().replay.steps.flatMap(({ name }, index) => {
    openPlayer().goTo(index);
    const problem = check();
    return problem ? [`${name}: ${problem}`] : [];
  });
}

/** @param {() => unknown} check */
const problemsInLessons = (check) =>
  [...shelf.keys()].flatMap((name) => (chooseRecording(name), problemsAtSteps(check))).join("\n");

/** Whether the top and bottom of an element can be seen. @param {Element | null} element */
function isInSight(element) {
  if (!element) return false;
  const { left, top, bottom } = element.getBoundingClientRect();
  return [top + 3, bottom - 3].every((y) =>
    element.contains(document.elementFromPoint(left + 9, y)),
  );
}

/** What is cut off at this step. @param {boolean} mayScroll whether the page may be taller than the window */
function overflow(mayScroll) {
  const page = document.documentElement;
  const isTooTall = !mayScroll && page.scrollHeight > page.clientHeight;
  if (isTooTall || page.scrollWidth > page.clientWidth) return "the page";
  if (byId("sentence").scrollHeight > byId("sentence").clientHeight + 1) return "the sentence";
  const marked = mayScroll ? [] : [...document.querySelectorAll("#source mark, .row.new")];
  return marked.find((it) => !isInSight(it))?.textContent;
}

const choiceTexts = () => [...byId("choices").children].map((it) => it.textContent?.slice(1) ?? "");

/** Answers with the choice that has these words. @param {string} words */
function verdictOn(words) {
  const { index } = openPlayer();
  openPlayer().answer(choiceTexts().findIndex((it) => it.includes(words)) + 1);
  const verdict = textAt("#verdict");
  openPlayer().goTo(index);
  return verdict;
}

function flawOfQuestion() {
  const choices = choiceTexts().slice(0, -1);
  if (choices.length === 0) return "";
  if (new Set(choices).size < choices.length) return "two choices have the same words";
  if (choices.some((it) => /^nothing|^a moment/.test(it))) return "a choice is never right";
  if (document.querySelector("#origin-title code")) return "the card names a function";
  const verdicts = choices.map(verdictOn);
  if (!verdicts.some((it) => it.includes("Right"))) return "no choice is right";
  return verdicts.find((it, i) => !it.includes("Right") && it.endsWith(`${choices[i]}.`));
}

/**
 * Opens a recording that would be slow or unlikely to make for real.
 * @param {[number, string, object?, number?][]} events time in ms, event, fields and thread
 */
function openMadeUp(events) {
  const items = [[0, "recording", { version: 1 }], [0, "open loop"], ...events].map(
    ([time, event, fields = {}, tid = 1]) => ({
      ts: Number(time) * 1000,
      tid,
      args: { event, turn: tid === 1 ? 1 : undefined, ...asObject(fields) },
    }),
  );
  return openFile(new File([JSON.stringify(items)], "made-up"));
}

/** 30 s of a timeout every 100 ms. Each call takes 0.01 ms, but the one at 15 s takes 300 ms. */
function openLongRun() {
  /** @type {Parameters<typeof openMadeUp>[0]} */
  const events = [];
  for (let work = 1, time = 0; time < 30000; work++) {
    const timeout = { work, run: work, kind: "timeout", function: "tick" };
    events.push([time, "add", { ...timeout, deadline: (time + 100) * 1000 }]);
    events.push(
      [time, "wait", { timeout: 100000 }],
      [(time += 100), "woke"],
      [time, "run", timeout],
    );
    events.push([(time += work === 150 ? 300 : 0.01), "ran", timeout]);
  }
  return openMadeUp(events);
}

/** @param {string} label @param {number} fd */
const madeUpHandler = (label, fd) => ({
  work: fd,
  run: fd,
  fd,
  label,
  kind: "handler",
  function: "readable",
  events: 1,
});

/** 200 URLs are watched. A thread looks one of them up, and then each is handled in its own turn. */
function openManyUrls() {
  const handlers = Array.from({ length: 200 }, (_, i) => madeUpHandler(`web.test/${i + 1}`, i + 1));
  /** @type {Parameters<typeof openMadeUp>[0]} */
  const events = [[0, "note", { text: "looks up the name", label: "web.test/19" }, 2]];
  for (const it of handlers) events.push([1, "add", it]);
  for (const it of handlers.reverse()) {
    events.push(
      [2, "wait", { timeout: null }],
      [2, "woke", { cause: "ready", ready: [[it.fd, 1]] }],
    );
    events.push([2, "run", it], [2, "ran", it]);
  }
  return openMadeUp(events);
}

/** Draws every step and question of a recording whose fields have been spoiled, one at a time. */
function survivesSpoiledFields() {
  const spoilers = [null, -1, 1e308, "__proto__", "<b>", [[]], {}];
  const whole = (shelf.get("overrun") ?? []).concat(shelf.get("waker") ?? []).map(asObject);
  let count = 0;
  for (const key of new Set(whole.flatMap((item) => Object.keys(asObject(item.args))))) {
    for (const spoiler of spoilers) {
      const items = whole.map((item, i) =>
        i % 3 === count % 3 ? { ...item, args: { ...asObject(item.args), [key]: spoiler } } : item,
      );
      addText("spoiled", JSON.stringify([...items, spoiler]), "spoiled");
      show("spoiled");
      const { replay } = openPlayer();
      replay.steps.forEach((_, i) => [sentenceFor(replay, i), questionAfter(replay, i)]);
      openPlayer().goTo(count++ % replay.steps.length);
    }
  }
  return count > 100 && !document.querySelector("b") ? "ok" : `${count} files`;
}
