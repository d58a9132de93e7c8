// Package policy holds the small decisions of the operator that can be
// replaced, each with its correct form.
package policy

import (
	"slices"
	"time"

	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/squall/squall/operator/api"
)

// Grace is how long past its due time a tracker entry waits to be read.
const Grace = 30 * time.Minute

// Run tells one attempt of one object from every other under the same name.
type Run struct {
	UID     types.UID
	Attempt int64
}

// Moment is a point in a retry at which its tracker entry could be dropped.
type Moment int

// The moments, in order.
const (
	WhenRead Moment = iota
	WhenFinished
)

// Set is one choice of each policy.
type Set struct {
	// Key gives the part of a run that goes into a tracker key.
	Key func(Run) Run
	// Due gives the time before which a parked create is not sent.
	Due func(now time.Time, delay time.Duration) time.Time
	// Forget says whether an entry is dropped at a moment.
	Forget func(Moment) bool
	// Expired says whether the sweep drops an entry this far past its due time.
	Expired func(overdue time.Duration) bool
	// Hint gives the wait that a server's hint imposes. Zero leaves it to the back-off.
	Hint func(time.Duration) time.Duration
	// HoldPass says whether a whole pass waits, given the time left on a parked create.
	HoldPass func(left time.Duration) bool
	// ClusterWaits says whether a cluster bears this error from its Workload and tries again.
	ClusterWaits func(error) bool
	// WorkerPeers lists the pods that may connect to a cluster's workers.
	WorkerPeers func(cluster string) []networkingv1.NetworkPolicyPeer
}

// Change replaces some policies of a Set.
type Change func(*Set)

// Changes carries changes through the operator's exported options, and shows users nothing of them.
type Changes struct{ list []Change }

// With returns the changes and one more. Copies of the former are left as they are.
func With(changes Changes, change Change) Changes {
	return Changes{append(slices.Clip(changes.list), change)}
}

// Of returns the correct policies, with the changes applied.
func Of(changes Changes) Set { return New(changes.list...) }

// New returns the correct policies, with the changes applied.
func New(changes ...Change) Set {
	set := Set{
		Key:          func(run Run) Run { return run },
		Due:          time.Time.Add,
		Forget:       func(moment Moment) bool { return moment == WhenRead },
		Expired:      func(overdue time.Duration) bool { return overdue >= Grace },
		Hint:         func(hint time.Duration) time.Duration { return hint },
		HoldPass:     func(left time.Duration) bool { return left > 0 },
		ClusterWaits: func(error) bool { return true },
		WorkerPeers: func(cluster string) []networkingv1.NetworkPolicyPeer {
			// Drivers fetch large results from the workers, and carry no cluster label.
			return []networkingv1.NetworkPolicyPeer{Peer(api.LabelClusterName, cluster), Peer(api.LabelRole, api.RoleDriver)}
		},
	}
	for _, change := range changes {
		change(&set)
	}
	return set
}

// Peer selects the pods of the same namespace that carry a label.
func Peer(label, value string) networkingv1.NetworkPolicyPeer {
	return networkingv1.NetworkPolicyPeer{PodSelector: &metav1.LabelSelector{MatchLabels: map[string]string{label: value}}}
}
