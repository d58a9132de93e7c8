// The list of events. Only the rows in sight exist.

const rowHeight = 24;
// Browsers limit an element's height. Past this, a pixel of scrolling passes more than a pixel of rows.
const maxExtent = 15e6;

function listScale() {
  const [full, sight] = [view.events.length * rowHeight, $("list").clientHeight];
  return full > maxExtent ? (full - sight) / (maxExtent - sight) : 1;
}

function listRow(event, index, top) {
  const row = h("div", {
    id: `event-${event.seq}`, class: view.story.events.includes(event) ? "row in-story" : "row", role: "option", "data-seq": event.seq,
    "aria-selected": event === view.selected, "aria-posinset": index + 1, "aria-setsize": view.events.length,
  },
  h("span", { class: "time" }, clock(event.at)),
  h("span", { class: "label", "data-type": toneOf(event) }, event.label),
  h("span", { class: "muted" }, view.run.lanes[event.process ?? 0].name),
  h("span", { class: "text" }, shorten(event.text, 300)),
  h("span", { class: "source" }, event.source));
  row.style.top = top + "px";
  return row;
}

function renderList() {
  const list = $("list");
  const offset = list.scrollTop * listScale();
  const first = Math.floor(offset / rowHeight);
  const events = view.events.slice(first, first + Math.ceil(list.clientHeight / rowHeight) + 1);
  const rows = events.map((event, i) => listRow(event, first + i, list.scrollTop - offset + (first + i) * rowHeight));
  $("list-extent").replaceChildren(...(view.events.length ? rows : [h("p", { class: "empty" }, "No event passes the filters.")]));
  if (events.includes(view.selected)) list.setAttribute("aria-activedescendant", `event-${view.selected.seq}`);
  else list.removeAttribute("aria-activedescendant");
}

on("filter", () => {
  $("list-extent").replaceChildren();
  $("list-extent").style.height = Math.min(view.events.length * rowHeight, maxExtent) + "px";
});
on("filter select", () => {
  const top = firstFrom(view.events, "seq", view.selected?.seq ?? 0) * rowHeight;
  if (listScale() === 1) scrollToShow($("list"), top, rowHeight);
  else $("list").scrollTop = (top - $("list").clientHeight / 2) / listScale();
  renderList();
});
$("list").addEventListener("scroll", renderList);
$("list").addEventListener("click", (e) => select(view.run.events[e.target.closest(".row")?.dataset.seq]));
new ResizeObserver(() => view.story && renderList()).observe($("list"));
