// The recordings that come with the page. Each file in recordings/ puts one here.
"use strict";

/** @type {Map<string, unknown[]>} the events, by the name that links use */
const shelf = new Map();
