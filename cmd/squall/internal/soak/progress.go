package soak

import (
	"fmt"
	"io"
	"os"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"

	"github.com/squall/squall/internal/report"
	"github.com/squall/squall/internal/text/words"
)

const (
	firstLineAfter = 5 * time.Second
	longestSilence = time.Minute
	barSteps       = 1000
	barWidth       = 12
)

// progress is a bar on a terminal, and elsewhere a line now and then.
type progress struct {
	out    io.Writer
	record *Record
	bar    *progressbar.ProgressBar
	// columns is the terminal's width.
	columns func() int
	next    time.Time
	pause   time.Duration
}

func newProgress(o *Options, r *Record, resumed bool) *progress {
	p := &progress{out: o.Progress, record: r, next: time.Now().Add(firstLineAfter), pause: firstLineAfter}
	shard := ""
	if r.Plan.Shard.Count > 1 {
		shard = ", shard " + r.Plan.Shard.String()
	}
	p.say("soaking %s from seed %d%s, with %s, into %s", r.Plan.Subject(), r.FirstSeed, shard, words.Count(o.Workers, "worker"), r.Dir)
	if resumed {
		p.say("going on after %s and %s", words.Count(r.Runs(), "run"), words.Count(len(r.Findings), "finding"))
	}
	if !r.exact() {
		p.say("this is the stock runtime, where a seed may not repeat")
	}
	if file, ok := o.Progress.(*os.File); ok && OnTerminal(file) && os.Getenv("TERM") != "dumb" {
		p.columns = func() int {
			width, _, _ := term.GetSize(int(file.Fd()))
			return width
		}
		p.bar = progressbar.NewOptions(barSteps, progressbar.OptionSetWriter(file), progressbar.OptionSetWidth(barWidth),
			progressbar.OptionSetPredictTime(false), progressbar.OptionSetElapsedTime(false), progressbar.OptionShowDescriptionAtLineEnd())
	}
	return p
}

// OnTerminal reports whether w is a terminal.
func OnTerminal(w io.Writer) bool {
	file, ok := w.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

func (p *progress) say(format string, args ...any) {
	p.end()
	_, _ = fmt.Fprintln(p.out, report.Printable(fmt.Sprintf(format, args...)))
}

func (p *progress) update() {
	switch {
	case p.bar != nil:
		// A line that wraps could not be drawn over.
		status := p.status()
		if room := p.columns() - barWidth - len("100% ||   "); room > 0 {
			status = status[:min(len(status), room)]
		}
		p.bar.Describe(status)
		_ = p.bar.Set(min(int(p.share()*barSteps), barSteps-1))
	case time.Now().After(p.next):
		p.pause = min(2*p.pause, longestSilence)
		p.next = time.Now().Add(p.pause)
		p.say("%v: %s", p.record.Wall.Round(time.Second), p.status())
	}
}

// share is how near the soak is to its nearer limit.
func (p *progress) share() float64 {
	r, share := p.record, 0.0
	if r.Limits.Runs > 0 {
		share = float64(r.Runs()) / float64(r.Limits.Runs)
	}
	if r.Limits.For > 0 {
		share = max(share, r.Wall.Seconds()/r.Limits.For.Seconds())
	}
	return share
}

func (p *progress) status() string {
	r := p.record
	status := fmt.Sprintf("%s, %.1f/s, %s simulated, %s", words.Count(r.Runs(), "run"), float64(r.Runs())/r.Wall.Seconds(),
		span(r.SimulatedSeconds), words.Count(len(r.Findings), "finding"))
	if runs := countRuns(r.Inconclusive); runs > 0 {
		status += fmt.Sprintf(", %d inconclusive", runs)
	}
	return status
}

// end takes the bar off the screen.
func (p *progress) end() {
	if p.bar != nil {
		_ = p.bar.Clear()
	}
}

// span is short for any length of time.
func span(seconds float64) string {
	switch hours := seconds / time.Hour.Seconds(); {
	case hours >= 48:
		return fmt.Sprintf("%.1f days", hours/24)
	case hours >= 1:
		return fmt.Sprintf("%.1f hours", hours)
	}
	d := time.Duration(seconds * float64(time.Second))
	if d >= time.Minute {
		return d.Round(time.Second).String()
	}
	return d.Round(100 * time.Millisecond).String()
}
