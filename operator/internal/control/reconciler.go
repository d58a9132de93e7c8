// Package control reconciles applications and clusters.
//
// Three rules keep it sound on a stale cache. Status is written under the
// optimistic lock. Nothing is created or deleted until a live read has confirmed
// the owner. A run is ended only on a live view of its pods.
package control

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/benbjohnson/clock"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/squall/squall/operator/internal/policy"
	"github.com/squall/squall/operator/internal/retry"
)

// longestRequeue also bounds how long the work queue holds the name of a deleted object.
const longestRequeue = 2 * time.Minute

// Config is what a Reconciler works with.
type Config struct {
	// Client may read from a cache; Live must not.
	Client client.Client
	Live   client.Reader
	// Creates must send through retry.Transport.
	Creates client.Writer
	Clock   clock.Clock
	// Stopwatch is the retry tracker's clock, if that is not Clock.
	Stopwatch clock.Clock
	Backoff   retry.Backoff
	Policy    policy.Set
	Facts     func(name string, keyValues ...string)
	// HasKueue says whether the API server serves Workloads.
	HasKueue bool
}

// Reconciler serves both kinds. The retry tracker is all that it keeps between passes.
type Reconciler struct {
	Config
	retries *retry.Tracker
}

// New returns a Reconciler.
func New(config Config) *Reconciler {
	return &Reconciler{Config: config, retries: retry.NewTracker(cmp.Or(config.Stopwatch, config.Clock), config.Policy)}
}

// Start runs the tracker's sweep until ctx ends.
func (r *Reconciler) Start(ctx context.Context) error { return r.retries.Start(ctx) }

// later ends a pass that has nothing more to do for this long, unless an event comes.
type later time.Duration

func (l later) Error() string { return "come back in " + time.Duration(l).String() }

// unschedulable ends a pass whose children can never be made.
type unschedulable struct{ error }

// result turns the end of a pass into a requeue. Real errors are left to the work queue's back-off.
func result(err error) (reconcile.Result, error) {
	var pause later
	var parked *retry.Parked
	switch {
	case errors.As(err, &pause):
	case errors.As(err, &parked):
		pause = later(parked.Left)
	case retry.BodyHint(err) > 0:
		pause = later(retry.BodyHint(err))
	default:
		return reconcile.Result{}, err
	}
	return reconcile.Result{RequeueAfter: min(time.Duration(pause), longestRequeue)}, nil
}

// hold ends the pass, before it sends any request, while a create of this owner is parked.
func (r *Reconciler) hold(owner owner) error {
	if left := r.retries.Left(owner.Owner); r.Policy.HoldPass(left) {
		return later(left)
	}
	return nil
}

// confirm ends the pass unless the owner, as read from the cache, is the live one.
// If it is not, the event that corrects the cache starts another pass.
func (r *Reconciler) confirm(ctx context.Context, owner owner) error {
	live := owner.object.DeepCopyObject().(client.Object)
	err := r.Live.Get(ctx, client.ObjectKeyFromObject(live), live)
	if err != nil && !apierrors.IsNotFound(err) {
		return err
	}
	if err != nil || live.GetUID() != owner.Run.UID || live.GetResourceVersion() != owner.object.GetResourceVersion() {
		return later(longestRequeue)
	}
	return nil
}

// left returns how much remains of a period that began at since.
func (r *Reconciler) left(period time.Duration, since time.Time) time.Duration {
	return since.Add(period).Sub(r.Clock.Now())
}

// millis reads an optional setting. It saturates, since any int64 is allowed.
func millis(setting *int64, unset time.Duration) time.Duration {
	const century = 100 * 365 * 24 * 3600 * 1000
	if setting == nil {
		return unset
	}
	return time.Duration(min(max(*setting, -1), century)) * time.Millisecond
}
