package faults

import (
	"maps"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/squall/squall/internal/aim"
	"github.com/squall/squall/sim/trace"
)

var childEdit = kind{
	name: ChildEdit, family: familyUser, once: true,
	summary: "Somebody changes a field that the operator set in one of its children.",
	takes:   selectsObjects + "skip",
	check:   wholeObjects,
	arm: func(in *injection) {
		in.strikeChild(func(created *trace.Change) bool {
			field := drift(in.world.Get(created.Ref).DeepCopyObject())
			if field == "" {
				return false
			}
			in.fired(trace.Event{Process: trace.User, Ref: created.Ref}, "the user changes %s of the child %s", field, created.Ref)
			in.insist(func() error { return in.change(trace.User, created.Ref, func(o trace.Object) { drift(o) }) })
			return true
		})
	},
	at: func(s aim.Site) (first, later []Fault) {
		if s.Type != aim.Child || drift(s.Write.Object.DeepCopyObject()) == "" {
			return nil, nil
		}
		return list(from(s.Moment, Fault{Match: s.Match})), nil
	},
}

// drift changes one field that a maker of such an object must set, and names it. For other kinds it returns "".
func drift(object runtime.Object) (field string) {
	const mark = "squall-drift"
	retag := func(template *corev1.PodTemplateSpec) string {
		template.Spec.Containers[0].Image += "-" + mark
		return "the image"
	}
	switch o := object.(type) {
	case *appsv1.Deployment:
		return retag(&o.Spec.Template)
	case *appsv1.StatefulSet:
		return retag(&o.Spec.Template)
	case *appsv1.DaemonSet:
		return retag(&o.Spec.Template)
	case *corev1.ConfigMap:
		for _, key := range slices.Sorted(maps.Keys(o.Data)) {
			o.Data[key] += "\n"
			return "data." + key
		}
	case *corev1.Service:
		if len(o.Spec.Ports) > 0 {
			o.Spec.Ports[0].TargetPort = intstr.FromString(mark)
			return "the target port"
		}
	case *rbacv1.Role:
		if len(o.Rules) > 0 {
			o.Rules = o.Rules[1:]
			return "the rules"
		}
	case *rbacv1.RoleBinding:
		if len(o.Subjects) > 0 {
			o.Subjects[0].Name = mark
			return "the subject"
		}
	}
	return ""
}
