package ambient

import (
	"context"
	"fmt"
	"os"
	"runtime/debug"
	"runtime/pprof"
	"strings"
	"sync"
	"sync/atomic"
	"unsafe"
)

// A goroutine inherits its parent's profiler labels, which makes them the one
// mark that follows an unmodified operator's goroutines. The runtime keeps this
// name open to linking on purpose.
//
//go:linkname profilerLabels runtime/pprof.runtime_getProfLabel
func profilerLabels() unsafe.Pointer

var (
	tenants  sync.Map // unsafe.Pointer to Tenant
	lastMark atomic.Uint64
	foster   atomic.Pointer[Tenant]
)

// NewMark returns a text for [Enter] that no other process has had.
func NewMark() string { return fmt.Sprintf("process-%d-", lastMark.Add(1)) }

// Enter gives the calling goroutine, and all that it starts, to a tenant. Their
// headers in a stack dump hold mark.
func Enter(tenant Tenant, mark string) {
	pprof.SetGoroutineLabels(pprof.WithLabels(context.Background(), pprof.Labels("squall", mark)))
	tenants.Store(profilerLabels(), tenant)
}

// Current returns the calling goroutine's tenant, or nil.
func Current() Tenant {
	found, _ := tenants.Load(profilerLabels())
	tenant, _ := found.(Tenant)
	return tenant
}

// Adopt makes a tenant answer for the bubble's goroutines that have no label: those
// of time.AfterFunc, and those that set labels of their own.
func Adopt(tenant Tenant) { foster.Store(&tenant) }

// CurrentOrFoster is like [Current], but also places such goroutines. inBubble is false
// for the rest of the test binary, and for the run's own goroutine.
func CurrentOrFoster() (tenant Tenant, inBubble bool) {
	if tenant = Current(); tenant != nil {
		return tenant, true
	}
	stack := string(debug.Stack())
	if header, _, _ := strings.Cut(stack, "\n"); !strings.Contains(header, "synctest bubble") || strings.Contains(stack, "testing.tRunner") {
		return nil, false
	}
	if adopted := foster.Load(); adopted != nil {
		tenant = *adopted
	}
	return tenant, true
}

func forgetTenants() {
	tenants.Clear()
	foster.Store(nil)
}

func reportPanic(_ context.Context, value any) {
	fatal := strings.Contains(string(debug.Stack()), "util/runtime.handleCrash")
	if tenant := Current(); tenant != nil {
		tenant.Panicked(value, fatal)
	} else if fatal {
		panic(value)
	}
}

func exit(code int) {
	if tenant, _ := CurrentOrFoster(); tenant != nil {
		tenant.Exit(code)
	}
	os.Exit(code)
}
