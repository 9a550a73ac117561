// Draws turn 2 of the recording "turn" as an SVG that needs no script. Each step is a frame, and CSS
// shows the frames one after another. Without animation, the frame in which a thread wakes the loop
// stays. The figure has its own background, so it suits a light page and a dark one.
"use strict";

const FIGURE = { width: 860, height: 336, margin: 16, gap: 24, top: 104, boxHeight: 186 };
const BOX_WIDTH = (FIGURE.width - 2 * FIGURE.margin - 3 * FIGURE.gap) / 4;
const FRAME_SECONDS = 3;
const SENTENCE_COLUMNS = 76;

const PARTS = [
  { phase: "callbacks", title: "Run callbacks", list: "The queue", tone: "#0a5cc2" },
  { phase: "timeouts", title: "Run timeouts", list: "The timeouts, by deadline", tone: "#8a5a00" },
  { phase: "wait", title: "Wait", list: "The loop and its waker", tone: "#6f42c1" },
  { phase: "handlers", title: "Run handlers", list: "The watched descriptors", tone: "#17703a" },
];

/** @typedef {{name: string, note: string, look: "plain" | "lit" | "running"}} FigureRow */

/** @param {number} part */
const leftOf = (part) => FIGURE.margin + part * (BOX_WIDTH + FIGURE.gap);

/**
 * A name between backticks is set in the font for code.
 * @param {number} x @param {number} y @param {string} look @param {string} text
 */
function svgText(x, y, look, text) {
  const safe = text.replaceAll("&", "&amp;").replaceAll("<", "&lt;");
  const marked = safe.replace(/`(.*?)`/g, `<tspan class="code">$1</tspan>`);
  return `<text x="${x}" y="${y}" ${look}>${marked}</text>`;
}

/**
 * @param {number} x @param {number} y @param {number} width @param {number} height @param {string} look
 */
const svgBox = (x, y, width, height, look) =>
  `<rect x="${x}" y="${y}" width="${width}" height="${height}" rx="7" ${look}/>`;

/** @param {Replay} replay @param {number} index @returns {FigureRow[][]} for each part */
function figureRows(replay, index) {
  const step = replay.steps[index];
  const { queue, timeouts, handlers } = stateAt(replay, index);
  const running = step.running?.entry;
  /** @param {Entry[]} entries @param {string} kind @returns {FigureRow[]} */
  const rows = (entries, kind) => {
    const others = entries.filter(({ work }) => work !== running?.work);
    return (running?.work.added.kind === kind ? [running, ...others] : others).map((entry) => {
      const { name } = entry.work.added;
      const { note, isLit } = statusOf(entry, step);
      if (entry === running) return { name, note: "running", look: "running" };
      const short = kind === "handler" && !isLit ? "not ready" : note;
      return { name, note: short, look: isLit ? "lit" : "plain" };
    });
  };
  /** @type {FigureRow[]} */
  const wait = [
    { name: "loop", note: step.wait ? "asleep" : "awake", look: step.wait ? "lit" : "plain" },
    {
      name: "waker",
      note: step.hasByte ? "● has a byte" : "empty",
      look: step.hasByte ? "lit" : "plain",
    },
  ];
  if (step.isOtherThread) wait.push({ name: step.actor, note: "● has news", look: "lit" });
  return [rows(queue, "callback"), rows(timeouts, "timeout"), wait, rows(handlers, "handler")];
}

/** @param {FigureRow} row @param {number} part @param {number} place */
function drawFigureRow({ name, note, look }, part, place) {
  const { tone } = PARTS[part];
  const [x, y, width] = [leftOf(part) + 8, FIGURE.top + 64 + place * 38, BOX_WIDTH - 16];
  const box = {
    plain: `fill="#f7f7f4" stroke="#d5d9de"`,
    lit: `fill="${tone}" fill-opacity=".15" stroke="${tone}"`,
    running: `fill="${tone}"`,
  };
  const ink = look === "running" ? `fill="#fff"` : "";
  return [
    svgBox(x, y, width, 32, box[look]),
    svgText(x + 7, y + 21, `class="name" ${ink}`, name),
    svgText(x + width - 7, y + 21, `class="note" ${ink}`, note),
  ].join("");
}

/** @param {number} part @param {boolean} isCurrent */
function drawFigureTitle(part, isCurrent) {
  const { title, tone } = PARTS[part];
  const [x, y] = [leftOf(part), FIGURE.top];
  const words = svgText(x + 12, y + 23, `class="title" fill="${isCurrent ? "#fff" : tone}"`, title);
  if (!isCurrent) return words;
  return [
    svgBox(x, y, BOX_WIDTH, FIGURE.boxHeight, `fill="none" stroke="${tone}" stroke-width="3"`),
    svgBox(x, y, BOX_WIDTH, 34, `fill="${tone}"`),
    words,
    svgText(x + BOX_WIDTH - 10, y + 22, `class="note" fill="#fff"`, "now"),
  ].join("");
}

/** @param {Replay} replay @param {number} index @param {string} caption */
function drawFrame(replay, index, caption) {
  const step = replay.steps[index];
  const words = sentenceFor(replay, index).map((it) =>
    typeof it === "string" ? it : `\`${it.code}\``,
  );
  const sentence = words.join("");
  const lines = sentence.match(new RegExp(`\\S.{0,${SENTENCE_COLUMNS}}(?= |$)`, "g")) ?? [];
  const current = PARTS.findIndex(({ phase }) => phase === step.phase);
  return [
    svgText(FIGURE.margin, 28, `fill="#59636e"`, `${caption}, at ${milliseconds(step.event.time)}`),
    ...lines.map((line, i) => svgText(FIGURE.margin, 58 + i * 25, `font-size="18"`, line)),
    current < 0 ? "" : drawFigureTitle(current, true),
    ...figureRows(replay, index).flatMap((rows, part) =>
      rows.map((row, place) => drawFigureRow(row, part, place)),
    ),
  ].join("\n");
}

function drawFigureBackground() {
  const { width, height, top, boxHeight, gap } = FIGURE;
  const [first, last, bottom] = [leftOf(0), leftOf(3), top + boxHeight + 4];
  const arrow = `fill="none" stroke="#59636e" stroke-width="1.5" marker-end="url(#tip)"`;
  return [
    svgBox(0, 0, width, height, `fill="#f7f7f4"`),
    ...PARTS.flatMap(({ list }, part) => [
      svgBox(leftOf(part), top, BOX_WIDTH, boxHeight, `fill="#fff" stroke="#d5d9de"`),
      drawFigureTitle(part, false),
      svgText(leftOf(part) + 12, top + 54, `font-size="12" fill="#59636e"`, list),
      part ? `<path d="M${leftOf(part) - gap + 4} ${top + 17}h${gap - 8}" ${arrow}/>` : "",
    ]),
    `<path d="M${last + BOX_WIDTH / 2} ${bottom}v18H${first + BOX_WIDTH / 2}v-18" ${arrow}/>`,
    svgText(
      width / 2,
      bottom + 34,
      `text-anchor="middle" font-size="13" fill="#59636e"`,
      "next turn",
    ),
  ].join("\n");
}

function turnFigure() {
  const replay = replayOf(readItems(shelf.get("turn") ?? []));
  const shown = [...replay.steps.keys()].filter((index) => {
    const { turn, type } = replay.steps[index];
    return turn === 2 && !["ran", "output", "busy"].includes(type);
  });
  const frames = shown.map((index, i) => {
    const still = replay.steps[index].type === "byte" ? "" : ` opacity="0"`;
    const frame = drawFrame(
      replay,
      index,
      `One turn of the loop: step ${i + 1} of ${shown.length}`,
    );
    return `<g class="frame" style="animation-delay:${i * FRAME_SECONDS}s"${still}>\n${frame}\n</g>`;
  });
  const { width, height } = FIGURE;
  return `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 ${width} ${height}" width="${width}" height="${height}" role="img" font-family="system-ui, sans-serif" font-size="14" fill="#1f2328">
<title>One turn of the loop: it runs callbacks, runs timeouts, waits until a thread wakes it, and runs handlers</title>
<style>
.title { font-size: 16px; font-weight: 600 }
.code { font: 700 17px ui-monospace, monospace }
.name { font: 600 13px ui-monospace, monospace }
.note { font-size: 12px; text-anchor: end }
@keyframes show { 0% { opacity: 1 } ${(100 / shown.length).toFixed(4)}%, 100% { opacity: 0 } }
@media (prefers-reduced-motion: no-preference) {
  .frame { opacity: 0; animation: show ${shown.length * FRAME_SECONDS}s step-end infinite }
}
</style>
<marker id="tip" viewBox="0 0 10 10" refX="9" refY="5" markerWidth="5" markerHeight="5" orient="auto"><path d="M0 0L10 5L0 10z" fill="#59636e"/></marker>
${drawFigureBackground()}
${frames.join("\n")}
</svg>
`;
}
