package fakeclient

import (
	"cmp"
	"net"
	"syscall"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	clienttesting "k8s.io/client-go/testing"

	"github.com/squall/squall/faults"
	"github.com/squall/squall/faults/internal/refusal"
	"github.com/squall/squall/sim/trace"
)

var errReset = &net.OpError{Op: "read", Net: "tcp", Err: syscall.ECONNRESET}

// requestFault says which requests a kind can hit, if not all, and what it
// answers. With no error, the request goes on to the next reactor.
type requestFault struct {
	eligible func(*trace.Call) bool
	answer   func(*injection, *trace.Call, clienttesting.Action) error
}

var requestFaults = map[string]requestFault{
	faults.Throttle: {answer: func(in *injection, _ *trace.Call, _ clienttesting.Action) error {
		return statusError(refusal.TooManyRequests(max(1, int(in.RetryAfter/time.Second))))
	}},
	faults.ServerError: {answer: func(in *injection, _ *trace.Call, _ clienttesting.Action) error {
		return statusError(refusal.ServerError(in.Code, int(in.RetryAfter/time.Second)))
	}},
	faults.Forbidden: {answer: func(_ *injection, c *trace.Call, _ clienttesting.Action) error {
		return statusError(refusal.Forbidden(c))
	}},
	faults.Conflict: {
		eligible: func(c *trace.Call) bool { return c.Verb == "update" || c.Verb == "patch" },
		answer: func(_ *injection, c *trace.Call, _ clienttesting.Action) error {
			return statusError(refusal.Conflict(c))
		},
	},
	faults.QuotaConflict: {
		eligible: func(c *trace.Call) bool { return c.Verb == "create" && c.Subresource == "" && c.Namespace != "" },
		answer: func(*injection, *trace.Call, clienttesting.Action) error {
			return statusError(refusal.QuotaConflict())
		},
	},
	faults.Latency: {answer: func(in *injection, _ *trace.Call, _ clienttesting.Action) error {
		time.Sleep(cmp.Or(in.Lag, 2*time.Second))
		return nil
	}},
	faults.RequestLost: {answer: func(*injection, *trace.Call, clienttesting.Action) error { return errReset }},
	faults.ReplyLost: {
		eligible: (*trace.Call).Mutates,
		answer: func(in *injection, _ *trace.Call, action clienttesting.Action) error {
			// The outcome is what gets lost, a failure as much as a success.
			_, _, _ = clienttesting.ObjectReaction(in.tracker)(action)
			if in.Code == 0 {
				return errReset
			}
			return statusError(refusal.ServerError(in.Code, 0))
		},
	},
}

func statusError(status *metav1.Status) error { return &apierrors.StatusError{ErrStatus: *status} }

func (in *injection) reactToRequests(client Clientset, fault requestFault) {
	if in.Kind == faults.Conflict {
		in.Times = max(in.Times, 1) // as in the simulator
	}
	answer := func(action clienttesting.Action) error {
		c := in.call(action)
		if in.selects(c) && (fault.eligible == nil || fault.eligible(c)) && in.take() {
			return fault.answer(in, c, action)
		}
		return nil
	}
	client.PrependReactor("*", "*", func(action clienttesting.Action) (bool, runtime.Object, error) {
		err := answer(action)
		return err != nil, nil, err
	})
	client.PrependWatchReactor("*", func(action clienttesting.Action) (bool, watch.Interface, error) {
		err := answer(action)
		return err != nil, nil, err
	})
}

// call describes an action as the simulator would, so that a match means the same.
func (in *injection) call(action clienttesting.Action) *trace.Call {
	resource := action.GetResource()
	c := &trace.Call{
		Process: "test", Verb: action.GetVerb(), Subresource: action.GetSubresource(),
		Ref: trace.Ref{Group: resource.Group, Resource: resource.Resource, Namespace: action.GetNamespace()},
	}
	var object runtime.Object
	switch action := action.(type) {
	case clienttesting.CreateAction: // an update has the same methods
		object = action.GetObject()
	case clienttesting.GetAction: // and so have a patch and a delete
		c.Name = action.GetName()
		object, _ = in.tracker.Get(resource, c.Namespace, c.Name) // if absent, it has no labels
	case clienttesting.WatchAction:
		if fields := action.GetWatchRestrictions().Fields; fields != nil {
			c.Name, _ = fields.RequiresExactMatch("metadata.name")
		}
	}
	if c.Verb == "delete-collection" {
		c.Verb = "deletecollection"
	}
	if accessor, err := meta.Accessor(object); err == nil {
		c.Name, c.Labels = accessor.GetName(), accessor.GetLabels()
	}
	return c
}
