// What the timeline and the charts share: colours, the time scale, and painting once a frame.

const palette = {};
const tones = { request: "accent", reply: "accent", write: "good", handled: "good", watch: "watch", "watch-end": "watch", fault: "fault", step: "step", phase: "step", bad: "bad" };
const colourOf = (event) => palette[tones[toneOf(event)] ?? "muted"];

function readPalette() {
  const swatch = document.body.appendChild(h("span"));
  for (const name of ["card", "well", "line", "text", "muted", "accent", "bad", "good", "fault", "watch", "step"]) {
    swatch.style.color = `var(--${name})`;
    palette[name] = getComputedStyle(swatch).color;
  }
  palette.font = getComputedStyle(swatch).fontFamily;
  swatch.remove();
}

// Time runs from plot.left to plot.right in every canvas. Names go in the gutter before it.
const plot = { left: 0, right: 1 };
const xOf = (at) => plot.left + ((at - view.from) / (view.to - view.from)) * (plot.right - plot.left);
const timeAt = (x) => view.from + ((x - plot.left) / (plot.right - plot.left)) * (view.to - view.from);

const painters = [];
let paintDue = false;

function repaint() {
  if (paintDue || !view.story) return;
  paintDue = true;
  requestAnimationFrame(() => {
    paintDue = false;
    const width = $("lanes").clientWidth;
    Object.assign(plot, { left: Math.round(clamp(width * 0.24, 110, 270)), right: width - 12 });
    painters.forEach((paint) => paint());
  });
}

// Pen draws on a cleared canvas, in CSS pixels.
class Pen {
  constructor(canvas) {
    this.width = canvas.clientWidth;
    this.height = canvas.clientHeight;
    canvas.width = Math.round(this.width * devicePixelRatio);
    canvas.height = Math.round(this.height * devicePixelRatio);
    this.context = canvas.getContext("2d");
    this.context.scale(devicePixelRatio, devicePixelRatio);
    this.context.textBaseline = "middle";
  }

  box(x, y, width, height, colour, alpha = 1, radius = 0) {
    const c = this.context;
    c.fillStyle = colour;
    c.globalAlpha = alpha;
    if (radius) {
      c.beginPath();
      c.roundRect(x, y, width, height, radius);
      c.fill();
    } else {
      c.fillRect(x, y, width, height);
    }
    c.globalAlpha = 1;
  }

  // stretch fills between two times, and returns where.
  stretch(from, to, y, height, colour, alpha, radius) {
    const left = Math.max(xOf(from), plot.left - 8);
    const right = Math.min(xOf(to), this.width + 8);
    if (right >= left) this.box(left, y, Math.max(right - left, 1), height, colour, alpha, radius);
    return [Math.max(left, plot.left), Math.min(right, plot.right)];
  }

  line(points, colour, width = 1, dash = []) {
    const c = this.context;
    Object.assign(c, { strokeStyle: colour, lineWidth: width, lineJoin: "round" });
    c.setLineDash(dash);
    c.beginPath();
    points.forEach(([x, y]) => c.lineTo(x, y));
    c.stroke();
  }

  // text cuts the middle out of what does not fit, since names differ at their ends.
  text(text, x, y, colour, { room = Infinity, align = "left", size = 11, weight = 400 } = {}) {
    const c = this.context;
    Object.assign(c, { fillStyle: colour, textAlign: align, font: `${weight} ${size}px ${palette.font}` });
    let shown = (text = printable(text));
    for (let keep = Math.min(text.length, 120) >> 1; keep > 0 && c.measureText(shown).width > room; keep--) {
      shown = text.slice(0, keep) + "…" + text.slice(-keep);
    }
    c.fillText(shown, x, y);
  }

  // inPlot keeps what draw does out of the gutter.
  inPlot(draw) {
    const c = this.context;
    c.save();
    c.beginPath();
    c.rect(plot.left, 0, this.width, this.height);
    c.clip();
    draw();
    c.restore();
  }
}

const tickSteps = [0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10, 20, 50, 100, 200, 500, 1e3, 2e3, 5e3, 1e4, 15e3, 3e4, 6e4, 12e4, 3e5, 6e5, 18e5, 36e5, 72e5, 216e5, 864e5];

// roundStep returns a round time that is at least so many pixels wide.
function roundStep(pixels) {
  const least = timeAt(plot.left + pixels) - view.from;
  return tickSteps.find((ms) => ms >= least) ?? Math.ceil(least / 864e5) * 864e5;
}

function ticks() {
  const every = roundStep(80);
  const times = [];
  for (let i = Math.ceil(view.from / every); i * every <= view.to; i++) times.push(i * every);
  return { times, digits: Math.max(0, Math.ceil(-Math.log10(every / 1000) - 1e-9)) };
}

const storyColour = () => (view.story.element.matches(".warning") ? palette.fault : palette.bad);

// backdrop draws what runs down through every canvas: the grid, fault windows, healing and the violation.
function backdrop(pen) {
  const rule = (at, colour, width, dash) => pen.line([[Math.round(xOf(at)) + 0.5, 0], [Math.round(xOf(at)) + 0.5, pen.height]], colour, width, dash);
  for (const at of ticks().times) pen.box(Math.round(xOf(at)), 0, 1, pen.height, palette.line, 0.55);
  for (const window of view.run.windows) pen.stretch(window.from, window.to, 0, pen.height, palette.fault, 0.06);
  for (const phase of view.run.phases) if (phase.name === "heal" && inRange(phase)) rule(phase.at, palette.good, 1, [3, 3]);
  const { moment } = view.story;
  if (view.selected && view.selected !== moment && inRange(view.selected)) rule(view.selected.at, palette.accent, 1);
  if (moment && inRange(moment)) rule(moment.at, storyColour(), 1.5);
}

on("filter select range", repaint);
addEventListener("themechange", () => {
  readPalette();
  repaint();
});
new ResizeObserver(repaint).observe($("lanes"));
readPalette();
