// Package callsite finds the user's own lines among those of the libraries.
package callsite

import (
	"fmt"
	"path"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"sync"
)

// Standard packages are told apart by their file's place, as a main package or a
// module may also have a path with no dot.
var standardRoot = func() string {
	pcs := make([]uintptr, 1)
	runtime.Callers(0, pcs)
	frame, _ := runtime.CallersFrames(pcs).Next()
	return strings.TrimSuffix(frame.File, "runtime/extern.go")
}()

var libraries = []string{
	"k8s.io/api/", "k8s.io/apimachinery/", "k8s.io/client-go/", "k8s.io/klog/", "k8s.io/utils/clock", "k8s.io/component-base/",
	"sigs.k8s.io/controller-runtime/", "github.com/go-logr/", "go.uber.org/zap", "go.opentelemetry.io/",
	"github.com/prometheus/", "github.com/benbjohnson/clock", "golang.org/x/time/",
	"github.com/squall/squall/sim.", "github.com/squall/squall/sim/",
	"github.com/squall/squall/internal/exact.", "github.com/squall/squall/cmd/squall/internal/serve.",
}

// Library reports whether a qualified name, such as net/http.Client, belongs to
// the Kubernetes libraries, what they log and measure with, or the simulator.
func Library(name string) bool {
	for _, prefix := range libraries {
		if strings.HasPrefix(name, prefix) {
			return true
		}
	}
	return false
}

// Line formats a position as dir/file.go:88, or returns "" if it is in a library.
func Line(function, file string, line int) string {
	if Library(function) || libraryFile(file) || standard(function, file) {
		return ""
	}
	dir, _, _ := strings.Cut(path.Base(path.Dir(file)), "@")
	return fmt.Sprintf("%s/%s:%d", dir, path.Base(file), line)
}

// simulatorRoot is the folder of package sim, wherever the module is.
var simulatorRoot = func() string {
	_, file, _, _ := runtime.Caller(0)
	return strings.TrimSuffix(file, "internal/callsite/callsite.go")
}()

var moduleVersion = regexp.MustCompile(`@v[^/]+`)

// libraryFile catches a library's closure that was inlined into the user's function,
// and so took its name.
func libraryFile(file string) bool {
	if strings.HasPrefix(file, simulatorRoot) {
		return !strings.HasSuffix(file, "_test.go")
	}
	file = "/" + moduleVersion.ReplaceAllString(file, "")
	return slices.ContainsFunc(libraries, func(prefix string) bool { return strings.Contains(file, "/"+prefix) })
}

func standard(function, file string) bool {
	if standardRoot != "" {
		return strings.HasPrefix(file, standardRoot)
	}
	// Built with -trimpath: a standard file's path starts with its package.
	first, _, _ := strings.Cut(file, "/")
	return !strings.Contains(first, ".") && !strings.HasPrefix(function, "main.")
}

// Site is a place in the user's code.
type Site struct {
	// Line is like dir/file.go:88, and Function like dir.(*Reconciler).update.
	Line, Function string

	file   string
	number int
}

var sites sync.Map // uintptr to Site

// Caller returns the nearest of the user's sites on the stack, or the zero Site. It
// looks past the user's own transport wrappers, which every request goes through.
func Caller() Site {
	var pcs [48]uintptr
	for _, pc := range pcs[:runtime.Callers(2, pcs[:])] {
		known, found := sites.Load(pc)
		if !found {
			known = resolve(pc)
			sites.Store(pc, known)
		}
		if site := known.(Site); site.Line != "" {
			return site
		}
	}
	return Site{}
}

func resolve(pc uintptr) Site {
	frame, _ := runtime.CallersFrames([]uintptr{pc}).Next()
	line := Line(frame.Function, frame.File, frame.Line)
	if line == "" || strings.HasSuffix(frame.Function, ".RoundTrip") {
		return Site{}
	}
	return Site{line, shortFunction(frame.Function), frame.File, frame.Line}
}

// Within reports whether one of these functions, by qualified name, is on the stack.
func Within(functions ...string) bool {
	var pcs [48]uintptr
	frames := runtime.CallersFrames(pcs[:runtime.Callers(2, pcs[:])])
	for {
		frame, more := frames.Next()
		if found := slices.Contains(functions, frame.Function); found || !more {
			return found
		}
	}
}
