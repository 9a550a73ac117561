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
  while (!holds()) await new Promise((resolve) => setTimeout(resolve, 5));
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

/** @param {RealState} real @param {number} now in the file's microseconds @returns {string[]} */
function differencesFrom(real, now) {
  const [timeouts, handlers] = [drawnRows("timeouts"), drawnRows("handlers")];
  const words = ["nothing", "readable", "writable", "readable or writable"];
  const timeNotes = real.timeouts.map(([work, deadline]) => {
    if (deadline === null) return [work, "not set yet"];
    return [work, deadline <= now ? "● due" : `in ${milliseconds((deadline - now) / 1000)}`];
  });
  const handlerNotes = real.handlers.map(([fd, work, events, ready], i) => {
    const note = ready ? `● ${words[ready].replace("or", "and")}` : `waits for ${words[events]}`;
    return [
      `fd ${fd}`,
      work,
      handlers[i]?.note === "▶ running" ? "▶ running" : note,
      ready !== 0,
    ];
  });
  const pairs = [
    [drawnRows("queue").map(({ work }) => work), real.queue],
    [timeouts.map(({ work, note }) => [work, note]), timeNotes],
    [
      handlers.map((row) => [row.label.split(" · ")[0], row.work, row.note, row.isLit]),
      handlerNotes,
    ],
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
    const differences = real ? differencesFrom(real, items[event.position].ts) : [];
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

/** The steps of the built-in recordings at which something is wider than the window, or cut off. */
function stepsThatOverflow() {
  return [...shelf.keys()]
    .flatMap((name) => {
      openFromShelf(name);
      return openPlayer().replay.steps.flatMap((step, index) => {
        openPlayer().goTo(index);
        const page = document.documentElement;
        const isCut = ["sentence", "queue", "timeouts", "handlers"].some(
          (id) => byId(id).scrollHeight > byId(id).clientHeight + 1,
        );
        return isCut || page.scrollWidth > page.clientWidth ? [`${name}/${step.name}`] : [];
      });
    })
    .join(" ");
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
      openText(JSON.stringify([...items, spoiler]), "spoiled");
      const { replay } = openPlayer();
      replay.steps.forEach((step, i) => [sentenceFor(step, true), questionAfter(replay, i)]);
      openPlayer().goTo(count++ % replay.steps.length);
    }
  }
  return count > 100 && !document.querySelector("b") ? "ok" : `${count} files`;
}

/** The time that a step takes, with the browser's layout, from the middle of the recording. */
function millisecondsPerStep() {
  const STEPS = 100;
  openPlayer().goTo(Math.floor(openPlayer().last / 2));
  const began = performance.now();
  for (let i = 0; i < STEPS; i++) {
    byId("next").click();
    document.body.getBoundingClientRect();
  }
  return ((performance.now() - began) / STEPS).toFixed(1);
}
