// Package submit models spark-submit in cluster mode: it creates a driver pod
// and waits for it to end.
package submit

import (
	"context"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"

	"github.com/squall/squall/operator/api"
	"github.com/squall/squall/scenarios/catalog/internal/spark/programs/facts"
	"github.com/squall/squall/scenarios/catalog/internal/spark/programs/internal/kube"
	"github.com/squall/squall/scenarios/catalog/internal/spark/programs/internal/policy"
	"github.com/squall/squall/scenarios/catalog/internal/spark/programs/internal/proc"
)

// createTimeout is how long an API outage may delay a submission.
const createTimeout = 30 * time.Minute

type client struct {
	host  proc.Host
	pods  typedcorev1.PodInterface
	pacer *kube.Pacer
	pod   *corev1.Pod
	phase string
}

// Run submits an application and, unless told not to, waits for its end. As in
// Spark, a driver that fails does not make the client fail.
func Run(ctx context.Context, host proc.Host, s Submission, resume policy.Resumer) error {
	pod, wait, err := s.driverPod()
	if err != nil {
		return err
	}
	getter, err := host.Connect()
	if err != nil {
		return err
	}
	c := &client{host: host, pods: getter.Pods(pod.Namespace), pacer: kube.NewPacer(host)}
	if err := c.create(ctx, pod); err != nil {
		return err
	}
	host = host.With(facts.KeyApp, s.Name, facts.KeyDriver, string(c.pod.UID), facts.KeyNamespace, pod.Namespace, facts.KeyPod, pod.Name)
	host.Fact(facts.ClientSubmitted)
	if !wait {
		return nil
	}
	if !c.observe(c.pod, false) {
		watch := kube.Watch{
			Host: host, Pods: c.pods, Resume: resume, Event: c.observe, CatchUp: c.catchUp,
			Options: metav1.ListOptions{
				FieldSelector:   fields.OneTermEqualSelector(metav1.ObjectNameField, pod.Name).String(),
				ResourceVersion: c.pod.ResourceVersion,
			},
		}
		watch.Run(ctx)
	}
	if ctx.Err() != nil {
		return proc.Terminated()
	}
	host.Fact(facts.ClientFinished, facts.KeyPhase, c.phase)
	return nil
}

func (c *client) create(ctx context.Context, pod *corev1.Pod) error {
	deadline := c.host.Clock.Now().Add(createTimeout)
	for {
		err := c.pacer.Do(ctx, func(ctx context.Context) (err error) {
			// After a lost reply or a restart, the pod that is there is ours.
			if c.pod, err = c.pods.Create(ctx, pod, metav1.CreateOptions{}); apierrors.IsAlreadyExists(err) {
				c.pod, err = c.pods.Get(ctx, pod.Name, metav1.GetOptions{})
			}
			return err
		})
		switch {
		case ctx.Err() != nil:
			return proc.Terminated()
		case err == nil && c.pod.Labels[api.LabelAppID] != pod.Labels[api.LabelAppID]:
			return fmt.Errorf("pod %s/%s exists and is not this application's driver; submit under another name", pod.Namespace, pod.Name)
		case err == nil:
			return nil
		case apierrors.IsInvalid(err), apierrors.IsBadRequest(err), c.pacer.Next().After(deadline):
			return fmt.Errorf("creating driver pod %s/%s: %w", pod.Namespace, pod.Name, err)
		}
	}
}

// observe reports whether the driver has ended.
func (c *client) observe(pod *corev1.Pod, deleted bool) bool {
	if pod.Name != c.pod.Name {
		return false
	}
	// Another UID under the name means that our pod went before it.
	if deleted || pod.UID != c.pod.UID {
		c.phase = facts.PhaseDeleted
		return true
	}
	c.phase = string(pod.Status.Phase)
	return pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed
}

// catchUp reads the pod, so that an ending during a gap is not missed.
func (c *client) catchUp(ctx context.Context) (done bool) {
	for ctx.Err() == nil {
		var pod *corev1.Pod
		err := c.pacer.Do(ctx, func(ctx context.Context) (err error) {
			pod, err = c.pods.Get(ctx, c.pod.Name, metav1.GetOptions{})
			return err
		})
		if err == nil {
			return c.observe(pod, false)
		}
		if apierrors.IsNotFound(err) {
			return c.observe(c.pod, true)
		}
	}
	return false
}
