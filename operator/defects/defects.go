// Package defects holds models of faults that were reported in the Spark
// operator's control plane. Each takes one property from the correct operator.
package defects

import (
	"errors"
	"time"

	networkingv1 "k8s.io/api/networking/v1"

	"github.com/squall/squall/operator"
	"github.com/squall/squall/operator/api"
	"github.com/squall/squall/operator/internal/policy"
	"github.com/squall/squall/operator/internal/retry"
)

// Defect is one fault that can be switched on.
type Defect struct {
	Name    string
	Summary string
	// Apply switches the defect on. Defects can be combined.
	Apply func(*operator.Options)
}

// All lists the defects.
func All() []Defect {
	return []Defect{
		defect("park-fails-cluster", "A queued cluster takes the parking of its Workload create for an error, and fails for good.", parkFailsCluster),
		defect("retry-key-no-owner", "The retry tracker keys on names alone, so a namesake inherits used-up attempts.", keyWithoutOwner),
		defect("retry-no-due-time", "The retry tracker keeps no due time, so any event resends a parked create at once.", noDueTime),
		defect("retry-replays-init", "Each pass before a parked create is due repeats the reads of the whole start-up.", replaysInit),
		defect("retry-entry-left", "A tracker entry is dropped only on success, so a retry that ends otherwise leaves it behind.", entryLeft),
		defect("retry-no-sweep", "Nothing removes the tracker entry of an application that is deleted while parked.", noSweep),
		defect("retry-ignores-hint", "A create is retried on the operator's own back-off, whatever the server asked for.", ignoresHint),
		defect("worker-policy-blocks-driver", "The workers' NetworkPolicy shuts out drivers, which then cannot fetch large results.", blocksDriver),
	}
}

func defect(name, summary string, change policy.Change) Defect {
	return Defect{name, summary, func(opts *operator.Options) { opts.Policies = policy.With(opts.Policies, change) }}
}

func parkFailsCluster(set *policy.Set) {
	set.ClusterWaits = func(err error) bool { return !errors.As(err, new(*retry.Parked)) }
}

func keyWithoutOwner(set *policy.Set) {
	set.Key = func(policy.Run) policy.Run { return policy.Run{} }
}

func noDueTime(set *policy.Set) {
	set.Due = func(now time.Time, _ time.Duration) time.Time { return now }
}

func replaysInit(set *policy.Set) {
	set.HoldPass = func(time.Duration) bool { return false }
}

func entryLeft(set *policy.Set) {
	set.Forget = func(moment policy.Moment) bool { return moment == policy.WhenFinished }
}

func noSweep(set *policy.Set) {
	set.Expired = func(time.Duration) bool { return false }
}

func ignoresHint(set *policy.Set) {
	set.Hint = func(time.Duration) time.Duration { return 0 }
}

func blocksDriver(set *policy.Set) {
	set.WorkerPeers = func(cluster string) []networkingv1.NetworkPolicyPeer {
		return []networkingv1.NetworkPolicyPeer{policy.Peer(api.LabelClusterName, cluster)}
	}
}
