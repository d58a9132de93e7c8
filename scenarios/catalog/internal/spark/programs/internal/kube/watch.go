package kube

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"

	"github.com/squall/squall/scenarios/catalog/internal/spark/programs/internal/policy"
	"github.com/squall/squall/scenarios/catalog/internal/spark/programs/internal/proc"
)

// Watch follows pods across reconnects. Like Spark's, it asks for no
// bookmarks, so its version ages while the pods are quiet.
type Watch struct {
	Host    proc.Host
	Pods    typedcorev1.PodInterface
	Options metav1.ListOptions
	Resume  policy.Resumer
	// Event takes each change, and reports whether the watch is done.
	Event func(pod *corev1.Pod, deleted bool) (done bool)
	// CatchUp, if set, runs after a watch was opened with no version, since such
	// a watch says nothing of pods that went before it.
	CatchUp func(ctx context.Context) (done bool)
}

// Run returns when a callback is done, Resume says Finish, or ctx ends.
func (w *Watch) Run(ctx context.Context) {
	pacer := NewPacer(w.Host)
	for pacer.wait(ctx) {
		opened := w.Host.Clock.Now()
		done, err := w.once(ctx, pacer)
		if done || ctx.Err() != nil {
			return
		}
		if err == nil && w.Host.Clock.Since(opened) > maxBackoff {
			pacer.failures = 0
		}
		pacer.fail(err)
		switch w.Resume(apierrors.IsGone(err) || apierrors.IsResourceExpired(err)) {
		case policy.Finish:
			return
		case policy.FromScratch:
			w.Options.ResourceVersion = ""
		case policy.FromLastVersion:
		}
	}
}

func (w *Watch) once(ctx context.Context, pacer *Pacer) (done bool, err error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	// Only the opening has a time limit.
	limit := w.Host.Clock.AfterFunc(requestTimeout, cancel)
	stream, err := w.Pods.Watch(pacer.attach(ctx), w.Options)
	limit.Stop()
	if err != nil {
		return false, err
	}
	defer stream.Stop()
	if w.Options.ResourceVersion == "" && w.CatchUp != nil && w.CatchUp(ctx) {
		return true, nil
	}
	for {
		select {
		case <-ctx.Done():
			return false, ctx.Err()
		case event, open := <-stream.ResultChan():
			if !open {
				return false, nil
			}
			pod, isPod := event.Object.(*corev1.Pod)
			if !isPod {
				return false, apierrors.FromObject(event.Object)
			}
			w.Options.ResourceVersion = pod.ResourceVersion
			if event.Type != watch.Bookmark && w.Event(pod, event.Type == watch.Deleted) {
				return true, nil
			}
		}
	}
}
