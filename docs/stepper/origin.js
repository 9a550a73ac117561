// Draws where a piece of work came from: the chain that scheduled it, and the line that added it.
"use strict";

const LINKS_SHOWN = 6;
const LINES_AROUND = 2;

/** @param {View} view @param {Work} work */
function drawChain(view, work) {
  const chain = [work];
  for (let link = work.parent; link && chain.length < LINKS_SHOWN; link = link.parent) {
    chain.unshift(link);
  }
  const links = chain.map((link) => {
    const button = makeButton("link", () => view.choose(link), code(link.added.name));
    button.setAttribute("aria-pressed", String(link === work));
    return make("li", "", button);
  });
  fill("chain", make("li", "", code(chain[0].parent ? "…" : chain[0].author)), ...links);
}

/** @param {Recording} recording @param {Work} work */
function drawSource({ sources, command }, { added, author }) {
  const lines = [];
  for (let offset = -LINES_AROUND; offset <= LINES_AROUND; offset++) {
    const number = added.line + offset;
    const text = sources.get(`${added.file}:${number}`);
    if (text === undefined || added.lacksSource) continue;
    lines.push(
      make(offset ? "span" : "mark", "line", make("span", "number", String(number)), text),
    );
  }
  const missing = command
    ? "The source was not found, or has changed since the program was built."
    : "The source is not in this file: bin/stepper records it.";
  fill("source", ...(lines.length > 0 || !added.file ? lines : [make("span", "quiet", missing)]));
  // A thread may add a function that it was handed, and the recording may name the line that did that.
  const isSure = added.turn || sources.get(`${added.file}:${added.line}`)?.includes("add_callback");
  const file = added.file.split("/").slice(-3).join("/");
  const place = file ? `${isSure ? "," : ". The function is named"} in ${file}:${added.line}` : "";
  fill("site", ...say`Added by ${code(author)} at ${milliseconds(added.time)}${place}`);
}

/**
 * Unless the reader has chosen some work, it shows the work that the step is about. While a
 * question is open it shows none, since that could be the answer.
 * @param {View} view
 */
function drawOrigin(view) {
  const step = view.replay.steps[view.index];
  const subjects = view.isAsking ? [] : [step.entry ?? [], subjectsOf(step)].flat();
  const subject = view.chosen ?? (subjects.find((it) => view.trail?.has(it)) ?? subjects[0])?.work;
  const work = subject?.periodic ?? subject;
  if (work) {
    fill("origin-title", ...say`Where ${code(work.added.name)} came from`);
    drawChain(view, work);
    drawSource(view.replay.recording, work);
  } else {
    fill("origin-title", "Where it came from");
    fill("chain");
    fill("site", "Choose a function above to see who added it, and to follow it.");
    fill("source");
  }
  scrollWithin(byId("source"), byId("source").querySelector("mark"));
}
