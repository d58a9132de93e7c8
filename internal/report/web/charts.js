// The charts of request rate and probe sizes, on the timeline's scale.

const seriesColours = ["step", "watch", "good", "accent", "fault"];
let chartedSeries = [];

function chartFrame(canvas, title, detail) {
  const pen = new Pen(canvas);
  canvas.setAttribute("aria-label", `${title}: ${detail}`);
  pen.text(title, 16, 19, palette.text, { size: 11.5, weight: 600 });
  pen.text(detail, 16, 35, palette.muted, { room: plot.left - 24 });
  pen.box(plot.left, pen.height - 3, plot.right - plot.left, 1, palette.line);
  pen.inPlot(() => backdrop(pen));
  return pen;
}

function paintRate() {
  const every = roundStep(6);
  const { requests } = view.run;
  const first = Math.floor(view.from / every);
  const bins = Array.from({ length: Math.floor(view.to / every) - first + 1 }, () => ({ sent: 0, failed: 0 }));
  for (let i = firstFrom(requests, "at", first * every); i < requests.length; i++) {
    const request = requests[i];
    const bin = bins[Math.max(0, Math.floor(request.at / every) - first)];
    if (!bin) break;
    if (!inLane(request)) continue;
    bin.sent++;
    if (request.exchange.reply?.bad) bin.failed++;
  }
  const peak = Math.max(0, ...bins.map((bin) => bin.sent));
  const pen = chartFrame($("rate"), "Request rate", peak ? `peak ${peak.toLocaleString("en")} in ${span(every)}` : "none on view");
  const [floor, width] = [pen.height - 3, xOf(every) - xOf(0) - 1];
  pen.inPlot(() => bins.forEach((bin, i) => {
    for (const [n, colour] of [[bin.sent, palette.accent], [bin.failed, palette.bad]]) {
      const height = Math.max(2, (n / peak) * (floor - 8));
      if (n) pen.box(xOf((first + i) * every), floor - height, width, height, colour);
    }
  }));
}

function paintProbes() {
  if (!chartedSeries.length) return;
  const onView = chartedSeries.map(({ points }) => points.slice(Math.max(0, firstFrom(points, "at", view.from) - 1), firstFrom(points, "at", view.to + 1e-6)));
  const peak = onView.flat().reduce((most, point) => Math.max(most, point.size), 0);
  const pen = chartFrame($("probes"), "Probe sizes", onView.flat().length ? `peak ${peak.toLocaleString("en")}` : "no sample yet");
  const yOf = (size) => pen.height - 4 - (size / (peak || 1)) * (pen.height - 13);
  pen.inPlot(() => onView.map((points, i) => [points, palette[seriesColours[i]]]).reverse().forEach(([points, colour]) => {
    const x = (at) => Math.max(xOf(at), 0);
    pen.line(points.flatMap((p, j) => [[x(p.at), yOf(p.size)], [x(points[j + 1]?.at ?? Math.min(view.to, view.run.to)), yOf(p.size)]]), colour, 1.5);
    for (const p of points.length < 100 ? points : []) pen.box(x(p.at) - 2.5, yOf(p.size) - 2.5, 5, 5, colour, 1, 2.5);
  }));
}

// chooseSeries charts the probes that the story names, and then those that moved most.
function chooseSeries() {
  const headline = view.story.element.querySelector("h1").textContent;
  const interest = ({ path, points }) => {
    const most = points.reduce((n, p) => Math.max(n, p.size), 0);
    const least = points.reduce((n, p) => Math.min(n, p.size), most);
    return (headline.includes(path) ? 1e9 : 0) + most - least + (most ? 0.5 : 0);
  };
  const series = [...view.run.series.values()].map((s) => ({ ...s, interest: interest(s) })).sort((a, b) => b.interest - a.interest);
  const named = series.filter((s) => s.interest >= 1e9);
  chartedSeries = (named.length ? named : series).slice(0, seriesColours.length);
  $("probes").hidden = !series.length;
  const several = new Set(series.map((s) => s.process)).size > 1;
  const key = (text, colour) => {
    const element = h("span", null, text);
    element.style.setProperty("--kind", `var(--${colour})`);
    return element;
  };
  const nameOf = (s) => `${several ? view.run.lanes[s.process ?? 0].name + ": " : ""}${s.kind === "goroutines" ? "goroutines of " : ""}${s.path}`;
  $("legend").replaceChildren(key("requests", "accent"), key("failed", "bad"), ...chartedSeries.map((s, i) => key(nameOf(s), seriesColours[i])));
  if (series.length > chartedSeries.length) $("legend").append(`${counted(series.length - chartedSeries.length, "more probe")} in the probe events`);
}

painters.push(paintRate, paintProbes);
on("story", chooseSeries);
