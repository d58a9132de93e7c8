// Package fakeclient brings request and watch faults to unit tests that use a
// fake clientset, such as k8s.io/client-go/kubernetes/fake:
//
//	client := fake.NewClientset()
//	heal, err := fakeclient.Inject(client, faults.Fault{
//		Kind:  faults.Throttle,
//		Match: trace.Match{Verb: "create", Resource: "pods"},
//		Times: 2,
//	})
//
// A fake has no wire, so nothing resends a request and every error reaches the
// caller. Times are read from package time: run the test in a testing/synctest
// bubble to make them virtual.
package fakeclient

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	clienttesting "k8s.io/client-go/testing"

	"github.com/squall/squall/faults"
	"github.com/squall/squall/sim/trace"
)

// Clientset is what the generated fake clientsets and the fake dynamic client
// have in common.
type Clientset interface {
	PrependReactor(verb, resource string, reaction clienttesting.ReactionFunc)
	PrependWatchReactor(resource string, reaction clienttesting.WatchReactionFunc)
	Tracker() clienttesting.ObjectTracker
}

// Inject adds reactors for f to client, ahead of those that it has. Call it
// before the client is in use: watch faults reach only watches opened later.
// It is an error if f is not valid, or needs what only the simulator has.
func Inject(client Clientset, f faults.Fault) (heal func(), err error) {
	if err := f.Validate(); err != nil {
		return nil, err
	}
	if err := checkSupport(f); err != nil {
		return nil, err
	}
	in := &injection{Fault: f, tracker: client.Tracker(), start: time.Now().Add(f.Delay), healed: make(chan struct{})}
	if fault, ok := requestFaults[f.Kind]; ok {
		in.reactToRequests(client, fault)
	} else {
		in.reactToWatches(client, watchFaults[f.Kind])
	}
	return sync.OnceFunc(func() { close(in.healed) }), nil
}

func checkSupport(f faults.Fault) error {
	kinds := slices.Concat(slices.Sorted(maps.Keys(requestFaults)), slices.Sorted(maps.Keys(watchFaults)))
	lacks := func(field, thing string) error {
		return &faults.FieldError{Field: field, Problem: "a fake client has no " + thing + "; use package sim"}
	}
	switch {
	case !slices.Contains(kinds, f.Kind):
		return &faults.FieldError{Field: "kind", Problem: fmt.Sprintf(
			"%s needs package sim; a fake client can have %s", f.Kind, strings.Join(kinds, ", "))}
	case f.After != nil:
		return lacks("after", "record of committed writes")
	case f.At != nil:
		return lacks("at", "record of requests")
	case f.Match.Function != "":
		return lacks("match.function", "record of its callers")
	case f.Match.Sets != "":
		return lacks("match.sets", "record of committed writes")
	case f.Match.Process != "":
		return lacks("match.process", "processes")
	case f.Down != 0:
		return lacks("down", "connection to keep down")
	case f.Every != 0:
		return lacks("every", "clock of its own to repeat by")
	}
	return nil
}

type injection struct {
	faults.Fault
	tracker clienttesting.ObjectTracker
	start   time.Time
	healed  chan struct{}

	mu           sync.Mutex
	passed, hits int
}

// take counts one match, and reports whether it is to be hit.
func (in *injection) take() bool {
	select {
	case <-in.healed:
		return false
	default:
	}
	in.mu.Lock()
	defer in.mu.Unlock()
	switch age := time.Since(in.start); {
	case age < 0, in.For > 0 && age >= in.For, in.Times > 0 && in.hits >= in.Times:
		return false
	case in.passed < in.Skip:
		in.passed++
		return false
	}
	in.hits++
	return true
}

func (in *injection) selects(c *trace.Call) bool {
	spared := in.Match.Resource == "" && (c.Resource == "events" || c.Resource == "leases")
	return !spared && in.Match.Call(c)
}
