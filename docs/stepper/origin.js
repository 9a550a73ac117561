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
function drawSource({ sources }, { added, author }) {
  const place = added.file ? `, in ${added.file.split("/").slice(-3).join("/")}:${added.line}` : "";
  fill("site", ...say`Added by ${code(author)} at ${milliseconds(added.time)}${place}`);
  const lines = [];
  for (let offset = -LINES_AROUND; offset <= LINES_AROUND; offset++) {
    const number = added.line + offset;
    const text = sources.get(`${added.file}:${number}`);
    if (text === undefined) continue;
    lines.push(
      make(offset ? "span" : "mark", "line", make("span", "number", String(number)), text),
    );
  }
  fill("source", ...lines);
}

/**
 * Unless the reader has chosen some work, it shows the work that the step is about.
 * @param {View} view
 */
function drawOrigin(view) {
  const step = view.replay.steps[view.index];
  const subject = view.chosen ?? (step.entry ?? step.running?.entry ?? step.ready?.[0])?.work;
  const work = subject?.periodic ?? subject;
  if (work) {
    fill("origin-title", ...say`Where ${code(work.added.name)} came from`);
    drawChain(view, work);
    drawSource(view.replay.recording, work);
  } else {
    fill("origin-title", "Where it came from");
    fill("chain");
    fill("site", "Choose a function above to see who added it, and on which line.");
    fill("source");
  }
}
