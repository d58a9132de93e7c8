package report

import (
	"fmt"
	"io"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/squall/squall/internal/atomicfile"
	"github.com/squall/squall/internal/testkit/tracetest"
	"github.com/squall/squall/sim/trace"
)

func TestPagesInChromium(t *testing.T) {
	b := startBrowser(t)
	for _, check := range []struct {
		name string
		run  func(*browser)
	}{
		{"opens on the violation", opensOnTheViolation},
		{"a comparison", comparisonIsSideBySide},
		{"pointer", pointerWorks},
		{"keyboard", keyboardWorks},
		{"filters", filtersWork},
		{"seen and true", knowledgeFollowsListsAndRestarts},
		{"a conflict", conflictShowsTheStateThatWasSent},
		{"menus", menusKeepTheirKeys},
		{"back", backReturnsToTheChosenRun},
		{"themes and widths", themesAndWidthsWork},
		{"markup stays text", markupStaysText},
		{"several runs", chooserWorks},
		{"100,000 events", longRunWorks},
		{"soak", soakPageWorks},
		{"from a soak to a run", aFindingOpensItsRun},
		{"wide matrix", matrixUsesAWideWindow},
	} {
		t.Run(check.name, func(t *testing.T) {
			b.TB, b.complaints = t, nil
			b.resize(1440, 900)
			b.prefer("light")
			check.run(b)
			assert.Empty(t, b.complaints)
		})
	}
}

func (b *browser) open(runs ...Run) {
	b.Helper()
	b.visit(b.save(func(w io.Writer) error { return HTML(w, runs...) }))
	b.awaitRun()
}

func (b *browser) selected() string { return b.text("#inspector h2") }

func (b *browser) number(expression string) float64 {
	n, err := strconv.ParseFloat(b.eval("%s", expression), 64)
	require.NoError(b, err)
	return n
}

// painted finds the last column of a canvas with a pixel, at height y, in a colour of the page. It is -1 if none is.
func (b *browser) painted(canvas, colour string, y int) float64 {
	return b.number(fmt.Sprintf(`((canvas, swatch) => {
		swatch.style.color = "var(--%s)";
		const want = getComputedStyle(swatch).color.match(/\d+/g);
		const row = canvas.getContext("2d").getImageData(0, %d, canvas.width, 1).data;
		return [...Array(canvas.width).keys()].findLastIndex((x) => row[4*x+3] > 200 && want.every((v, i) => Math.abs(row[4*x+i] - v) < 12));
	})($(%q), $("#spoken"))`, colour, y, canvas))
}

func opensOnTheViolation(b *browser) {
	b.open(hastyRun())
	b.screenshot("run")
	assert.Equal(b, "retry-after the operator resent a request 4.9s before the server allowed it", b.text("h1"))
	assert.Equal(b, "create services/pi-svc", b.selected())
	assert.Regexp(b, `to 0:00\.2\d\d$`, b.text("#range"), "it opens on the story, not on the whole minute")
	for _, want := range []string{"VIOLATION", "operator/secondary.go:88", "201", "will retry the service", "operator was behind on 1 of 1 object"} {
		assert.Contains(b, b.text("#inspector"), want)
	}
	assert.Regexp(b, `(?s)pods/pi-driver\s+Pending.*Running`, b.text("#inspector .stale"))
	assert.Positive(b, b.painted("#lanes-canvas", "bad", 1), "the violation is marked")
	assert.Positive(b, b.painted("#rate", "accent", 48), "requests are charted")

	b.click(".story-tabs .warning")
	assert.Contains(b, b.text("#inspector"), "default/pi")
	b.press("0")
	assert.Positive(b, b.painted("#probes", "step", 9), "the probe is charted")
}

func pointerWorks(b *browser) {
	b.open(hastyRun())
	b.clickAt("#lanes-canvas", b.painted("#lanes-canvas", "fault", 11)-6, 11)
	assert.Equal(b, "create services/pi-svc -> 429, retry after 5s", b.selected())
	assert.Regexp(b, `429 TooManyRequests(?s:.*)Retry after\s+5s`, b.text("#inspector"))
	b.click("#inspector summary")
	assert.Contains(b, b.text("#inspector"), `"clusterIP": "None"`)

	b.click(".story-row:nth-of-type(3)")
	assert.Equal(b, "pods/pi-driver ADDED reaches the operator", b.selected())
	b.click(`.row[aria-selected=true] + .row`)
	assert.Equal(b, `- status.phase: "Pending"`, b.text("#inspector .removed"))
	assert.Equal(b, `+ status.phase: "Running"`, b.text("#inspector .added"))

	story := b.text("#range")
	b.mouse("mousePressed", b.point("#lanes-canvas", 600, 30))
	b.mouse("mouseMoved", b.point("#lanes-canvas", 500, 30))
	b.mouse("mouseReleased", b.point("#lanes-canvas", 500, 30))
	dragged := b.text("#range")
	assert.NotEqual(b, story, dragged)
	b.click("#zoom-in")
	assert.NotEqual(b, dragged, b.text("#range"))
	b.click("#fit-story")
	assert.Equal(b, story, b.text("#range"))

	b.clickAt("#lanes-canvas", 40, 11)
	assert.Regexp(b, `^1 of`, b.text("#count"), "a lane's name filters by it")
}

func keyboardWorks(b *browser) {
	b.open(hastyRun())
	for _, c := range [][2]string{{"p", "pods/pi-driver ADDED reaches the operator"}, {"j", "pods/pi-driver updated by kubelet: Running"}, {"v", "create services/pi-svc"}} {
		b.press(c[0])
		assert.Equal(b, c[1], b.selected())
	}
	story := b.text("#range")
	for _, key := range []string{"+", "-", "h", "l", "0"} {
		b.press(key)
		assert.NotEqual(b, story, b.text("#range"), key)
		b.press("s")
	}
	tabTo := func(id string) {
		for i := 0; b.eval("document.activeElement.id") != id; i++ {
			require.Less(b, i, 60, "Tab never reaches %s", id)
			b.press("Tab")
		}
	}
	tabTo("lanes")
	b.press("ArrowLeft", "ArrowLeft")
	assert.Equal(b, "will retry the service", b.selected())
	b.press("ArrowUp")
	assert.Contains(b, b.selected(), "429")
	b.press("/", "k", "u", "b", "e", "l", "e", "t", "Enter")
	assert.Contains(b, b.selected(), "by kubelet")
	b.press("Escape", "End")
	assert.Equal(b, "nothing but periodic work is left", b.selected())
	b.press("?")
	assert.Equal(b, "true", b.eval(`$("#help").open`))
	b.press("Escape")
	assert.Equal(b, "false", b.eval(`$("#help").open`))
}

func filtersWork(b *browser) {
	b.open(hastyRun())
	everything, height := b.text("#list"), b.number(`$("#lanes-extent").offsetHeight`)
	b.click("#errors")
	assert.Regexp(b, `^3 of`, b.text("#count"))
	b.click(`#kinds [data-type=log]`)
	assert.Regexp(b, `^2 of`, b.text("#count"))
	b.click("#search")
	b.press("z", "z")
	assert.Equal(b, "No event passes the filters.", b.text("#list"))
	b.click("#reset")
	b.eval(`$("#list").scrollTop = 0`)
	assert.NotContains(b, everything+b.text("#list"), "customresourcedefinitions")
	b.click("#quiet")
	b.eval(`$("#list").scrollTop = 0`)
	assert.Contains(b, b.text("#list"), "customresourcedefinitions")
	assert.Greater(b, b.number(`$("#lanes-extent").offsetHeight`), height)
}

func knowledgeFollowsListsAndRestarts(b *browser) {
	t := tracetest.New()
	kept, gone := tracetest.Pod("kept", nil), tracetest.Pod("gone", nil)
	watching := t.Watch(tracetest.Operator, pods)
	keptWrite := t.Put(trace.User, kept)
	t.Deliver(watching, keptWrite)
	t.Deliver(watching, t.Put(trace.User, gone))
	deletion := t.Delete(trace.User, gone)
	t.Step("wait")
	missed := last(t)
	t.Call(trace.Call{Verb: "list", Ref: pods}, trace.Reply{Code: 200, Revision: deletion.Change.Revision, Objects: []trace.Version{keptWrite.Change.Version}})
	relisted := last(t)
	t.Put(tracetest.Operator, tracetest.Pod("own", nil))
	wrote := last(t)
	t.Start(tracetest.Operator, trace.RoleOperator)
	t.Watch(tracetest.Operator, pods)
	b.open(Run{Trace: t.Trace(), Violations: []trace.Violation{{Events: []int{deletion.Seq, missed, relisted, wrote, last(t)}}}})
	for _, want := range []string{"behind on 2 of 2", "behind on 1 of 2", "up to date", "behind on 1 of 2", "up to date"} {
		assert.Contains(b, b.text("#inspector"), "operator was "+want)
		b.press("p")
	}
}

func conflictShowsTheStateThatWasSent(b *browser) {
	t := tracetest.New()
	watching, pod := t.Watch(tracetest.Operator, pods), tracetest.Pod("p", nil)
	unwatched := tracetest.Custom("example.com/v1", "Widget", "w")
	read := t.Put(trace.User, unwatched)
	t.Call(trace.Call{Verb: "get", Ref: read.Change.Ref}, trace.Reply{Code: 200, Objects: []trace.Version{read.Change.Version}})
	t.Put(trace.User, tracetest.Set(unwatched, "status", "{phase: Done}"))
	old := t.Put(trace.User, pod)
	t.Deliver(watching, old)
	pod.Status.Phase = corev1.PodRunning
	t.Deliver(watching, t.Put("kubelet", pod))
	caughtUp := last(t)
	body := fmt.Appendf(nil, `{"metadata":{"resourceVersion":"%d"}}`, old.Change.Revision)
	t.Call(trace.Call{Verb: "update", Ref: old.Change.Ref, Body: body}, trace.Reply{Code: 409, Reason: "Conflict"})
	b.open(Run{Trace: t.Trace(), Violations: []trace.Violation{{Events: []int{caughtUp, last(t)}}}})
	assert.Regexp(b, `(?s)Call\s+update pods/p\s+Namespace\s+default.*behind on 1 of 1 object`, b.text("#inspector"))
	b.press("p")
	assert.Contains(b, b.text("#inspector"), "up to date", "it does not watch widgets")
}

func menusKeepTheirKeys(b *browser) {
	b.open(hastyRun())
	story := b.text("#range")
	b.eval(`$("#lane").focus()`)
	b.press("0")
	// In an open menu, the key goes to an option.
	b.eval(`$("#lane option").dispatchEvent(new KeyboardEvent("keydown", {key: "0", bubbles: true}))`)
	assert.Equal(b, story, b.text("#range"))
}

func backReturnsToTheChosenRun(b *browser) {
	b.open(Run{Title: "calm", Trace: hastyRun().Trace}, hastyRun())
	b.eval(`$("#chooser").focus()`)
	b.press("ArrowDown")
	b.awaitRun()
	b.eval(`addEventListener("unload", () => {})`) // so that Back loads the page again
	b.visit(b.save(func(w io.Writer) error { return SoakHTML(w, sampleSoak(), ".") }))
	b.call("Runtime.evaluate", object{"expression": "history.back()"}, nil)
	b.awaitLoad()
	b.awaitRun()
	assert.Equal(b, "fail: hasty", b.eval(`$("#chooser").value`))
	assert.NotContains(b, b.text("#runs"), "Every invariant held")
}

func aFindingOpensItsRun(b *browser) {
	soak, dir := sampleSoak(), b.TempDir()
	soak.Findings[0].Page = filepath.Join(dir, "a:b #1 100%+?.html")
	require.NoError(b, atomicfile.Write(soak.Findings[0].Page, func(w io.Writer) error { return HTML(w, hastyRun()) }))
	page := filepath.Join(dir, "soak.html")
	require.NoError(b, atomicfile.Write(page, func(w io.Writer) error { return SoakHTML(w, soak, dir) }))
	moved := filepath.Join(b.TempDir(), "downloaded")
	require.NoError(b, os.Rename(dir, moved))

	b.visit((&url.URL{Scheme: "file", Path: filepath.Join(moved, "soak.html")}).String())
	b.call("Runtime.evaluate", object{"expression": "document.querySelector('.finding a').click()"}, nil)
	b.awaitLoad()
	b.awaitRun()
	assert.Equal(b, "create services/pi-svc", b.selected())
}

func matrixUsesAWideWindow(b *browser) {
	soak := sampleSoak()
	for i := range 33 {
		soak.Matrix["throttle"][fmt.Sprint("invariant-", i)] = 4000
	}
	b.visit(b.save(func(w io.Writer) error { return SoakHTML(w, soak, ".") }))
	b.resize(1920, 1080)
	assert.Equal(b, b.number(`$(".scroller").clientWidth`), b.number(`$(".scroller").scrollWidth`))
	assert.LessOrEqual(b, b.number("document.documentElement.scrollWidth"), 1920.0)
}

func themesAndWidthsWork(b *browser) {
	b.open(hastyRun())
	background := func() string { return b.eval("getComputedStyle(document.body).backgroundColor") }
	light := background()
	b.prefer("dark")
	assert.NotEqual(b, light, background())
	assert.Positive(b, b.painted("#lanes-canvas", "bad", 1), "the canvas follows the theme")
	b.screenshot("run-dark")
	b.press("t")
	assert.Equal(b, light, background())
	for _, width := range []int{1024, 900, 390} {
		b.resize(width, 700)
		assert.Less(b, b.number(`$("#inspector h2").getBoundingClientRect().bottom`), 700.0, "the inspector is in sight")
		assert.LessOrEqual(b, b.number("document.documentElement.scrollWidth"), float64(width))
	}
	b.screenshot("run-narrow")
}

func markupStaysText(b *browser) {
	run := hostileRun()
	b.open(run, run)
	assert.Contains(b, b.text("h1"), markup)
	b.click("#inspector summary")
	assert.Contains(b, b.text("#inspector pre"), `"note": "</script><img src=x`)
	assert.Contains(b, b.text("#list"), markup+`\u0000\u001b[2J\u202e REDACTED0001`)
	b.click("#list")
	b.press("Home")
	for range run.Trace.Events {
		assert.Equal(b, "1", b.eval(`document.querySelectorAll("img, script").length`))
		b.press("j")
	}
	assert.Equal(b, "undefined", b.eval(`(document.body.append(Object.assign(document.createElement("script"), {text: "ran = 1"})), typeof ran)`))
	b.eval("0")
	require.Len(b, b.complaints, 1, "only the script that the test added is refused")
	b.complaints = nil
}

func chooserWorks(b *browser) {
	b.open(Run{Title: "empty", Inconclusive: []string{"not modelled: exec"}}, Run{Title: "calm", Trace: hastyRun().Trace}, hastyRun())
	assert.Contains(b, b.text("#runs"), "not modelled: exec")
	b.press("j", "n", "v", "+")
	b.eval(`$("#chooser").focus()`)
	b.press("ArrowDown")
	b.awaitRun()
	assert.Contains(b, b.text("#runs"), "Every invariant held")
	b.screenshot("pass")
	b.press("ArrowDown")
	b.awaitRun()
	assert.Equal(b, "create services/pi-svc", b.selected())
	assert.NotContains(b, b.text("#runs"), "Every invariant held")
}

func longRunWorks(b *browser) {
	run := longRun(100_000)
	b.open(run)
	b.screenshot("long")
	assert.Contains(b, b.text("#inspector"), "event 100000")
	assert.Less(b, b.number(`document.querySelectorAll("#list *").length`), 300.0)
	b.click("#search")
	b.call("Input.insertText", object{"text": "round-12345."}, nil)
	assert.Equal(b, "1 of "+count(len(run.Trace.Events)), b.text("#count"))
	b.press("Enter")
	assert.Equal(b, "finished round-12345.", b.selected())
	b.press("Escape", "k", "k", "k")
	assert.Contains(b, b.text("#inspector .added"), `metadata.labels.round: "12345"`)
	assert.Contains(b, b.text(".row[aria-selected=true]"), "pods/worker-345 updated")
}

func soakPageWorks(b *browser) {
	b.visit(b.save(func(w io.Writer) error { return SoakHTML(w, sampleSoak(), ".") }))
	b.resize(1440, 1300)
	b.screenshot("soak")
	assert.Contains(b, b.text("h1"), "1 finding in 12,000 runs")
	assert.Regexp(b, `(?s)never fired\s+drain\s.*judge\s+drain-finishes\s*$`, b.text("#never"))
	assert.Regexp(b, `crash\s+12\s+0\s+12`, b.text("#matrix"))
	assert.Contains(b, b.text(".warning h3"), markup)
	assert.Contains(b, b.text(".finding"), "Run the replay command in /src/operator.")
	b.click(".scenario summary")
	b.click(".scenario .copy")
	assert.Contains(b, b.eval("getSelection()"), "kind: Scenario")
	assert.Equal(b, "1", b.eval(`document.querySelectorAll("img, script").length`))
	b.resize(390, 800)
	assert.LessOrEqual(b, b.number("document.documentElement.scrollWidth"), 390.0)
}

// busySeconds is the processor time that the page's main thread has used since it was opened.
func (b *browser) busySeconds() float64 {
	var answer struct {
		Metrics []struct {
			Name  string
			Value float64
		}
	}
	b.call("Performance.getMetrics", object{}, &answer)
	for _, metric := range answer.Metrics {
		if metric.Name == "TaskDuration" {
			return metric.Value
		}
	}
	b.Fatal("Chromium reports no TaskDuration")
	return 0
}

// BenchmarkPage times the page at 100,000 events. Each action includes the frame that shows it.
func BenchmarkPage(b *testing.B) {
	page, run := startBrowser(b), longRun(100_000)
	page.resize(1440, 900)
	page.call("Performance.enable", object{"timeDomain": "threadTicks"}, nil)
	address := page.save(func(w io.Writer) error { return HTML(w, run) })
	page.visit(address)
	page.awaitRun()
	opening := page.busySeconds()
	for _, action := range [][]string{{"select", "k"}, {"redraw", "0"}, {"filter", "Escape"}} {
		b.Run(action[0], func(b *testing.B) {
			before := page.busySeconds()
			for page.TB = b; b.Loop(); {
				page.press(action[1])
				page.eval("0")
			}
			b.ReportMetric((page.busySeconds()-before)*1000/float64(b.N), "cpu-ms/op")
			b.ReportMetric(opening*1000, "cpu-ms/open")
		})
	}
}
