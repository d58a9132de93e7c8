package bench

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// The shared workload: an operator keeps pods for each owner, and again and again
// some are deleted and replaced.
const (
	owners        = 5
	podsPerOwner  = 3
	rounds        = 10
	deletedAtOnce = 2
)

type keeper struct {
	client.Client
	pods int
}

func setUpKeeper(pods int) func(ctrl.Manager) error {
	return func(mgr ctrl.Manager) error {
		return ctrl.NewControllerManagedBy(mgr).For(&corev1.ConfigMap{}).Owns(&corev1.Pod{}).Complete(keeper{mgr.GetClient(), pods})
	}
}

func (k keeper) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	var owner corev1.ConfigMap
	if err := k.Get(ctx, request.NamespacedName, &owner); err != nil || owner.Labels["keep"] == "" {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	for i := range k.pods {
		pod := newPod(owner.Namespace, owner.Name, i)
		if k.Get(ctx, client.ObjectKeyFromObject(pod), &corev1.Pod{}) == nil {
			continue
		}
		if err := ctrl.SetControllerReference(&owner, pod, k.Scheme()); err != nil {
			return ctrl.Result{}, err
		}
		if err := k.Create(ctx, pod); client.IgnoreAlreadyExists(err) != nil {
			return ctrl.Result{}, err
		}
	}
	return ctrl.Result{}, nil
}

func newOwner(namespace string, i int) *corev1.ConfigMap {
	return &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: fmt.Sprint("owner-", i), Labels: map[string]string{"keep": "true"}}}
}

func newPod(namespace, owner string, i int) *corev1.Pod {
	return &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: fmt.Sprint(owner, "-", i)},
		Spec:       corev1.PodSpec{Containers: []corev1.Container{{Name: "main", Image: "app"}}},
	}
}

// drive does the user's part. replaced returns once the operator has made that many pods in all.
func drive(ctx context.Context, user client.Client, namespace string, replaced func(made int) error) error {
	for i := range owners {
		if err := user.Create(ctx, newOwner(namespace, i)); err != nil {
			return err
		}
	}
	for round := 0; ; round++ {
		if err := replaced(owners*podsPerOwner + round*deletedAtOnce); err != nil || round == rounds {
			return err
		}
		for i := range deletedAtOnce {
			if err := user.Delete(ctx, newPod(namespace, newOwner(namespace, round%owners).Name, i)); err != nil {
				return err
			}
		}
	}
}
