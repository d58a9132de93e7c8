package faults

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/squall/squall/internal/aim"
	"github.com/squall/squall/internal/history"
	"github.com/squall/squall/sim/trace"
)

var sidecar = kind{
	name: Sidecar, family: familyUser,
	summary: "A mutating webhook adds a container, a volume and an annotation to new pods, as a service mesh does.",
	takes:   "match.resource match.namespace match.labels",
	check:   onlyResources(pods.Resource),
	arm: func(in *injection) {
		selects := func(ref trace.Ref, pod trace.Object) bool { return in.open && in.Match.Object(ref, pod.GetLabels()) }
		in.world.MutatePods(func(namespace string, pod *corev1.Pod) {
			if selects(trace.Ref{Resource: pods.Resource, Namespace: namespace}, pod) && history.SidecarOf(pod) == nil {
				addSidecar(pod)
			}
		})
		// A create may yet be refused, so only a stored pod is a hit.
		in.world.Observe(func(e *trace.Event) {
			if e.Type == trace.Write && e.Change.Type == watch.Added && selects(e.Change.Ref, e.Change.Object) && history.SidecarOf(e.Change.Object) != nil {
				in.world.After(0, func() { in.fired(trace.Event{Ref: e.Change.Ref}, "a webhook adds a sidecar to %s", e.Change.Ref) })
			}
		})
	},
	at: func(s aim.Site) (first, later []Fault) {
		if s.Type != aim.PodStart {
			return nil, nil
		}
		return list(Fault{Match: s.Match, For: 15 * time.Minute}), nil
	},
}

func addSidecar(pod *corev1.Pod) {
	if len(pod.Spec.Containers) == 0 {
		return
	}
	const name = history.Sidecar
	own := pod.Spec.Containers[0]
	proxy := corev1.Container{
		Name: name, Image: "mesh.squall.test/proxy:1", ImagePullPolicy: corev1.PullIfNotPresent,
		TerminationMessagePath: corev1.TerminationMessagePathDefault, TerminationMessagePolicy: corev1.TerminationMessageReadFile,
		VolumeMounts: []corev1.VolumeMount{{Name: name, MountPath: "/var/run/mesh"}},
		// With these, the policies and quotas that admit the pod still do.
		SecurityContext: own.SecurityContext.DeepCopy(),
		Resources:       corev1.ResourceRequirements{Requests: noneOf(own.Resources.Requests), Limits: noneOf(own.Resources.Limits)},
	}
	if pod.Spec.RestartPolicy == corev1.RestartPolicyAlways {
		pod.Spec.Containers = slices.Insert(pod.Spec.Containers, 0, proxy)
	} else {
		// An ordinary container would keep the pod from ever finishing.
		proxy.RestartPolicy = new(corev1.ContainerRestartPolicyAlways)
		pod.Spec.InitContainers = slices.Insert(pod.Spec.InitContainers, 0, proxy)
	}
	pod.Spec.Volumes = append(pod.Spec.Volumes, corev1.Volume{Name: name, VolumeSource: corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{}}})
	pod.Annotations = withKey(pod.Annotations, "mesh.squall.test/status", "injected")
}

func noneOf(asked corev1.ResourceList) corev1.ResourceList {
	if len(asked) == 0 {
		return nil
	}
	none := corev1.ResourceList{}
	for name := range asked {
		none[name] = resource.MustParse("0")
	}
	return none
}
