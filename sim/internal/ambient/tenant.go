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

func forgetTenants() { tenants.Clear() }

func reportPanic(_ context.Context, value any) {
	fatal := strings.Contains(string(debug.Stack()), "util/runtime.handleCrash")
	if tenant := Current(); tenant != nil {
		tenant.Panicked(value, fatal)
	} else if fatal {
		panic(value)
	}
}

func exit(code int) {
	if tenant := Current(); tenant != nil {
		tenant.Exit(code)
	}
	os.Exit(code)
}
