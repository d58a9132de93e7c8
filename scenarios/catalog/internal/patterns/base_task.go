package patterns

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/squall/squall/sim"
)

// The phases of a Task. A new one has none.
const (
	phaseSubmitted = "Submitted"
	phaseRunning   = "Running"
	phaseSucceeded = "Succeeded"
	phaseFailed    = "Failed"
)

const driverSuffix = "-driver"

// taskReconciler submits a Task's driver, and then follows it to its end.
type taskReconciler struct {
	client.Client
	// live reads from the API server, past the cache.
	live client.Reader

	driver func(*Task) *corev1.Pod
	// onClash and onError take a create that met a pod of that name, and one that failed otherwise.
	onClash func(context.Context, *taskReconciler, *Task) (TaskStatus, error)
	onError func(error) (TaskStatus, error)
	// find returns nil if the driver is lost.
	find   func(context.Context, *taskReconciler, *Task) (*corev1.Pod, error)
	assess func(*corev1.Pod) TaskStatus
}

func newTaskReconciler(mgr manager.Manager) *taskReconciler {
	return &taskReconciler{
		Client: mgr.GetClient(), live: mgr.GetAPIReader(),
		driver: ownedDriver, onClash: adoptOnClash, onError: retryOnError, find: findConfirmed, assess: assessWithReasons,
	}
}

// taskOperator runs the sound reconciler with one part replaced.
func taskOperator(replace func(*taskReconciler)) sim.Program {
	return sim.Manager(scheme, func(mgr manager.Manager) error {
		r := newTaskReconciler(mgr)
		replace(r)
		return watchChildren(mgr).For(&Task{}).Complete(r)
	})
}

func (r *taskReconciler) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	task := &Task{}
	if err := r.Get(ctx, request.NamespacedName, task); err != nil || task.DeletionTimestamp != nil {
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	status, err := r.advance(ctx, task)
	if err != nil || status == task.Status {
		return reconcile.Result{}, err
	}
	task.Status = status
	return reconcile.Result{}, client.IgnoreNotFound(r.Status().Update(ctx, task))
}

func (r *taskReconciler) advance(ctx context.Context, task *Task) (TaskStatus, error) {
	switch task.Status.Phase {
	case "":
		return r.submit(ctx, task)
	case phaseSucceeded, phaseFailed:
		return task.Status, nil
	}
	pod, err := r.find(ctx, r, task)
	if pod == nil {
		return TaskStatus{phaseFailed, "DriverLost"}, err
	}
	return r.assess(pod), nil
}

func (r *taskReconciler) submit(ctx context.Context, task *Task) (TaskStatus, error) {
	switch err := r.Create(ctx, r.driver(task)); {
	case err == nil:
		return TaskStatus{Phase: phaseSubmitted}, nil
	case apierrors.IsAlreadyExists(err):
		return r.onClash(ctx, r, task)
	default:
		return r.onError(fmt.Errorf("create the driver: %w", err))
	}
}

// getDriver returns nil if there is no driver, or only that of an earlier namesake.
func getDriver(ctx context.Context, reader client.Reader, task *Task) (*corev1.Pod, error) {
	pod := &corev1.Pod{}
	if err := reader.Get(ctx, client.ObjectKey{Namespace: task.Namespace, Name: task.Name + driverSuffix}, pod); err != nil {
		return nil, client.IgnoreNotFound(err)
	}
	if owner := metav1.GetControllerOf(pod); owner != nil && owner.UID != task.UID {
		return nil, nil
	}
	return pod, nil
}

func bareDriver(task *Task) *corev1.Pod {
	pod := &corev1.Pod{
		ObjectMeta: childMeta(task, driverSuffix),
		Spec:       corev1.PodSpec{RestartPolicy: corev1.RestartPolicyNever, Containers: []corev1.Container{{Name: "main", Image: task.Spec.Image}}},
	}
	pod.Annotations = task.Spec.PodAnnotations
	if task.Spec.InitImage != "" {
		pod.Spec.InitContainers = []corev1.Container{{Name: "user-init", Image: task.Spec.InitImage}}
	}
	return pod
}

func ownedDriver(task *Task) *corev1.Pod {
	pod := bareDriver(task)
	pod.OwnerReferences = controlledBy(task, "Task")
	return pod
}
