package faults

import (
	"fmt"
	"strings"
	"time"
)

// String describes the fault in one line:
//
//	throttle: operator create pods, retry after 5s, 2 times, after user create widgets
func (f Fault) String() string {
	parts := []string{f.Kind + ": " + strings.TrimPrefix(f.Match.String(), "/")}
	add := func(set bool, format string, args ...any) {
		if set {
			parts = append(parts, fmt.Sprintf(format, args...))
		}
	}
	add(f.Before, "before the write")
	add(f.Standby, "the standby")
	add(f.Container != "", "container %s", f.Container)
	add(f.Code != 0, "code %d", f.Code)
	add(f.RetryAfter != 0, "retry after %s", short(f.RetryAfter))
	add(f.Hint != "" && f.Hint != HintBoth, "hint in the %s only", f.Hint)
	add(f.Lag != 0, "lag %s", short(f.Lag))
	add(f.Notice != 0, "notice %s", short(f.Notice))
	add(f.Down != 0, "down %s", short(f.Down))
	add(f.Runs != 0, "runs %s", short(f.Runs))
	add(f.Offset != 0, "offset %s", short(f.Offset))
	add(f.Every != 0, "every %s", short(f.Every))
	add(f.Skip != 0, "skipping %d", f.Skip)
	add(f.Times == 1, "once")
	add(f.Times > 1, "%d times", f.Times)
	add(f.For != 0, "for %s", short(f.For))
	add(f.After != nil || f.At != nil || f.Delay != 0, "%s", f.start())
	return strings.Join(parts, ", ")
}

func (f Fault) start() string {
	var s string
	switch {
	case f.After != nil:
		s = "after " + f.After.String()
	case f.At != nil:
		s = "from " + f.At.String()
	default:
		return "from " + short(f.Delay)
	}
	if f.Nth > 1 {
		s += fmt.Sprintf(" (number %d)", f.Nth)
	}
	if f.Delay != 0 {
		s = short(f.Delay) + " " + s
	}
	return s
}

// short writes 5m for 5m0s.
func short(d time.Duration) string {
	s := d.String()
	if strings.HasSuffix(s, "m0s") {
		s = strings.TrimSuffix(s, "0s")
	}
	if strings.HasSuffix(s, "h0m") {
		s = strings.TrimSuffix(s, "0m")
	}
	return s
}
