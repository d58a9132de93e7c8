package soak

import (
	"cmp"
	"regexp"
	"strings"

	"github.com/squall/squall/internal/text/redact"
	"github.com/squall/squall/internal/text/stack"
	"github.com/squall/squall/internal/worker"
)

const (
	shownLines = 14
	testFailed = "test failed"
	diedPrefix = "the process died: "
)

var (
	crashLine     = regexp.MustCompile(`(?m)^(panic: |fatal error: ).*`)
	crossedBubble = regexp.MustCompile(`from outside bubble|multiple synctest bubbles`)
	isolatedEnd   = regexp.MustCompile(`\((exit status \d+|signal: [^)]*)\):\n`)
)

// death is how a worker ended before it had answered.
type death struct {
	message string
	// cause is set if the code under test ended the process, which is a finding.
	cause string
	// sharedState means that runs got in each other's way, which a new worker only hides.
	sharedState bool
	// printed is the output that explains it, and excerpt picks the lines to show. It stays
	// whole until then, since a Secret's value that was cut could not be masked.
	printed string
	excerpt func(string) []string
	// remark follows those lines.
	remark string
}

func (d *death) detail() string {
	if d.excerpt == nil {
		return d.remark
	}
	return indented(d.excerpt(d.printed)) + d.remark
}

// masked returns the death without the values of a scenario's Secrets.
func (d *death) masked(scenario string) *death {
	var secrets redact.Secrets
	secrets.Document(scenario)
	m := *d
	m.message, m.printed = secrets.Text(d.message), secrets.Text(d.printed)
	// The message has only the first line of a value that has several.
	if strings.HasPrefix(d.message, diedPrefix) {
		m.message = diedPrefix + firstLines(m.printed)[0]
	}
	return &m
}

// telling prefers the death that has a cause, so that a crash is not lost to an unlucky retry.
func telling(first, second *death, scenario string) *death {
	switch {
	case second.cause != "" || first.cause == "":
		return second
	case scenario == "":
		// With no scenario there is nothing to mask its output by.
		return &death{message: "the process died (" + first.cause + "), and on a second try " + second.message}
	}
	first.remark = "\n  on a second try " + second.message + "\n"
	return first
}

func (d *death) Error() string { return strings.TrimSpace(d.message + "\n\n" + d.detail()) }

func overMemory() *death {
	return &death{message: "the worker passed its memory cap; look for a leak within one run, or raise --memory"}
}

// diagnose takes how the process ended, such as "exit status 1", and what it printed.
func diagnose(how string, signalled bool, stderr, stdout string) *death {
	stderr, inCleanUp := worker.CutCleanUpMarks(stderr)
	stdout, _ = worker.CutCleanUpMarks(stdout)
	crash := ""
	if at := lastCrash(stderr); at >= 0 && how == "exit status 2" {
		crash = stderr[at:]
	}
	headline, _, _ := strings.Cut(crash, "\n")
	switch {
	case strings.Contains(stderr, worker.OverMemory), strings.Contains(headline, "out of memory"):
		return overMemory()
	case crossedBubble.MatchString(headline):
		return &death{
			message: "a global channel or timer made in one run was used in another; add --isolate (-squall.isolate in go test) to give each run its own process",
			printed: crash, excerpt: firstLines, sharedState: true,
		}
	case crash != "":
		return &death{message: diedPrefix + headline, cause: cmp.Or(stack.Site(crash), "panic"), printed: crash, excerpt: firstLines}
	case signalled:
		return &death{message: "the worker was ended from outside (" + how + "), as happens when the machine runs out of memory"}
	case strings.Contains(stdout, "--- FAIL: "):
		return &death{message: "the test failed in the middle of a run", cause: testFailed, printed: stdout, excerpt: lastLines}
	case inCleanUp:
		return &death{message: "a process that Squall had already stopped called os.Exit, which is no fault, but only the exact runtime outlives it"}
	}
	return &death{message: "the process ended by itself, with " + how, cause: how, printed: cmp.Or(stderr, stdout), excerpt: lastLines}
}

// diagnoseIsolated reads the error about an isolated run's process.
func diagnoseIsolated(text string) *death {
	at := isolatedEnd.FindStringSubmatchIndex(text)
	if at == nil {
		return &death{message: text}
	}
	how, printed := text[at[2]:at[3]], text[at[1]:]
	return diagnose(how, strings.HasPrefix(how, "signal"), printed, printed)
}

// lastCrash returns where the runtime's last crash report starts, or -1.
func lastCrash(text string) int {
	all := crashLine.FindAllStringIndex(text, -1)
	if len(all) == 0 {
		return -1
	}
	return all[len(all)-1][0]
}

func firstLines(text string) []string {
	lines := strings.Split(strings.TrimSpace(text), "\n")
	return lines[:min(len(lines), shownLines)]
}

func lastLines(text string) []string {
	lines := strings.Split(strings.TrimSpace(text), "\n")
	return lines[max(len(lines)-shownLines, 0):]
}

func indented(lines []string) string {
	const widest = 300
	var text strings.Builder
	for _, line := range lines {
		if line != "" {
			text.WriteString("  " + strings.ToValidUTF8(line[:min(len(line), widest)], "") + "\n")
		}
	}
	return text.String()
}
