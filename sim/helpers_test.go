package sim_test

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/kubernetes/scheme"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"

	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/trace"
)

// podKeeper keeps one pod for each ConfigMap.
type podKeeper struct {
	client.Client
	// extra runs at the start of each reconcile of a ConfigMap that exists.
	extra func(ctx context.Context, r *podKeeper, owner *corev1.ConfigMap)
	seen  map[client.ObjectKey]int
}

func (r *podKeeper) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	var owner corev1.ConfigMap
	if err := r.Get(ctx, request.NamespacedName, &owner); err != nil {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	if r.extra != nil {
		r.extra(ctx, r, &owner)
	}
	child := pod(owner.Name, "idle")
	if r.Get(ctx, request.NamespacedName, child) == nil {
		return ctrl.Result{}, nil
	}
	if err := ctrl.SetControllerReference(&owner, child, r.Scheme()); err != nil {
		return ctrl.Result{}, err
	}
	return ctrl.Result{}, client.IgnoreAlreadyExists(r.Create(ctx, child))
}

func keeper(workers int, extra func(context.Context, *podKeeper, *corev1.ConfigMap)) sim.Program {
	return sim.Manager(scheme.Scheme, func(mgr ctrl.Manager) error {
		return ctrl.NewControllerManagedBy(mgr).For(&corev1.ConfigMap{}).Owns(&corev1.Pod{}).
			WithOptions(controller.Options{MaxConcurrentReconciles: workers}).
			Complete(&podKeeper{Client: mgr.GetClient(), extra: extra, seen: map[client.ObjectKey]int{}})
	})
}

func with(program sim.Program) sim.Options {
	return sim.Options{Operators: []sim.Operator{{Program: program}}}
}

func meta(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: "default", Name: name, Labels: map[string]string{"app": name}}
}

func configMap(name string) *corev1.ConfigMap { return &corev1.ConfigMap{ObjectMeta: meta(name)} }

func pod(name, image string) *corev1.Pod {
	return &corev1.Pod{ObjectMeta: meta(name), Spec: corev1.PodSpec{
		RestartPolicy: corev1.RestartPolicyNever, Containers: []corev1.Container{{Name: "main", Image: image}},
	}}
}

func livePod(w *sim.World, name string) *corev1.Pod {
	found, _ := w.Trace().Live()[trace.Ref{Resource: "pods", Namespace: "default", Name: name}].(*corev1.Pod)
	return found
}

func clientset(p *sim.Process) *kubernetes.Clientset { return kubernetes.NewForConfigOrDie(p.Config()) }

// named returns the events of a type with a name.
func named(record *trace.Trace, typ trace.Type, name string) []*trace.Event {
	return slices.DeleteFunc(slices.Collect(record.Of(typ)), func(e *trace.Event) bool { return e.Name != name })
}
