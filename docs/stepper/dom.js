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
