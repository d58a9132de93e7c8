// Package mirror is a tiny operator for the tests of the search: it keeps a Secret
// with the data of each ConfigMap.
package mirror

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes/scheme"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/squall/squall/sim"
)

// Sample is one ConfigMap, and Samples adds another version of it.
const (
	Sample  = "{apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {colour: red}}"
	Samples = Sample + "\n---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {colour: blue}}"
)

// Bug is what is wrong with the operator.
type Bug int

// The bugs.
const (
	Sound Bug = iota
	// DropsErrors never retries a failed write.
	DropsErrors
	// Remembers keeps a map entry for every object that it has seen.
	Remembers
)

// Program returns the operator.
func Program(bug Bug) sim.Program {
	return sim.Manager(scheme.Scheme, func(mgr ctrl.Manager) error {
		reconciler := &Reconciler{Client: mgr.GetClient(), bug: bug, seen: map[ctrl.Request]bool{}}
		return ctrl.NewControllerManagedBy(mgr).For(&corev1.ConfigMap{}).Owns(&corev1.Secret{}).Complete(reconciler)
	})
}

// Reconciler does the mirroring.
type Reconciler struct {
	client.Client
	bug  Bug
	seen map[ctrl.Request]bool
}

// Reconcile brings one Secret up to date.
func (r *Reconciler) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	if r.bug == Remembers {
		r.seen[request] = true
	}
	var source corev1.ConfigMap
	if err := r.Get(ctx, request.NamespacedName, &source); err != nil || source.DeletionTimestamp != nil {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: source.Namespace, Name: source.Name}}
	_, err := controllerutil.CreateOrUpdate(ctx, r.Client, secret, func() error {
		secret.Data = map[string][]byte{"colour": []byte(source.Data["colour"])}
		return ctrl.SetControllerReference(&source, secret, r.Scheme())
	})
	if r.bug == DropsErrors {
		err = nil
	}
	return ctrl.Result{}, err
}
