// Package controller is the Widget operator. It knows nothing of Squall.
package controller

import (
	"context"
	"errors"
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	shopv1 "github.com/squall/squall/examples/quickstart/api/v1"
)

// WidgetReconciler keeps one Deployment for each Widget.
type WidgetReconciler struct {
	client.Client
}

// SetupWithManager adds the controller to a manager.
func (r *WidgetReconciler) SetupWithManager(mgr ctrl.Manager) error {
	return ctrl.NewControllerManagedBy(mgr).For(&shopv1.Widget{}).Owns(&appsv1.Deployment{}).Complete(r)
}

// Reconcile brings a Widget's Deployment, and then its status, up to date.
func (r *WidgetReconciler) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	var widget shopv1.Widget
	if err := r.Get(ctx, request.NamespacedName, &widget); err != nil || !widget.DeletionTimestamp.IsZero() {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	deployment, err := r.ensureDeployment(ctx, &widget)
	if apierrors.IsInvalid(err) {
		// Only the user can put this right, such as a name that is too long for a label.
		refused := metav1.Condition{Type: shopv1.Ready, Status: metav1.ConditionFalse, Reason: "Invalid", Message: err.Error(), ObservedGeneration: widget.Generation}
		err = errors.Join(err, r.updateStatus(ctx, &widget, 0, refused))
	}
	if err != nil {
		return ctrl.Result{}, err
	}
	return ctrl.Result{}, r.updateStatus(ctx, &widget, deployment.Status.ReadyReplicas, readiness(&widget, deployment))
}

// ensureDeployment sets only its own fields, so the server's defaults never look like a change.
func (r *WidgetReconciler) ensureDeployment(ctx context.Context, widget *shopv1.Widget) (*appsv1.Deployment, error) {
	deployment := &appsv1.Deployment{ObjectMeta: metav1.ObjectMeta{Namespace: widget.Namespace, Name: widget.Name}}
	_, err := ctrl.CreateOrUpdate(ctx, r.Client, deployment, func() error {
		if deployment.CreationTimestamp.IsZero() {
			labels := map[string]string{"shop.example.com/widget": widget.Name}
			deployment.Spec.Selector = &metav1.LabelSelector{MatchLabels: labels}
			deployment.Spec.Template.Labels = labels
			deployment.Spec.Template.Spec.Containers = []corev1.Container{{Name: "main"}}
		}
		deployment.Spec.Replicas = &widget.Spec.Replicas
		deployment.Spec.Template.Spec.Containers[0].Image = widget.Spec.Image
		return ctrl.SetControllerReference(widget, deployment, r.Scheme())
	})
	return deployment, err
}

func (r *WidgetReconciler) updateStatus(ctx context.Context, widget *shopv1.Widget, replicas int32, ready metav1.Condition) error {
	before := widget.Status.DeepCopy()
	widget.Status.ReadyReplicas = replicas
	meta.SetStatusCondition(&widget.Status.Conditions, ready)
	if equality.Semantic.DeepEqual(before, &widget.Status) {
		return nil
	}
	return r.Status().Update(ctx, widget)
}

func readiness(widget *shopv1.Widget, deployment *appsv1.Deployment) metav1.Condition {
	want, have := widget.Spec.Replicas, deployment.Status
	ready := metav1.Condition{
		Type: shopv1.Ready, Status: metav1.ConditionFalse, Reason: "RollingOut", ObservedGeneration: widget.Generation,
		Message: fmt.Sprintf("%d of %d replicas are ready", have.ReadyReplicas, want),
	}
	if have.ObservedGeneration == deployment.Generation && have.Replicas == want && have.UpdatedReplicas == want && have.ReadyReplicas == want {
		ready.Status, ready.Reason = metav1.ConditionTrue, "RolledOut"
	}
	return ready
}
