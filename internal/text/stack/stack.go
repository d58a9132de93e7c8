// Package stack reads the stack traces that Go prints.
package stack

import (
	"path"
	"regexp"
	"strings"
)

var (
	frameLines      = regexp.MustCompile(`(?m)^(\S.*)\n\t(\S.*\.go:\d+)`)
	arguments       = regexp.MustCompile(`\([^()]*\)$| in goroutine \d+$`)
	libraryFunction = regexp.MustCompile(`^(panic$|k8s\.io/|sigs\.k8s\.io/controller-runtime/|github\.com/squall/squall/(sim|internal/exact)[./]|github\.com/go-logr/|go\.uber\.org/zap|(runtime|internal|os|log|sync|time|testing|reflect|context|net|encoding)[./])`)
)

// Frame is one call.
type Frame struct {
	// Function and Line are short, such as "control.(*Reconciler).create" and "control/pod.go:42".
	Function, Line string
	// Library is true for Go, Kubernetes and the simulator.
	Library bool
}

// Frames returns the calls that led to a crash, the innermost first.
func Frames(stack string) []Frame {
	if i := strings.LastIndex(stack, "\npanic("); i >= 0 {
		stack = stack[i+1:] // Above it are the handlers that recovered.
	}
	var frames []Frame
	for _, match := range frameLines.FindAllStringSubmatch(stack, -1) {
		function := arguments.ReplaceAllString(strings.TrimPrefix(match[1], "created by "), "")
		frames = append(frames, Frame{
			Function: path.Base(function), Line: path.Join(path.Base(path.Dir(match[2])), path.Base(match[2])),
			Library: libraryFunction.MatchString(function),
		})
	}
	return frames
}

// Site returns the innermost line of a crash that is outside the libraries, or "".
func Site(stack string) string {
	for _, frame := range Frames(stack) {
		if !frame.Library {
			return frame.Line
		}
	}
	return ""
}
