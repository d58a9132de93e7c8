package exact

import (
	"context"
	"io"
	"net"
	"os"
	"sync/atomic"
	_ "unsafe" // for go:linkname
)

// System stands in for the operating system of one simulated process.
type System interface {
	// Exit is os.Exit. It must not return.
	Exit(code int)
	// LookupEnv is asked before the real environment.
	LookupEnv(key string) (string, bool)
	Hostname() string
	// Path returns where a file really is. Package os may ask again about the answer, which must then stay.
	Path(name string) string
	// Notify and StopNotify are signal.Notify and signal.Stop.
	Notify(c chan<- os.Signal, signals []os.Signal)
	StopNotify(c chan<- os.Signal)
	Dial(ctx context.Context, network, address string) (net.Conn, error)
	ListenOn(address string) (net.Listener, error)
	// Lookup returns the error for a question to the name server.
	Lookup(name string) error
	// Run is a program started with os/exec, and returns its exit code. A stream may be nil.
	Run(ctx context.Context, args, env []string, stdin io.Reader, stdout, stderr io.Writer) int
}

//go:linkname osSystem os.exactSystemV1
var osSystem func() any

var currentSystem atomic.Pointer[func() System]

func init() {
	osSystem = func() any {
		if current := currentSystem.Load(); current != nil {
			return (*current)()
		}
		return nil
	}
}

// Route has the standard library ask current for the calling goroutine's system, until
// restore is called. With nil for an answer, or on the stock runtime, it uses the real one.
func Route(current func() System) (restore func()) {
	currentSystem.Store(&current)
	return func() { currentSystem.Store(nil) }
}
