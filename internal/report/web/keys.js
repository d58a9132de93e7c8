// The keyboard. run.html lists the keys for the reader.

const currentLane = () => view.lanes[view.selected ? homeOf(view.selected) : -1];

function alongLane(places) {
  const lane = currentLane() ?? view.lanes[0];
  if (lane) step(lane.shown, places, lane.id);
}

function acrossLanes(places) {
  const lane = view.lanes[clamp((currentLane()?.index ?? -1) + places, 0, view.lanes.length - 1)];
  if (lane) select(nearest(lane.shown, view.selected?.at ?? view.from), lane.id);
}

const pageOfRows = () => Math.floor($("list").clientHeight / rowHeight) - 1;

const keysAnywhere = {
  n: () => step(view.story.events, 1),
  p: () => step(view.story.events, -1),
  j: () => step(view.events, 1),
  k: () => step(view.events, -1),
  v: () => select(view.story.moment),
  "+": () => zoom(0.5),
  "=": () => zoom(0.5),
  "-": () => zoom(2),
  h: () => pan((view.from - view.to) / 4),
  l: () => pan((view.to - view.from) / 4),
  s: fitStory,
  0: fitAll,
  t: toggleTheme,
  "/": () => $("search").focus(),
  "?": () => $("help").showModal(),
  Escape: () => setFilters(noFilters),
};

// A field takes no keys but its own.
const keysWithin = {
  lanes: { ArrowLeft: () => alongLane(-1), ArrowRight: () => alongLane(1), ArrowUp: () => acrossLanes(-1), ArrowDown: () => acrossLanes(1) },
  list: {
    ArrowUp: keysAnywhere.k,
    ArrowDown: keysAnywhere.j,
    PageUp: () => step(view.events, -pageOfRows()),
    PageDown: () => step(view.events, pageOfRows()),
    Home: () => select(view.events[0]),
    End: () => select(view.events.at(-1)),
    Enter: () => $("inspector").focus(),
  },
  search: {
    Escape: () => {
      setFilters(noFilters);
      $("list").focus();
    },
    Enter: () => {
      select(view.events[0]);
      $("list").focus();
    },
  },
};

addEventListener("keydown", (e) => {
  if (e.ctrlKey || e.metaKey || e.altKey || $("help").open || !view.story) return;
  const inField = e.target.closest?.("select, input[type=search]");
  const action = keysWithin[e.target.id]?.[e.key] ?? (inField ? undefined : keysAnywhere[e.key]);
  if (!action) return;
  e.preventDefault();
  action();
});

$("show-help").addEventListener("click", () => $("help").showModal());
$("close-help").addEventListener("click", () => $("help").close());
