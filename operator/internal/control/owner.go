package control

import (
	"context"
	"errors"
	"fmt"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/squall/squall/operator/api"
	"github.com/squall/squall/operator/internal/children"
	"github.com/squall/squall/operator/internal/kueue"
	"github.com/squall/squall/operator/internal/policy"
	"github.com/squall/squall/operator/internal/retry"
)

const (
	leftoverRecheck  = 5 * time.Second
	leftoverPatience = 5 * time.Minute
)

// owner is what applications and clusters have in common.
type owner struct {
	retry.Owner
	Run    policy.Run
	object client.Object
	status *api.Status
	// nameLabel marks the children of this owner, and those of its namesakes.
	nameLabel string
}

func newOwner(kind, nameLabel string, object client.Object, status *api.Status) owner {
	return owner{
		Owner:  retry.Owner{Kind: kind, Namespace: object.GetNamespace(), Name: object.GetName()},
		Run:    policy.Run{UID: object.GetUID(), Attempt: status.CurrentAttemptSummary.AttemptInfo.ID},
		object: object, status: status, nameLabel: nameLabel,
	}
}

// ensure makes a child exist under its controller, which is the owner or the
// owner's driver pod. It never adopts: a namesake's leftover is deleted and awaited.
func (r *Reconciler) ensure(ctx context.Context, owner owner, controller client.Object, child children.Child) (client.Object, error) {
	if err := controllerutil.SetControllerReference(controller, child.Object, r.Client.Scheme()); err != nil {
		return nil, err
	}
	key := retry.Key{Owner: owner.Owner, Run: owner.Run, Child: retry.Child{Resource: child.Resource, Name: child.Object.GetName()}}
	creator := retry.Creator{Reader: r.Live, Writer: r.Creates, Tracker: r.retries, Backoff: r.Backoff, Facts: r.Facts}
	found, err := creator.Ensure(ctx, key, child.Object)
	if err != nil {
		return nil, err
	}
	switch deleted := found.GetDeletionTimestamp(); {
	case deleted != nil && r.left(leftoverPatience, deleted.Time) <= 0:
		return nil, unschedulable{fmt.Errorf("%s/%s is in the way: its deletion does not finish", child.Resource, found.GetName())}
	case deleted != nil:
		return nil, later(leftoverRecheck)
	case metav1.IsControlledBy(found, controller):
		return found, nil
	case found.GetLabels()[owner.nameLabel] != owner.Name:
		return nil, unschedulable{fmt.Errorf("%s/%s already exists and belongs to something else", child.Resource, found.GetName())}
	}
	// The create may have slept, and by now this owner could be the earlier namesake.
	if err := r.confirm(ctx, owner); err != nil {
		return nil, err
	}
	if err := r.remove(ctx, found, client.PropagationPolicy(metav1.DeletePropagationBackground)); err != nil {
		return nil, err
	}
	return nil, later(leftoverRecheck)
}

func (r *Reconciler) ensureAll(ctx context.Context, owner owner, controller client.Object, all []children.Child) error {
	for _, child := range all {
		if _, err := r.ensure(ctx, owner, controller, child); err != nil {
			return err
		}
	}
	return nil
}

// remove deletes this very object, and never a later one of the same name.
func (r *Reconciler) remove(ctx context.Context, object client.Object, options ...client.DeleteOption) error {
	options = append(options, client.Preconditions{UID: new(object.GetUID())})
	return client.IgnoreNotFound(r.Client.Delete(ctx, object, options...))
}

// admit returns nil once Kueue has admitted the Workload, or if there is none.
func (r *Reconciler) admit(ctx context.Context, owner owner, workload *children.Child) error {
	if workload == nil {
		return nil
	}
	if !r.HasKueue {
		return unschedulable{errors.New("the label " + api.LabelQueue + " is set, but Kueue was not installed when the operator started")}
	}
	found, err := r.ensure(ctx, owner, owner.object, *workload)
	var givenUp *retry.GivenUp
	switch {
	case errors.As(err, &givenUp):
		// An API error on a Workload never fails its owner, so the verdict is not wrapped.
		return errors.New(givenUp.Message)
	case err != nil:
		return err
	case !found.(*kueue.Workload).Admitted():
		return later(longestRequeue)
	}
	return nil
}
