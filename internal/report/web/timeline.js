// The overview, the axis, and the pointer's part in the timeline.

function paintOverview() {
  const { run, story } = view;
  const pen = new Pen($("overview"));
  const width = plot.right - plot.left;
  const x = (at) => plot.left + clamp((at - run.from) / (run.to - run.from), 0, 1) * width;
  pen.text(`Whole run, ${clock(run.to - run.from, 0)}`, 16, 12, palette.muted, { room: plot.left - 20 });
  pen.box(plot.left, 2, width, 20, palette.well, 1, 4);
  for (let left = 0; left < width; left += 3) {
    const [a, b] = [left, left + 3].map((edge) => firstFrom(view.events, "at", run.from + (edge / width) * (run.to - run.from)));
    const height = Math.min(18, 2 * Math.log2(1 + b - a));
    pen.box(plot.left + left, 22 - height, 2, height, palette.muted, 0.45);
  }
  for (const window of run.windows) pen.box(x(window.from), 2, Math.max(2, x(window.to) - x(window.from)), 3, palette.fault);
  const [left, right] = [x(view.from), Math.max(x(view.to), x(view.from) + 4)];
  pen.box(left, 2, right - left, 20, palette.accent, 0.16);
  pen.line([[left, 2], [right, 2], [right, 22], [left, 22], [left, 2]], palette.accent);
  if (story.moment) pen.box(x(story.moment.at) - 1, 2, 2, 20, storyColour());
}

function paintAxis() {
  const pen = new Pen($("axis"));
  const flags = view.run.phases.filter((phase) => phase.name === "heal").map((phase) => [phase, "heal", palette.good]);
  if (view.story.moment) flags.push([view.story.moment, view.story.element.matches(".warning") ? "warning" : "violation", storyColour()]);
  const placed = flags.filter(([event]) => inRange(event)).map(([event, text, colour]) => ({ x: Math.min(xOf(event.at), pen.width - 32), text, colour }));
  const { times, digits } = ticks();
  for (const at of times) {
    const x = xOf(at);
    if (x < pen.width - 24 && placed.every((flag) => Math.abs(flag.x - x) > 56)) pen.text(clock(at, digits), x, 15, palette.muted, { align: "center", size: 10.5 });
  }
  for (const { x, text, colour } of placed) {
    const half = text.length * 2.7 + 7;
    pen.box(x - half, 7, 2 * half, 17, colour, 1, 4);
    pen.text(text, x, 16, palette.card, { align: "center", size: 10, weight: 600 });
  }
}

painters.push(paintOverview, paintAxis);
on("range", () => ($("range").textContent = `${clock(view.from)} to ${clock(view.to)}`));

function nearest(events, at) {
  const i = firstFrom(events, "at", at);
  const [before, after] = [events[i - 1], events[i]];
  return !after || (before && at - before.at < after.at - at) ? before : after;
}

// pointedAt returns the lane under the pointer, and the event there if one is close.
function pointedAt({ offsetX: x, offsetY: y }) {
  const lane = view.lanes[Math.floor((y + $("lanes").scrollTop) / laneHeight)];
  if (!lane || x < plot.left) return { lane, inGutter: true };
  const badge = badges.find((b) => b.index === lane.index && Math.abs(b.x - x) <= 8);
  const event = nearest(lane.shown, timeAt(x));
  return { lane, event: badge?.event ?? (event && Math.abs(xOf(event.at) - x) <= 10 ? event : undefined) };
}

function showTip(text, pointer) {
  const tip = $("tip");
  tip.hidden = !text;
  if (!text) return;
  tip.textContent = printable(shorten(text, 300));
  tip.style.left = "0";
  tip.style.left = clamp(pointer.clientX + 12, 0, innerWidth - tip.offsetWidth - 20) + "px";
  tip.style.top = pointer.clientY + 16 + "px";
}

// makeDraggable pans on a drag and zooms on a pinch. A press that does not move is a click.
function makeDraggable(canvas, click) {
  let drag = null;
  canvas.addEventListener("pointerdown", (e) => {
    drag = { x: e.clientX, moved: false };
    canvas.setPointerCapture(e.pointerId);
  });
  canvas.addEventListener("pointermove", (e) => {
    if (!drag || (!drag.moved && Math.abs(e.clientX - drag.x) < 4)) return;
    pan(timeAt(drag.x) - timeAt(e.clientX));
    drag = { x: e.clientX, moved: true };
  });
  canvas.addEventListener("pointerup", (e) => {
    if (drag && !drag.moved) click?.(e);
    drag = null;
  });
  canvas.addEventListener("pointercancel", () => (drag = null));
  canvas.addEventListener("pointerleave", () => showTip());
  canvas.addEventListener("dblclick", (e) => e.offsetX > plot.left && zoom(0.25, timeAt(e.offsetX)));
  canvas.addEventListener("wheel", (e) => {
    if (e.ctrlKey || e.metaKey) zoom(Math.exp(clamp(e.deltaY, -40, 40) / 100), timeAt(Math.max(e.offsetX, plot.left)));
    else if (Math.abs(e.deltaX) > Math.abs(e.deltaY)) pan(timeAt(e.deltaX) - timeAt(0));
    else return;
    e.preventDefault();
  }, { passive: false });
}

makeDraggable($("lanes-canvas"), (pointer) => {
  const { lane, event, inGutter } = pointedAt(pointer);
  if (lane && inGutter) setFilters({ lane: filters.lane === lane.id ? 0 : lane.id });
  else select(event, lane?.id);
});
for (const id of ["axis", "rate", "probes"]) makeDraggable($(id));

$("lanes-canvas").addEventListener("pointermove", (pointer) => {
  const { lane, event, inGutter } = pointer.buttons ? {} : pointedAt(pointer);
  const text = event ? `${clock(event.at)} ${event.label} ${event.text}` : lane && inGutter && `${lane.name}: click to filter`;
  pointer.target.style.cursor = text ? "pointer" : "grab";
  showTip(text, pointer);
});

for (const type of ["pointerdown", "pointermove"]) {
  $("overview").addEventListener(type, (e) => {
    if (!e.buttons) return;
    const at = view.run.from + ((e.offsetX - plot.left) / (plot.right - plot.left)) * (view.run.to - view.run.from);
    e.target.setPointerCapture(e.pointerId);
    pan(at - (view.from + view.to) / 2);
  });
}

$("fit-story").addEventListener("click", fitStory);
$("fit-all").addEventListener("click", fitAll);
$("zoom-in").addEventListener("click", () => zoom(0.5));
$("zoom-out").addEventListener("click", () => zoom(2));
