// Opens a recording: one that a link names, the reader's own file, or the one inside the page.
"use strict";

const LARGEST_FILE = 100 * 1024 * 1024; // well over the recorder's own limit

/** @type {Player | undefined} */
let player;

/** The name on the shelf of the open recording, or "" for any other. */
let openName = "";

/** @param {string[]} messages */
function showMessages(messages) {
  fill("message", messages.join(" "));
  byId("message").hidden = messages.length === 0;
}

/** Keeps the address bar a link to the step that is shown. @param {Step} step */
function updateLink(step) {
  const link = `#${openName ? `${openName}/` : ""}${step.name}`;
  byId("link").setAttribute("href", link);
  // A browser allows only so many changes of address in a second, so wait for a pause.
  window.clearTimeout(updateLink.timer);
  updateLink.timer = window.setTimeout(() => history.replaceState(null, "", link), 300);
}
updateLink.timer = 0;

/** @param {Recording} recording @param {string} name on the shelf, or "" */
function show(recording, name) {
  const replay = replayOf(recording);
  player?.pause();
  player = new Player(replay, updateLink);
  player.isPredicting = inputById("predict").checked;
  openName = name;
  document.title = `${recording.title || recording.command} – Stepper`;
  document.body.classList.toggle("selector-only", !replay.hasLoop);
  fill("own", recording.title && !name ? recording.title : "Your recording");
  byId("own").hidden = name !== "";
  inputById("recordings").value = name;
  fill("about", recording.about);
  fill("command", recording.command ? `$ ${recording.command}` : "");
  showMessages(recording.warnings);
  byId("stage").hidden = false;
  drawTimeline(replay);
  player.goTo(0);
}

/**
 * If the text is no recording, what was open stays open.
 * @param {string} text @param {string} title
 */
function openText(text, title) {
  try {
    const recording = readRecording(text);
    recording.title ||= title;
    show(recording, "");
  } catch (error) {
    if (!(error instanceof BadRecording)) throw error;
    showMessages([`${title}: ${error.message}`]);
  }
}

/** @param {File} file */
async function openFile(file) {
  if (file.size > LARGEST_FILE) {
    return showMessages([`${file.name}: This is not a recording, because it is over 100 MiB.`]);
  }
  const text = await file.text().catch(() => undefined);
  if (text === undefined) showMessages([`${file.name}: This cannot be read.`]);
  else openText(text, file.name);
}

/** @param {string} name */
function openFromShelf(name) {
  show(readItems(shelf.get(name) ?? []), name);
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

/** A link is #RECORDING/STEP or #RECORDING. For the reader's own recording, it is #STEP. */
function followLink() {
  const [first, second = ""] = location.hash.slice(1).split("/");
  if (shelf.has(first)) {
    if (first !== openName) openFromShelf(first);
    goToNamedStep(second);
  } else if (player && !openName) {
    goToNamedStep(first);
  } else if (shelf.size > 0) {
    openFromShelf([...shelf.keys()][0]);
    if (first) showMessages([`There is no recording “${first}” here, so this is the first one.`]);
  }
}

function openFirstRecording() {
  for (const [name, items] of shelf) {
    byId("recordings").append(new Option(readItems(items).title, name));
  }
  const inside = document.getElementById("recording");
  if (inside) openText(inside.textContent ?? "", "Your recording");
  followLink();
}
