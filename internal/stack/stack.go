// Package stack reads the stack traces that Go prints.
package stack

import (
	"path"
	"regexp"
	"strings"
)

var (
	frameLine       = regexp.MustCompile(`(?m)^(\S.*)\n\t(\S.*\.go:\d+)`)
	libraryFunction = regexp.MustCompile(`^(created by )?(panic\(|k8s\.io/|sigs\.k8s\.io/controller-runtime/|github\.com/squall/squall/(sim|internal)[./]|(runtime|internal|sync|time|testing|reflect|context|net|encoding)[./])`)
)

// Site returns the innermost line of a crash that is outside the libraries, or "".
func Site(stack string) string {
	if i := strings.LastIndex(stack, "\npanic("); i >= 0 {
		stack = stack[i+1:] // Above it are the handlers that recovered.
	}
	for _, frame := range frameLine.FindAllStringSubmatch(stack, -1) {
		if !libraryFunction.MatchString(frame[1]) {
			return path.Join(path.Base(path.Dir(frame[2])), path.Base(frame[2]))
		}
	}
	return ""
}
