// Connects the buttons and the keys to the player, and starts the page.
"use strict";

/** Any move by hand pauses the playing. @param {(player: Player) => void} move */
const byHand = (move) => () => {
  player?.pause();
  if (player) move(player);
};

const back = byHand((it) => it.goTo(it.index - 1));
const next = byHand((it) => it.advanceTo(it.index + 1));
const backTurn = byHand((it) => it.previousTurn());
const nextTurn = byHand((it) => it.nextTurn());

function playOrPause() {
  if (player?.timer === undefined) player?.play();
  else player.pause();
}

function applyPredictSwitch() {
  if (!player) return;
  player.isPredicting = inputById("predict").checked;
  player.goTo(player.index);
}

/** @type {Map<string, () => void>} */
const KEYS = new Map([
  ["ArrowLeft", back],
  ["ArrowRight", next],
  ["Shift+ArrowLeft", backTurn],
  ["Shift+ArrowRight", nextTurn],
  ["PageUp", back], // these two are what a presenter's remote control sends
  ["PageDown", next],
  ["Home", byHand((it) => it.goTo(0))],
  ["End", byHand((it) => it.goTo(it.last))],
  [" ", playOrPause],
  ["p", () => byId("predict").click()],
  ["o", () => byId("file").click()],
  ["r", () => byId("recordings").focus()],
  ["?", () => byId("keys").toggleAttribute("open")],
]);

/** @param {KeyboardEvent} event */
function onKey(event) {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  const target = event.target instanceof Element ? event.target : document.body;
  // Leave a control the keys that it needs itself.
  if (event.key === " " && target.matches("button, summary, select, [type=checkbox]")) return;
  if (target.matches("select") && ["Home", "End"].includes(event.key)) return;
  const key = event.key.length === 1 ? event.key.toLowerCase() : event.key;
  const action = /^\d$/.test(key)
    ? () => player?.answer(Number(key))
    : (event.shiftKey && KEYS.get(`Shift+${key}`)) || KEYS.get(key);
  if (!action) return;
  event.preventDefault();
  action();
}

/** @param {MouseEvent} event */
function onTimelineClick(event) {
  const { left, width } = byId("timeline").getBoundingClientRect();
  byHand((it) => it.goTo(stepAtFraction(it.replay, (event.clientX - left) / width)))();
}

function onSlide() {
  const index = Number(inputById("slider").value) - 1;
  byHand((it) => it.goTo(index))();
}

function onFileChosen() {
  const file = inputById("file").files?.[0];
  if (file) void openFile(file);
  inputById("file").value = ""; // so that the same file can be chosen again
}

/** @param {DragEvent} event */
function onDrop(event) {
  event.preventDefault();
  const file = event.dataTransfer?.files[0];
  if (file) void openFile(file);
}

byId("back").addEventListener("click", back);
byId("next").addEventListener("click", next);
byId("back-turn").addEventListener("click", backTurn);
byId("next-turn").addEventListener("click", nextTurn);
byId("play").addEventListener("click", playOrPause);
byId("predict").addEventListener("change", applyPredictSwitch);
byId("slider").addEventListener("input", onSlide);
byId("timeline").addEventListener("click", onTimelineClick);
byId("recordings").addEventListener("change", () => openFromShelf(inputById("recordings").value));
byId("open").addEventListener("click", () => byId("file").click());
byId("file").addEventListener("change", onFileChosen);
document.addEventListener("keydown", onKey);
document.addEventListener("dragover", (event) => event.preventDefault());
document.addEventListener("drop", onDrop);
window.addEventListener("hashchange", followLink);
openFirstRecording();
