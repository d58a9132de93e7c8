package report

import (
	"cmp"
	"compress/gzip"
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"html/template"
	"io"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/squall/squall/sim/trace"
)

//go:embed web
var web embed.FS

// The scripts of a page are joined into one module, in this order.
var (
	runScripts = []string{"dom.js", "theme.js", "model.js", "view.js", "diff.js", "knowledge.js", "canvas.js", "lanes.js", "timeline.js", "charts.js", "list.js", "inspector.js", "filters.js", "keys.js", "main.js"}
	runStyles  = []string{"base.css", "run.css"}
)

var templates = sync.OnceValue(func() *template.Template {
	functions := template.FuncMap{"count": count, "counted": counted, "duration": duration, "lines": PrintableLines}
	return template.Must(template.New("").Funcs(functions).ParseFS(web, "web/*.html"))
})

// page is what a template is given.
type page[T any] struct {
	Title  string
	Script template.JS
	Style  template.CSS
	// Policy lets the page run its own script and style, and load nothing.
	Policy string
	Body   T
}

func writePage[T any](w io.Writer, name, title string, scripts, styles []string, body T) error {
	script, style := joinFiles(scripts), joinFiles(styles)
	return templates().ExecuteTemplate(w, name, page[T]{
		Title: Printable(title), Script: template.JS(script), Style: template.CSS(style), Body: body,
		Policy: fmt.Sprintf("default-src 'none'; script-src %s; style-src %s; base-uri 'none'; form-action 'none'", hashSource(script), hashSource(style)),
	})
}

func joinFiles(names []string) string {
	var b strings.Builder
	for _, name := range names {
		data, err := web.ReadFile("web/" + name)
		if err != nil {
			panic(err) // The files are embedded.
		}
		b.Write(data)
	}
	// Browsers hash text after they have turned CRLF, as from a Windows checkout, into LF.
	return strings.ReplaceAll(b.String(), "\r\n", "\n")
}

func hashSource(text string) string {
	sum := sha256.Sum256([]byte(text))
	return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
}

// runView is the part of a run's page that is plain HTML, and so reads with no script.
type runView struct {
	Title, Verdict          string
	Facts                   []string
	Stories                 []storyView
	Inconclusive, Abstained []string
	Scenario, Replay        string
	// Data is a [pageData] as JSON, gzipped, in base64.
	Data string
}

type storyView struct {
	// Kind is violation, warning or summary.
	Kind, Invariant, Message string
	// Moment is the Seq of the violation, or -1.
	Moment     int
	Rows       []storyRow
	Comparison *comparisonView
	Remarks    []remark
}

type storyRow struct {
	Seq                             int
	Time, Type, Label, Text, Source string
	Below                           []string
	Aside                           bool
}

// HTML writes one self-contained page for the runs. Several get a chooser.
func HTML(w io.Writer, runs ...Run) error {
	if len(runs) == 0 {
		return errors.New("a report needs at least one run")
	}
	views := make([]runView, len(runs))
	for i, run := range runs {
		view, err := newRunView(run)
		if err != nil {
			return fmt.Errorf("report on %q: %w", run.Title, err)
		}
		views[i] = view
	}
	title := views[0].Title
	if len(runs) > 1 {
		title = counted(len(runs), "run")
	}
	return writePage(w, "run.html", title, runScripts, runStyles, views)
}

// redacted returns the run with no Secret's value in any part, and its blanks filled in.
func (r Run) redacted() Run {
	var mask func(string) string
	r.Trace, mask = cmp.Or(r.Trace, &trace.Trace{}).Redacted()
	r.Scenario = mask(r.Scenario) // First, since it may teach more values.
	r.Title, r.Replay = mask(cmp.Or(r.Title, fmt.Sprintf("seed %d", r.Trace.Seed))), mask(r.Replay)
	r.Violations, r.Warnings, r.Inconclusive = slices.Clone(r.Violations), slices.Clone(r.Warnings), slices.Clone(r.Inconclusive)
	for _, all := range [][]trace.Violation{r.Violations, r.Warnings} {
		for i := range all {
			all[i] = all[i].Masked(mask)
		}
	}
	for i := range r.Inconclusive {
		r.Inconclusive[i] = mask(r.Inconclusive[i])
	}
	switch {
	case r.Verdict != "":
	case len(r.Violations) > 0:
		r.Verdict = Fail
	case len(r.Inconclusive) > 0:
		r.Verdict = Inconclusive
	default:
		r.Verdict = Pass
	}
	return r
}

func newRunView(run Run) (runView, error) {
	run = run.redacted()
	t := run.Trace
	view := runView{Title: Printable(run.Title), Verdict: run.Verdict, Facts: facts(t), Inconclusive: run.Inconclusive, Abstained: run.Abstained, Scenario: run.Scenario, Replay: run.Replay}
	for _, v := range run.Violations {
		view.Stories = append(view.Stories, newStoryView(t, "violation", v))
	}
	if len(run.Violations) == 0 {
		message := map[string]string{Pass: "Every invariant held", Inconclusive: "This run proves nothing"}[run.Verdict]
		if run.Verdict == Pass && len(run.Abstained) > 0 {
			message = "No invariant was violated, but some abstained"
		}
		view.Stories = append(view.Stories, storyView{Kind: "summary", Message: cmp.Or(message, "The run failed"), Moment: -1, Rows: storyRows(t, summaryLines(t))})
	}
	for _, v := range run.Warnings {
		view.Stories = append(view.Stories, newStoryView(t, "warning", v))
	}
	var err error
	view.Data, err = pack(newPageData(t))
	return view, err
}

func facts(t *trace.Trace) []string {
	faults, mode := 0, "stock runtime"
	for range t.Of(trace.Fault) {
		faults++
	}
	if t.Exact {
		mode = "exact runtime"
	}
	return []string{fmt.Sprintf("seed %d", t.Seed), mode, duration(t.Duration()) + " simulated", counted(len(t.Events), "event"), counted(faults, "fault") + " fired"}
}

func newStoryView(t *trace.Trace, kind string, v trace.Violation) storyView {
	told := toldEvents(t, v)
	view := storyView{Kind: kind, Invariant: Printable(v.Invariant), Message: Printable(v.Message), Moment: -1, Rows: storyRows(t, storyLines(t, v))}
	view.Comparison = newComparisonView(t, v.Comparison)
	if kind == "violation" {
		view.Remarks = remarksOn(t, v)
	}
	if len(told) > 0 {
		view.Moment = told[len(told)-1]
	}
	return view
}

func storyRows(t *trace.Trace, lines []line) []storyRow {
	start := origin(t)
	rows := make([]storyRow, len(lines))
	for i, l := range lines {
		rows[i] = storyRow{
			Seq: l.event.Seq, Time: fineClock(l.event.At - start), Type: string(l.event.Type), Label: Printable(l.label), Source: Printable(l.source),
			Text: clip(Printable(l.text), 2*maxText), Below: l.below, Aside: l.aside,
		}
	}
	return rows
}

func pack(data pageData) (string, error) {
	var b strings.Builder
	encoded := base64.NewEncoder(base64.RawURLEncoding, &b) // This alphabet needs no escaping in HTML.
	zipped := gzip.NewWriter(encoded)
	err := errors.Join(json.NewEncoder(zipped).Encode(data), zipped.Close(), encoded.Close())
	return b.String(), err
}

// count groups digits in threes.
func count(n int) string {
	digits := strconv.Itoa(n)
	for i := len(digits) - 3; i > 0; i -= 3 {
		digits = digits[:i] + "," + digits[i:]
	}
	return digits
}

func counted(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return count(n) + " " + noun
}

func duration(d time.Duration) string {
	const day = 24 * time.Hour
	if d >= 2*day {
		return fmt.Sprintf("%.1f days", float64(d)/float64(day))
	}
	return rounded(d).String()
}
