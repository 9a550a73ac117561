// Knows which step is shown, and moves from one to another.
"use strict";

const PLAY_PAUSE = 2200; // milliseconds for each step at normal speed: time to read the sentence

class Player {
  index = 0;
  isPredicting = false;
  /** @type {Work | undefined} */ chosen;
  /** @type {number | undefined} */ timer;
  /** @type {Words} what to say of the last answer */ verdict = [];

  /** @param {Replay} replay @param {(step: Step) => void} onMove */
  constructor(replay, onMove) {
    this.replay = replay;
    this.onMove = onMove;
    this.last = replay.steps.length - 1;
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
    this.onMove(this.replay.steps[this.index]);
  }

  /** Goes forward to `index`, but not past a question. @param {number} index */
  advanceTo(index) {
    let reached = this.index;
    while (reached < Math.min(index, this.last) && !this.question(reached)) reached++;
    if (reached > this.index) this.goTo(reached);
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
    if (number === 0) return this.goTo(this.index + 1);
    const { isRight, words } = choices[number - 1];
    this.goTo(this.index + 1, say`${isRight ? "✓ Right" : "✕ Not this time"}. You said: ${words}.`);
  }

  play() {
    if (this.index === this.last) this.goTo(0);
    const tick = () => {
      this.timer = window.setTimeout(tick, PLAY_PAUSE / Number(inputById("speed").value));
      this.advanceTo(this.index + 1);
      if (this.index === this.last) this.pause();
    };
    tick();
    this.drawControls();
  }

  pause() {
    window.clearTimeout(this.timer);
    this.timer = undefined;
    this.drawControls();
  }

  // ---- Drawing ----

  draw() {
    const { replay, index, chosen } = this;
    const hadFocus = document.activeElement?.closest("ol, ul, #question");
    /** @param {Work} work */
    const choose = (work) => {
      this.chosen = work;
      this.draw();
    };
    fill("sentence", ...sentenceFor(replay.steps[index], replay.hasLoop));
    drawPanels({ replay, index, chosen, choose });
    drawOrigin({ replay, index, chosen, choose });
    drawPlayhead(replay, index, this.isPredicting);
    this.drawQuestion();
    this.drawControls();
    // The button that had the keyboard's focus has been replaced, so pass the focus on.
    const heir =
      hadFocus?.querySelector("[aria-pressed=true]") ?? hadFocus?.querySelector("button");
    if (heir instanceof HTMLElement) heir.focus({ preventScroll: true });
  }

  drawQuestion() {
    const question = this.question();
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
    const isBlocked = index === last || this.question() !== undefined;
    for (const id of ["back", "back-turn"])
      byId(id).setAttribute("aria-disabled", String(index === 0));
    for (const id of ["next", "next-turn"])
      byId(id).setAttribute("aria-disabled", String(isBlocked));
  }
}
