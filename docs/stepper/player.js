// Knows which step is shown, and moves from one to another.
"use strict";

const PLAY_PAUSE = 2200; // milliseconds for each step at normal speed: time to read the sentence

class Player {
  index = 0;
  /** @type {Work | undefined} */ chosen;
  /** @type {Trail | undefined} */ trail;
  /** @type {number | undefined} */ timer;
  /** @type {Words} what to say of the last answer */ verdict = [];

  /** @param {Replay} replay @param {(step: Step) => void} onMove */
  constructor(replay, onMove) {
    this.replay = replay;
    this.onMove = onMove;
    this.last = replay.steps.length - 1;
  }

  get isPredicting() {
    return inputById("predict").checked;
  }

  /** The question that must be answered before going on, if there is one. @param {number} index */
  question(index = this.index) {
    return this.isPredicting ? questionAfter(this.replay, index) : undefined;
  }

  /** @param {number} index @param {Words} [verdict] */
  goTo(index, verdict = []) {
    this.index = Math.max(0, Math.min(index, this.last));
    this.chosen = undefined;
    this.verdict = verdict;
    this.draw();
    if (this.question()) this.revealQuestion();
    this.onMove(this.replay.steps[this.index]);
  }

  /** Goes forward to `index`, but not past a question. The verdict stays. @param {number} index */
  advanceTo(index) {
    let reached = this.index;
    while (reached < Math.min(index, this.last) && !this.question(reached)) reached++;
    if (reached > this.index) this.goTo(reached, this.verdict);
    else if (this.timer === undefined) this.revealQuestion();
  }

  nextTurn() {
    const { steps } = this.replay;
    let index = this.index;
    while (index < this.last && steps[index].turn === steps[this.index].turn) index++;
    this.advanceTo(index);
  }

  /** Goes to the first step of this turn, or from there to the first of the turn before. */
  previousTurn() {
    const { steps } = this.replay;
    let index = Math.max(0, this.index - 1);
    while (index > 0 && steps[index - 1].turn === steps[index].turn) index--;
    this.goTo(index);
  }

  /** @param {number} number of the choice, from 1; 0 gives up */
  answer(number) {
    const choices = this.question()?.choices;
    if (!choices || number > choices.length) return;
    const choice = choices[number - 1];
    const said =
      choice && say`At step ${wholeNumber.format(this.index + 1)} you said: ${choice.words}.`;
    const verdict = choice?.whyNot
      ? say`✕ Not this time. ${said} ${choice.whyNot}`
      : say`✓ Right. ${said}`;
    this.goTo(this.index + 1, choice ? verdict : []);
    this.revealQuestion();
    if (this.timer !== undefined) this.setTimer(); // so that this step is shown for its full time
  }

  // ---- Following one thing ----

  /** @param {Trail} [trail] @param {string} [name] what to call it, if no search found it */
  follow(trail, name) {
    this.trail = trail;
    inputById("search").placeholder = name ?? "Find a label or name";
    drawTrail(this.replay, trail);
    this.draw();
  }

  /** @param {string} text */
  search(text) {
    if (inputById("search").value !== text) inputById("search").value = text;
    this.follow(text.trim() ? trailOfSearch(this.replay, text) : undefined);
  }

  /** Follows the work's label, or else its chain. @param {Work} work */
  choose(work) {
    const label = this.replay.entries.find((it) => it.work === work && it.label)?.label;
    this.chosen = work;
    inputById("search").value = label ?? "";
    if (label) this.search(label);
    else this.follow(trailOfChain(this.replay, work), `The chain of ${visible(work.added.name)}`);
  }

  /** If nothing is followed yet, it follows what this step is about. @param {1 | -1} direction */
  goAlongTrail(direction) {
    const step = this.replay.steps[this.index];
    const [subject] = subjectsOf(step);
    if (!this.trail && step.event.label) this.search(step.event.label);
    if (!this.trail && subject) this.choose(subject.work);
    const beyond = this.trail?.indexes.filter((it) => Math.sign(it - this.index) === direction);
    const index = beyond?.at(direction > 0 ? 0 : -1);
    if (index !== undefined) this.goTo(index);
  }

  // ---- Playing ----

  play() {
    if (this.index === this.last && this.timer === undefined) this.goTo(0);
    this.setTimer();
    this.advanceTo(this.index + 1);
    if (this.index === this.last) this.pause();
    this.drawControls();
  }

  setTimer() {
    window.clearTimeout(this.timer);
    this.timer = window.setTimeout(
      () => this.play(),
      PLAY_PAUSE / Number(inputById("speed").value),
    );
  }

  pause() {
    window.clearTimeout(this.timer);
    this.timer = undefined;
    this.drawControls();
  }

  // ---- Drawing ----

  draw() {
    const { replay, index, chosen, trail } = this;
    const hadFocus = document.activeElement?.closest("ol, ul, #question");
    const question = this.question();
    /** @type {View} */
    const view = {
      replay,
      index,
      chosen,
      trail,
      isAsking: Boolean(question),
      choose: (work) => this.choose(work),
    };
    fill("sentence", ...sentenceFor(replay, index));
    this.drawQuestion(question);
    this.drawControls();
    drawPlaceOnTrail(trail, index);
    drawOrigin(view);
    drawPanels(view); // last, since its lists scroll within the room that is left
    drawPlayhead(replay, index, this.isPredicting);
    if (!hadFocus) return;
    // The button that had the keyboard's focus has been replaced, so pass the focus on.
    const { top } = hadFocus.getBoundingClientRect();
    const buttons = [...hadFocus.querySelectorAll("button")];
    const heir =
      buttons.find((it) => it.getAttribute("aria-pressed") === "true") ??
      buttons.find((it) => it.getBoundingClientRect().top > top - 1); // not one that is scrolled away
    (heir ?? byId("next")).focus({ preventScroll: true });
  }

  /** In a small window, the page may have been scrolled away from it. */
  revealQuestion() {
    if (this.isPredicting) byId("question").scrollIntoView({ block: "nearest" });
  }

  /** @param {Question} [question] */
  drawQuestion(question) {
    byId("question").hidden = !this.isPredicting;
    fill("verdict", ...this.verdict);
    fill(
      "asked",
      question?.text ??
        (this.index < this.last ? "Step on to the next question." : "That was the last step."),
    );
    /** @param {number} number @param {Words} words */
    const button = (number, words) =>
      makeButton("choice", () => this.answer(number), make("kbd", "", String(number)), ...words);
    const choices = question?.choices.map(({ words }, i) => button(i + 1, words));
    fill("choices", ...(choices ? [...choices, button(0, say`show me`)] : []));
  }

  drawControls() {
    const { index, last } = this;
    fill("count", `Step ${wholeNumber.format(index + 1)} of ${wholeNumber.format(last + 1)}`);
    fill("clock", milliseconds(this.replay.steps[index].event.time));
    fill("play", this.timer === undefined ? "Play" : "Pause");
    inputById("slider").max = String(last + 1);
    inputById("slider").value = String(index + 1);
    for (const id of ["back", "back-turn"]) setDisabled(id, index === 0);
    setDisabled("next", index === last);
    setDisabled("next-turn", index === last || this.question() !== undefined);
    fill("next", this.question() ? "Answer ↓" : "Step ›");
  }
}
