// Choosing a run and one of its stories.

const runElements = all(".run");
const loadedRuns = new Map();

function showStory(index) {
  const { run } = view;
  const stories = all(".story", run.element);
  stories.forEach((story, i) => (story.hidden = i !== index));
  all(".story-tabs button", run.element).forEach((tab, i) => tab.setAttribute("aria-pressed", i === index));
  const element = stories[index];
  const rows = all(".story-row", element);
  view.story = { element, rows, events: rows.map((row) => run.events[row.dataset.seq]), moment: run.events[element.dataset.moment] };
  view.selected = null;
  for (const row of all("tr.parted", element)) {
    const sides = row.closest(".sides");
    sides.scrollTop = row.offsetTop - sides.clientHeight / 2;
  }
  announce("story");
  fitStory();
  view.selected = view.story.moment ?? view.story.events[0];
  view.laneID = 0;
  announce("select");
}

async function showRun(index) {
  const element = runElements[index];
  document.body.classList.remove("ready");
  $("trouble").hidden = true;
  if ($("chooser")) $("chooser").selectedIndex = index;
  runElements.forEach((other) => (other.hidden = other !== element));
  if (!loadedRuns.has(element)) loadedRuns.set(element, loadRun(element));
  try {
    const run = await loadedRuns.get(element);
    if (element.hidden) return; // Another was chosen meanwhile.
    view.run = run;
    showStory(0);
    document.body.classList.add("ready");
  } catch (error) {
    Object.assign($("trouble"), { hidden: false, textContent: `The timeline cannot be shown: ${error.message}` });
    throw error;
  }
}

on("select", () => {
  view.story.rows.forEach((row, i) => {
    const current = view.story.events[i] === view.selected;
    row.setAttribute("aria-current", current);
    const list = row.parentElement;
    if (current) scrollToShow(list, row.offsetTop - list.offsetTop, row.offsetHeight);
  });
});

for (const element of runElements) {
  all(".story-tabs button", element).forEach((tab, i) => tab.addEventListener("click", () => view.run?.element === element && showStory(i)));
  for (const row of all("[data-seq]", element)) row.addEventListener("click", () => view.run?.element === element && select(view.run.events[row.dataset.seq]));
}

// The address names the run, counting from 1, so that Back and Reload return to it.
const addressedRun = () => clamp((parseInt(location.hash.slice(1)) || 1) - 1, 0, runElements.length - 1);

$("chooser")?.addEventListener("change", (e) => {
  history.replaceState(null, "", `#${e.target.selectedIndex + 1}`);
  showRun(e.target.selectedIndex);
});
addEventListener("hashchange", () => showRun(addressedRun()));
showRun(addressedRun());
