// Package ambient takes over, for the length of a run, the global state that the
// Kubernetes libraries keep and that would break a simulation or leak out of one.
package ambient

import (
	"context"
	"net"
	"net/http"
	"os"
	"slices"

	"github.com/prometheus/client_golang/prometheus"
	utilrand "k8s.io/apimachinery/pkg/util/rand"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/klog/v2"
)

// Tenant is the simulated process that a goroutine belongs to.
type Tenant interface {
	// Panicked reports a panic that a library caught. fatal is true if the library
	// would have let it end the process.
	Panicked(value any, fatal bool)
	// Exit ends the process and the calling goroutine.
	Exit(code int)
	Log(line Line)
	Dial(ctx context.Context, network, address string) (net.Conn, error)
	// Calls is shown each request to another host, on the goroutine that sends it.
	Calls(request *http.Request)
	// RoundTrip sends a request to the API server.
	RoundTrip(request *http.Request) (*http.Response, error)
	// WrapTransport is given the transport of each client that is made from the kubeconfig.
	WrapTransport(base http.RoundTripper) http.RoundTripper
	Registry() *prometheus.Registry
}

// Take makes the globals serve one run, until restore is called. Runs must take turns.
func Take(seed uint64) (restore func(), err error) {
	undo, err := makeHome()
	if err != nil {
		return nil, err
	}
	routeLogs()
	RouteKlog()
	startSignals()
	utilrand.Seed(int64(seed))
	undo = append(undo,
		routeStandardLog(),
		seedUUIDs(seed),
		// The default handlers compare real and virtual time, and sleep for decades.
		swap(&utilruntime.ErrorHandlers, []utilruntime.ErrorHandler{logUnhandled}),
		swap(&utilruntime.ReallyCrash, false),
		swap(&utilruntime.PanicHandlers, []func(context.Context, any){reportPanic}),
		swap(&klog.OsExit, exit),
		swap[http.RoundTripper](&http.DefaultTransport, newTransport()),
		setenv("GODEBUG", os.Getenv("GODEBUG")+",tracebacklabels=1"),
		routeMetrics(),
		forgetTenants,
	)
	return func() {
		for _, f := range slices.Backward(append(undo, borrowed...)) {
			f()
		}
		borrowed = nil
	}, nil
}

func swap[T any](variable *T, value T) (undo func()) {
	old := *variable
	*variable = value
	return func() { *variable = old }
}

// setenv drops errors: they come only from a malformed name or value.
func setenv(name, value string) (undo func()) {
	old, was := os.LookupEnv(name)
	_ = os.Setenv(name, value)
	return func() {
		if was {
			_ = os.Setenv(name, old)
		} else {
			_ = os.Unsetenv(name)
		}
	}
}
