// Finds and makes elements. Text always goes in as text, and is never read as HTML.
"use strict";

/** @param {string} id */
function byId(id) {
  const found = document.getElementById(id);
  if (!found) throw new Error(`The page has no element with the id ${id}.`);
  return found;
}

/** @param {string} id */
const inputById = (id) => /** @type {HTMLInputElement} */ (byId(id));

/** Unlike `disabled`, this lets a button keep the focus. @param {string} id @param {boolean} is */
const setDisabled = (id, is) => byId(id).setAttribute("aria-disabled", String(is));

/** @param {Node | Words[number]} piece @returns {Node | string} */
function toNode(piece) {
  if (piece instanceof Node) return piece;
  return typeof piece === "string" ? visible(piece) : make("code", "", piece.code);
}

/** @param {string} tag @param {string} classes @param {...(Node | Words[number])} children */
function make(tag, classes, ...children) {
  const element = document.createElement(tag);
  element.className = classes;
  element.append(...children.map(toNode));
  return element;
}

/** @param {string} id @param {...(Node | Words[number])} children */
function fill(id, ...children) {
  byId(id).replaceChildren(...children.map(toNode));
}

/**
 * @param {string} classes @param {() => void} action @param {...(Node | Words[number])} children
 */
function makeButton(classes, action, ...children) {
  const button = make("button", classes, ...children);
  button.addEventListener("click", action);
  return button;
}

/**
 * Scrolls a box just enough to show an element in it. Unlike scrollIntoView, it never moves the page.
 * @param {Element} box @param {Element | null} [element]
 */
function scrollWithin(box, element) {
  if (!element) return;
  const [outer, inner] = [box.getBoundingClientRect(), element.getBoundingClientRect()];
  box.scrollTop += Math.min(inner.top - outer.top, Math.max(0, inner.bottom - outer.bottom));
}
