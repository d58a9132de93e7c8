package fakeclient

import (
	"cmp"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/watch"
	clienttesting "k8s.io/client-go/testing"

	"github.com/squall/squall/faults"
	"github.com/squall/squall/faults/internal/refusal"
	"github.com/squall/squall/sim/trace"
)

// watchFault either cuts a watch or delays its events.
type watchFault struct {
	cuts bool
	// last is the event that a cut ends with, if any.
	last func() watch.Event
	// due is when an event should arrive, given when the one before it does.
	due func(in *injection, previous time.Time) time.Time
}

var watchFaults = map[string]watchFault{
	faults.WatchClose: {cuts: true},
	faults.WatchExpiry: {cuts: true, last: func() watch.Event {
		return watch.Event{Type: watch.Error, Object: refusal.Expired()}
	}},
	faults.WatchLag: {due: func(in *injection, _ time.Time) time.Time {
		return time.Now().Add(cmp.Or(in.Lag, 2*time.Second))
	}},
	faults.WatchBatch: {due: func(in *injection, previous time.Time) time.Time {
		if previous.After(time.Now()) {
			return previous
		}
		return time.Now().Add(cmp.Or(in.Lag, 5*time.Second))
	}},
}

func (in *injection) reactToWatches(client Clientset, fault watchFault) {
	selection := in.Match
	if fault.cuts {
		in.Times = max(in.Times, 1) // or no watch could ever stay open
	} else {
		selection = trace.Match{Resource: selection.Resource} // the rest selects events
	}
	client.PrependWatchReactor("*", func(action clienttesting.Action) (bool, watch.Interface, error) {
		c := in.call(action)
		if !selection.Call(c) {
			return false, nil, nil
		}
		source, err := in.tracker.Watch(action.GetResource(), c.Namespace)
		if err != nil {
			return true, nil, err
		}
		events := make(chan watch.Event)
		r := &relay{injection: in, fault: fault, collection: c.Ref, events: events, proxy: watch.NewProxyWatcher(events)}
		go r.run(source)
		return true, r.proxy, nil
	})
}

// relay passes a watch's events on, in order. It always keeps reading, because
// the tracker panics when a watcher falls behind.
type relay struct {
	*injection
	fault      watchFault
	collection trace.Ref
	events     chan<- watch.Event
	proxy      *watch.ProxyWatcher

	queue   []parcel
	lastDue time.Time
}

type parcel struct {
	watch.Event
	due time.Time
}

func (r *relay) run(source watch.Interface) {
	defer close(r.events)
	defer source.Stop()
	incoming, healed := source.ResultChan(), r.healed
	var cut <-chan time.Time
	if r.fault.cuts {
		cut = time.After(time.Until(r.start))
	}
	for incoming != nil || len(r.queue) > 0 {
		outgoing, next, wait := r.head()
		select {
		case event, open := <-incoming:
			if !open {
				return
			}
			r.enqueue(event)
		case outgoing <- next:
			r.queue = r.queue[1:]
		case <-wait:
		case <-cut:
			if r.take() {
				source.Stop()
				incoming, r.queue = nil, nil
				if r.fault.last != nil {
					r.queue = []parcel{{Event: r.fault.last()}}
				}
			}
		case <-healed:
			healed = nil
			for i := range r.queue {
				r.queue[i].due = time.Time{}
			}
		case <-r.proxy.StopChan():
			return
		}
	}
}

// head returns the next event and where to send it, or else what to wait on.
func (r *relay) head() (outgoing chan<- watch.Event, next watch.Event, wait <-chan time.Time) {
	if len(r.queue) == 0 {
		return nil, next, nil
	}
	if left := time.Until(r.queue[0].due); left > 0 {
		return nil, next, time.After(left)
	}
	return r.events, r.queue[0].Event, nil
}

func (r *relay) enqueue(event watch.Event) {
	p := parcel{Event: event}
	if object, err := meta.Accessor(event.Object); err == nil && r.fault.due != nil {
		ref := r.collection
		ref.Namespace, ref.Name = object.GetNamespace(), object.GetName()
		if r.Match.Object(ref, object.GetLabels()) && r.take() {
			r.lastDue = r.fault.due(r.injection, r.lastDue)
			p.due = r.lastDue
		}
	}
	r.queue = append(r.queue, p)
}
