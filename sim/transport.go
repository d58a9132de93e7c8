package sim

import (
	"bytes"
	"context"
	"io"
	"net"
	"net/http"
	"os"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/controller"

	"github.com/squall/squall/sim/internal/ambient"
	"github.com/squall/squall/sim/internal/apiserver"
	"github.com/squall/squall/sim/internal/callsite"
)

const apiHost = "http://" + ambient.APIHost

// maxCallsWhenDead parks a goroutine that keeps calling after its process has ended.
const maxCallsWhenDead = 1000

// errConnectionReset has the shape that client-go tests for.
var errConnectionReset error = &net.OpError{Op: "read", Net: "tcp", Err: os.NewSyscallError("read", syscall.ECONNRESET)}

// transport is a process's connection to the API server. It runs on the process's
// goroutines, and hands each request to the driver.
type transport struct{ *Process }

func (t transport) RoundTrip(request *http.Request) (*http.Response, error) {
	body, err := readBody(request)
	if err != nil {
		return nil, err
	}
	select {
	case <-t.severed:
		return nil, t.deadEnd(request.Context())
	default:
	}
	// client-go resends even when its context ran out during a Retry-After wait.
	if err := request.Context().Err(); err != nil {
		return nil, err
	}
	if isDiscovery(request) {
		return t.discover(request), nil
	}
	x := &exchange{
		process: t.Process, http: request, body: body, outcome: make(chan outcome, 1),
		site: callsite.Caller(), reconcile: controller.ReconcileIDFromContext(request.Context()),
	}
	t.post(func() { t.whenRunning(x.send) })
	if holdsRecorderLock(request) {
		return echoSeries(request, body)
	}
	select {
	case o := <-x.outcome:
		return o.response, o.err
	case <-request.Context().Done():
		t.post(x.abandon)
		return nil, request.Context().Err()
	case <-t.severed:
		return nil, errConnectionReset
	}
}

// discover answers without waiting for the driver. The REST mapper holds a lock
// across discovery, and on the stock runtime a second caller would hang the clock.
func (t transport) discover(request *http.Request) *http.Response {
	w := t.world
	w.turn.Lock()
	defer w.turn.Unlock()
	parsed := w.server.Parse(request, nil)
	if slices.ContainsFunc(w.hooks.discoveryOutages, func(fails func(string) bool) bool { return fails(t.name) }) {
		t.requested = true
		return httpResponse(request, w.server.Refuse(parsed, &apierrors.NewServiceUnavailable("the server is currently unable to handle the request").ErrStatus))
	}
	reply, _ := w.server.serve(parsed, request, nil)
	return httpResponse(request, reply)
}

// deadEnd keeps a dead process's retry loops from spinning.
func (p *Process) deadEnd(ctx context.Context) error {
	if p.callsWhenDead.Add(1) > maxCallsWhenDead {
		select {}
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	return errConnectionReset
}

// isDiscovery picks out the GETs that stop short of a resource.
func isDiscovery(request *http.Request) bool {
	segments := strings.Split(strings.Trim(request.URL.Path, "/"), "/")
	switch segments[0] {
	case "api":
		return request.Method == http.MethodGet && len(segments) <= 2
	case "apis":
		return request.Method == http.MethodGet && len(segments) <= 3
	default:
		return true
	}
}

func readBody(request *http.Request) ([]byte, error) {
	if request.Body == nil {
		return nil, nil
	}
	defer func() { _ = request.Body.Close() }()
	buffer := bytes.NewBuffer(make([]byte, 0, min(max(request.ContentLength, 0), 1<<20)+bytes.MinRead))
	_, err := buffer.ReadFrom(request.Body)
	return buffer.Bytes(), err
}

func httpResponse(request *http.Request, reply *apiserver.Response) *http.Response {
	header := reply.Header
	if header == nil {
		header = http.Header{}
	}
	return &http.Response{
		StatusCode: reply.Code, Status: strconv.Itoa(reply.Code) + " " + http.StatusText(reply.Code),
		Proto: "HTTP/1.1", ProtoMajor: 1, ProtoMinor: 1, Header: header, Request: request,
		Body: io.NopCloser(bytes.NewReader(reply.Body)), ContentLength: int64(len(reply.Body)),
	}
}

// retryHint is the longer of the hints in the header and in the body.
func retryHint(reply *apiserver.Response) time.Duration {
	seconds, _ := strconv.Atoi(reply.Header.Get("Retry-After"))
	if reply.Status != nil && reply.Status.Details != nil {
		seconds = max(seconds, int(reply.Status.Details.RetryAfterSeconds))
	}
	return time.Duration(seconds) * time.Second
}
