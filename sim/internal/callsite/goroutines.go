package callsite

import (
	"fmt"
	"runtime"
	"strconv"
	"strings"
)

// Goroutine is one entry of a stack dump.
type Goroutine struct {
	// Header is the first line, with the state, the bubble and any labels.
	Header string
	Stack  string
}

// Goroutines dumps every goroutine. It stops the world.
func Goroutines() []Goroutine {
	// Each try walks every stack, and those that earlier runs left behind may be many.
	const usualStack = 4 << 10
	buffer := make([]byte, 1<<20+runtime.NumGoroutine()*usualStack)
	size := runtime.Stack(buffer, true)
	for size == len(buffer) {
		buffer = make([]byte, 4*len(buffer))
		size = runtime.Stack(buffer, true)
	}
	var all []Goroutine
	for stack := range strings.SplitSeq(strings.TrimSpace(string(buffer[:size])), "\n\n") {
		header, _, _ := strings.Cut(stack, "\n")
		all = append(all, Goroutine{Header: header, Stack: stack})
	}
	return all
}

// Self returns the calling goroutine, with only its header.
func Self() Goroutine {
	buffer := make([]byte, 256)
	header, _, _ := strings.Cut(string(buffer[:runtime.Stack(buffer, false)]), "\n")
	return Goroutine{Header: header}
}

// ID is the goroutine's number.
func (g Goroutine) ID() uint64 { return g.numberAfter("goroutine ") }

// Bubble is the number of the goroutine's synctest bubble, or 0.
func (g Goroutine) Bubble() uint64 { return g.numberAfter("synctest bubble ") }

func (g Goroutine) numberAfter(words string) (number uint64) {
	_, rest, _ := strings.Cut(g.Header, words)
	_, _ = fmt.Sscanf(rest, "%d", &number) // with no such words it stays 0
	return number
}

// InIO reports whether the goroutine is waiting for the real operating system.
func (g Goroutine) InIO() bool {
	return strings.Contains(g.Header, "[syscall") || strings.Contains(g.Header, "[IO wait")
}

// Spinning reports whether the goroutine is using, or waiting for, a processor.
func (g Goroutine) Spinning() bool {
	return strings.Contains(g.Header, "[running") || strings.Contains(g.Header, "[runnable")
}

// Locked reports whether the goroutine is waiting for a mutex.
func (g Goroutine) Locked() bool {
	return strings.Contains(g.Header, "[sync.Mutex") || strings.Contains(g.Header, "[sync.RWMutex")
}

// Creator returns the user's line that started the goroutine. If a library started
// it, that is the outermost of the user's lines that it is running, or "".
func (g Goroutine) Creator() string {
	if own := ownLines(g.Stack); len(own) > 0 {
		return own[len(own)-1]
	}
	return ""
}

// Innermost returns the user's line nearest the top of a printed stack, or "".
func Innermost(stack string) string {
	if own := ownLines(stack); len(own) > 0 {
		return own[0]
	}
	return ""
}

// ownLines reads the pairs of lines in a printed stack: a function, then a tab
// and its position.
func ownLines(stack string) []string {
	var own []string
	function := ""
	for text := range strings.SplitSeq(stack, "\n") {
		position, indented := strings.CutPrefix(text, "\t")
		if !indented {
			function = strings.TrimPrefix(text, "created by ")
			continue
		}
		position, _, _ = strings.Cut(position, " +0x")
		colon := strings.LastIndexByte(position, ':')
		number, err := strconv.Atoi(position[colon+1:])
		if colon < 0 || err != nil {
			continue
		}
		if line := Line(function, position[:colon], number); line != "" {
			own = append(own, line)
		}
	}
	return own
}
