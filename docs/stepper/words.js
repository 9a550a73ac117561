// Puts times, events and names into words.
"use strict";

/** Marks a name from the program, to be shown in the font for code. @param {string} name */
const code = (name) => ({ code: name });

/**
 * Builds Words from a template: say`${code("main")} returns.`
 * @param {TemplateStringsArray} texts
 * @param {...(string | number | {code: string} | Words)} values
 * @returns {Words}
 */
function say(texts, ...values) {
  return texts.flatMap((text, i) => {
    const value = values[i] ?? [];
    return [text, typeof value === "number" ? String(value) : value].flat();
  });
}

const wholeNumber = new Intl.NumberFormat("en", { maximumFractionDigits: 0 });

/** The space in it is one at which a line never breaks. @param {number} time */
function milliseconds(time) {
  const digits =
    time >= 10 || time === 0 ? wholeNumber.format(time) : time.toFixed(time < 1 ? 2 : 1);
  return `${digits === "0.00" ? "0.01" : digits}\u00a0ms`;
}

/** @param {number} events */
function readiness(events) {
  const words = [events & READ ? "readable" : "", events & WRITE ? "writable" : ""];
  return words.filter(Boolean).join(" or ");
}

/** @param {Entry} entry */
const nameOf = (entry) => code(entry.work.added.name);

/** @param {{label: string}} it */
const labelOf = ({ label }) => (label ? ` (${label})` : "");

/** @param {Entry} entry */
const titleOf = (entry) => say`${nameOf(entry)}${labelOf(entry)}`;

/** @param {Entry} entry */
const isWaker = (entry) => entry.work.added.role === "waker";

/** @param {Entry} entry */
function descriptorOf(entry) {
  return isWaker(entry) ? "the waker" : `fd\u00a0${entry.work.added.fd}${labelOf(entry)}`;
}

/** @param {string} text */
const capitalised = (text) => text.charAt(0).toUpperCase() + text.slice(1);

/** Who did it, to begin a sentence. @param {Step} step */
const actorOf = (step) => (step.isOtherThread ? capitalised(step.actor) : code(step.actor));

/**
 * Shows each control character, and each that changes the direction of text, as a visible sign.
 * @param {string} text
 */
function visible(text) {
  return text.replace(/\r\n/g, "\n").replace(/[^\P{Cc}\n\t]|\p{Bidi_Control}/gu, (letter) => {
    const number = letter.charCodeAt(0);
    return number < 32 ? String.fromCharCode(0x2400 + number) : "\ufffd";
  });
}
