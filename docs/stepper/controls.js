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

const nextFound = byHand((it) => it.goAlongTrail(1));
const previousFound = byHand((it) => it.goAlongTrail(-1));
const goToLongestBlock = byHand((it) => it.goTo(longestBlock(it.replay)?.index ?? it.index));

/** Whether the focus was last moved with Tab, and not with the mouse. */
let isTabbing = false;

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
  ["/", () => byId("search").focus()],
  ["n", nextFound],
  ["Shift+n", previousFound],
  ["Escape", () => player?.search("")],
  ["b", goToLongestBlock],
  ["o", () => byId("file").click()],
  ["r", () => byId("recordings").focus()],
  ["?", () => byId("keys").toggleAttribute("open")],
]);

/**
 * Enter goes to the next step that was found, or else to the first. It hands the keys back to the page.
 * @param {KeyboardEvent} event
 */
function onKeyInSearch(event) {
  if (event.key === "Escape") player?.search("");
  else if (event.key !== "Enter" || event.isComposing) return;
  event.preventDefault();
  isTabbing = false;
  byId("next-found").focus();
  const indexes = player?.trail?.indexes ?? [];
  if (indexes.length > 0)
    byHand((it) => it.goTo(indexes.find((i) => i > it.index) ?? indexes[0]))();
}

/** @param {KeyboardEvent} event */
function onKey(event) {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  const target = event.target instanceof Element ? event.target : document.body;
  isTabbing ||= event.key === "Tab";
  if (target.id === "search") return onKeyInSearch(event);
  if (event.key === " " && isTabbing && target.matches("button, summary, [type=checkbox]")) return;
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
byId("predict").addEventListener("change", () => player?.goTo(player.index));
byId("slider").addEventListener("input", onSlide);
byId("timeline").addEventListener("click", onTimelineClick);
byId("recordings").addEventListener("change", () => visit(inputById("recordings").value));
byId("search").addEventListener("input", () => player?.search(inputById("search").value));
byId("search").addEventListener("focus", () => inputById("search").select());
byId("next-found").addEventListener("click", nextFound);
byId("previous-found").addEventListener("click", previousFound);
byId("longest").addEventListener("click", goToLongestBlock);
byId("open").addEventListener("click", () => byId("file").click());
byId("file").addEventListener("change", onFileChosen);
document.addEventListener("keydown", onKey);
document.addEventListener("pointerdown", () => (isTabbing = false));
document.addEventListener("dragover", (event) => event.preventDefault());
document.addEventListener("drop", onDrop);
window.addEventListener("resize", () => player?.draw());
window.addEventListener("hashchange", followLink);
openFirstRecording();
