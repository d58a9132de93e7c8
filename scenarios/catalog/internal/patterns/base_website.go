package patterns

import (
	"context"

	appsv1 "k8s.io/api/apps/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/squall/squall/sim"
)

// websiteReconciler is the operator of a Website. A pattern replaces one of its parts.
type websiteReconciler struct {
	client.Client
	live client.Reader

	// access returns the kinds to watch, of those that give the servers their permissions.
	access     func() []client.Object
	logLevel   func(WebsiteSpec) string
	tolerate   func(WebsiteSpec, *corev1.PodSpec)
	size       func(WebsiteSpec, *appsv1.DeploymentSpec)
	selectPods podSelector
}

// websiteOperator runs the correct reconciler, as changed by vary.
func websiteOperator(vary func(*websiteReconciler)) sim.Program {
	return sim.Manager(scheme, func(mgr manager.Manager) error {
		r := &websiteReconciler{
			Client: mgr.GetClient(), live: mgr.GetAPIReader(),
			access: allAccessKinds, logLevel: levelOrDefault, tolerate: copyTolerations, size: leaveSizeToAutoscaler, selectPods: ifNew(selectByOwner),
		}
		vary(r)
		b := builder.ControllerManagedBy(mgr).For(&Website{})
		for _, kind := range append(r.access(), &appsv1.Deployment{}, &autoscalingv2.HorizontalPodAutoscaler{}) {
			b = b.Watches(kind, enqueueOwner)
		}
		return b.Complete(r)
	})
}

func (r *websiteReconciler) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	site := &Website{}
	if err := r.Get(ctx, request.NamespacedName, site); err != nil || site.DeletionTimestamp != nil {
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	for _, step := range []func(context.Context, *Website) error{r.syncAccess, r.syncAutoscaler, r.syncServers} {
		if err := step(ctx, site); err != nil {
			return reconcile.Result{}, err
		}
	}
	return reconcile.Result{}, nil
}

func (r *websiteReconciler) syncAccess(ctx context.Context, site *Website) error {
	if err := r.ensure(ctx, site, &corev1.ServiceAccount{ObjectMeta: childMeta(site, "")}, func() {}); err != nil {
		return err
	}
	role := &rbacv1.Role{ObjectMeta: childMeta(site, "")}
	if err := r.ensure(ctx, site, role, func() {
		role.Rules = []rbacv1.PolicyRule{{APIGroups: []string{""}, Resources: []string{"configmaps"}, Verbs: []string{"get"}}}
	}); err != nil {
		return err
	}
	binding := &rbacv1.RoleBinding{ObjectMeta: childMeta(site, "")}
	return r.ensure(ctx, site, binding, func() {
		binding.RoleRef = rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: "Role", Name: site.Name}
		binding.Subjects = []rbacv1.Subject{{Kind: rbacv1.ServiceAccountKind, Namespace: site.Namespace, Name: site.Name}}
	})
}

func (r *websiteReconciler) syncAutoscaler(ctx context.Context, site *Website) error {
	autoscaler := &autoscalingv2.HorizontalPodAutoscaler{ObjectMeta: childMeta(site, "")}
	if site.Spec.Autoscaling == nil {
		if err := r.Get(ctx, client.ObjectKeyFromObject(autoscaler), autoscaler); err != nil || !metav1.IsControlledBy(autoscaler, site) {
			return client.IgnoreNotFound(err)
		}
		return deleteUnwanted(ctx, r.Client, r.live, site, autoscaler)
	}
	return r.ensure(ctx, site, autoscaler, func() {
		autoscaler.Spec.ScaleTargetRef = autoscalingv2.CrossVersionObjectReference{APIVersion: "apps/v1", Kind: "Deployment", Name: site.Name}
		autoscaler.Spec.MaxReplicas = site.Spec.Autoscaling.MaxReplicas
	})
}

func (r *websiteReconciler) syncServers(ctx context.Context, site *Website) error {
	deployment := &appsv1.Deployment{ObjectMeta: childMeta(site, "")}
	if err := r.ensure(ctx, site, deployment, func() {
		pod := &deployment.Spec.Template.Spec
		if deployment.UID == "" {
			pod.Containers = []corev1.Container{{Name: "server"}}
		}
		r.selectPods(site, deployment)
		pod.ServiceAccountName = site.Name
		pod.Containers[0].Image, pod.Containers[0].Args = "server", []string{"--log-level=" + r.logLevel(site.Spec)}
		r.tolerate(site.Spec, pod)
		r.size(site.Spec, &deployment.Spec)
	}); err != nil {
		return err
	}
	status := WebsiteStatus{Phase: "Progressing"}
	if rolledOut(deployment) {
		status.Phase = "Ready"
	}
	if status == site.Status {
		return nil
	}
	site.Status = status
	return client.IgnoreNotFound(r.Status().Update(ctx, site))
}

func rolledOut(d *appsv1.Deployment) bool {
	wanted := *d.Spec.Replicas
	return d.Status.ObservedGeneration == d.Generation && d.Status.Replicas == wanted && d.Status.UpdatedReplicas == wanted && d.Status.ReadyReplicas == wanted
}

func (r *websiteReconciler) ensure(ctx context.Context, site *Website, child client.Object, shape func()) error {
	_, err := controllerutil.CreateOrUpdate(ctx, r.Client, child, func() error {
		shape()
		return controllerutil.SetControllerReference(site, child, scheme)
	})
	return err
}
