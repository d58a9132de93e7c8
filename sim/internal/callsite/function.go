package callsite

import (
	"regexp"
	"strings"
)

var (
	typeArguments = regexp.MustCompile(`\[.*?\]`)
	// generated is what the compiler adds to name a closure, a loop body or a wrapper.
	generated     = regexp.MustCompile(`(\.(func|gowrap|deferwrap)?\d+|-range\d+|-fm)+$`)
	innermostName = regexp.MustCompile(`(\(\*\w+\)\.)?[^.]+$`)
)

// shortFunction turns the runtime's name for a function into one such as
// controllers.(*Reconciler).update. A closure takes the name of the function around it,
// because its number changes when another is added.
func shortFunction(name string) string {
	name = typeArguments.ReplaceAllString(name, "")
	pkg, function, _ := strings.Cut(name[strings.LastIndexByte(name, '/')+1:], ".")
	if outer := generated.ReplaceAllString(function, ""); outer != function {
		// A closure's name also lists the callers that its function was inlined into.
		function = innermostName.FindString(outer)
	}
	return pkg + "." + function
}
