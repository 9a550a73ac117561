// Opens a recording: one that a link names, the reader's own file, or the one inside the page.
"use strict";

const LARGEST_FILE = 100 * 1024 * 1024; // well over the recorder's own limit
const ADDRESS_PAUSE = 120; // milliseconds: a browser allows only ten changes of address a second

/** @type {Player | undefined} */
let player;

/**
 * All that the list offers, by the name in links. The one inside a page of bin/stepper's is "".
 * @type {Map<string, Recording>}
 */
const recordings = new Map();
let openName = "";

/** @param {string[]} messages */
function showMessages(messages) {
  fill("message", messages.join(" "));
  byId("message").hidden = messages.length === 0;
}

function writeAddress() {
  const link = byId("link").getAttribute("href");
  if (link !== location.hash) history.replaceState(null, "", link);
}

/** Keeps the address bar a link to the step that is shown. @param {Step} step */
function updateLink(step) {
  byId("link").setAttribute("href", `#${openName ? `${openName}/` : ""}${step.name}`);
  updateLink.timer ||= window.setTimeout(() => {
    updateLink.timer = 0;
    writeAddress();
  }, ADDRESS_PAUSE);
}
updateLink.timer = 0;

/** @param {string} name */
function show(name) {
  const recording = recordings.get(name);
  if (!recording) return;
  const replay = replayOf(recording);
  player?.pause();
  player = new Player(replay, updateLink);
  openName = name;
  document.title = `${recording.title} – Stepper`;
  document.body.classList.toggle("selector-only", !replay.hasLoop);
  inputById("recordings").value = name;
  fill("about", recording.about);
  fill("command", recording.command ? `$ ${recording.command}` : "");
  showMessages(recording.warnings);
  byId("stage").hidden = false;
  drawTimeline(replay);
  drawSuggestions(replay);
  player.search("");
  player.goTo(0);
}

/** The browser's Back button then returns to the step that was shown. @param {string} name */
function visit(name) {
  if (player) writeAddress();
  show(name);
  history.pushState(null, "", byId("link").getAttribute("href"));
}

/** @param {string} name @param {Recording} recording */
function addToList(name, recording) {
  const twins = [...recordings.values()].filter(({ title }) => title === recording.title).length;
  recordings.set(name, recording);
  byId("recordings").append(new Option(recording.title + (twins ? ` (${twins + 1})` : ""), name));
}

/**
 * @param {string} name @param {string} text @param {string} title
 * @returns {boolean} false if the text is no recording
 */
function addText(name, text, title) {
  try {
    const recording = readRecording(text);
    recording.title ||= title;
    addToList(name, recording);
    return true;
  } catch (error) {
    if (!(error instanceof BadRecording)) throw error;
    showMessages([`${title}: ${error.message}`]);
    return false;
  }
}

/** @param {File} file */
async function openFile(file) {
  if (file.size > LARGEST_FILE) {
    return showMessages([`${file.name}: This is not a recording, because it is over 100 MiB.`]);
  }
  const text = await file.text().catch(() => undefined);
  const name = `file-${recordings.size - shelf.size + 1}`;
  if (text === undefined) showMessages([`${file.name}: This cannot be read.`]);
  else if (addText(name, text, file.name)) visit(name);
}

/** @param {string} name of a step, or its number */
function goToNamedStep(name) {
  if (!player) return;
  const { steps, recording } = player.replay;
  const index = /^\d+$/.test(name) ? Number(name) - 1 : steps.findIndex((it) => it.name === name);
  const exists = index >= 0 && index < steps.length;
  const problem = exists || !name ? [] : [`This recording has no step “${name}”.`];
  showMessages([...recording.warnings, ...problem]);
  player.pause();
  player.goTo(exists ? index : 0);
}

/** A link is #RECORDING/STEP or #RECORDING. For the reader's own recording, #STEP is enough. */
function followLink() {
  const [first, second = ""] = location.hash.slice(1).split("/");
  const own = recordings.has("") || shelf.has(openName) ? "" : openName;
  const [name, step] = recordings.has(first) ? [first, second] : [own, first];
  if (recordings.has(name)) {
    if (!player || name !== openName) show(name);
    goToNamedStep(step);
  } else if (shelf.size > 0) {
    show([...shelf.keys()][0]);
    if (first) showMessages([`There is no recording “${first}” here, so this is the first one.`]);
  }
}

function openFirstRecording() {
  for (const [name, items] of shelf) addToList(name, readItems(items));
  const inside = document.getElementById("recording");
  if (inside) addText("", inside.textContent ?? "", "Your recording");
  followLink();
}
