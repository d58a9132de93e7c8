package allocator

import (
	"context"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

const cleanUpTimeout = 30 * time.Second

// createNext asks for one pod if that is allowed now, and reports whether it did.
func (a *Allocator) createNext(room int) bool {
	if room <= 0 {
		a.batchLeft = 0
		return false
	}
	if !a.loop.Due(a.backoffUntil) || !a.loop.Due(a.creates.Next()) {
		return false
	}
	if a.batchLeft == 0 {
		if a.anyUnseen() || !a.loop.Due(a.nextRound) {
			return false
		}
		a.batchLeft = min(room, a.Settings.batchSize)
	}
	// The id is used up only on success, so a lost reply cannot double a pod.
	s := &slot{id: a.nextID}
	err := a.creates.Do(a.loop.Context(), func(ctx context.Context) error {
		_, err := a.Pods.Create(ctx, a.Blueprint.build(s.id), metav1.CreateOptions{})
		if s.disputed = apierrors.IsAlreadyExists(err); s.disputed {
			return nil
		}
		return err
	})
	if err == nil {
		s.created = a.Host.Clock.Now()
		a.slots = append(a.slots, s)
		a.nextID++
		a.batchLeft--
		a.nextRound = s.created.Add(a.Settings.batchDelay)
	}
	return true
}

// disposal is a pod to be deleted or, if it is kept, labelled inactive.
type disposal struct {
	name string
	keep bool
}

func (a *Allocator) dispose(s *slot, keep bool) {
	if !s.maybeForeign() {
		a.disposals = append(a.disposals, disposal{a.Blueprint.name(s.id), keep})
	}
}

func (a *Allocator) disposeNext() bool {
	if len(a.disposals) == 0 || !a.loop.Due(a.deletes.Next()) {
		return false
	}
	a.sendDisposal(a.loop.Context())
	return true
}

// sendDisposal tries the first disposal. One that fails goes to the back.
func (a *Allocator) sendDisposal(ctx context.Context) {
	d := a.disposals[0]
	a.disposals = a.disposals[1:]
	err := a.deletes.Do(ctx, func(ctx context.Context) (err error) {
		if d.keep {
			const inactive = `{"metadata":{"labels":{"spark-exec-inactive":"true"}}}`
			_, err = a.Pods.Patch(ctx, d.name, types.MergePatchType, []byte(inactive), metav1.PatchOptions{})
		} else {
			err = a.Pods.Delete(ctx, d.name, metav1.DeleteOptions{})
		}
		if apierrors.IsNotFound(err) {
			return nil
		}
		return err
	})
	if err != nil {
		a.disposals = append(a.disposals, d)
	}
}

// CleanUp deletes the remaining pods after Run has returned. It tries for a
// bounded time, since the garbage collector takes them with the driver's pod.
func (a *Allocator) CleanUp(ctx context.Context) {
	for _, s := range a.slots {
		if !a.Settings.KeepsPods || !s.running() {
			a.dispose(s, false)
		}
	}
	ctx, cancel := a.Host.Clock.WithTimeout(ctx, cleanUpTimeout)
	defer cancel()
	for len(a.disposals) > 0 && ctx.Err() == nil {
		a.sendDisposal(ctx)
	}
}
