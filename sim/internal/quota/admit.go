package quota

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/squall/squall/sim/internal/podspec"
	"github.com/squall/squall/sim/trace"
)

// Admit refuses a write that would take a namespace over one of its quotas. old is
// nil on a create. A quota holds from when the controller has put it in its status.
func Admit(subject schema.GroupResource, object, old trace.Object, list func(trace.Ref) []trace.Object) error {
	for _, stored := range list(trace.Ref{Resource: "resourcequotas", Namespace: object.GetNamespace()}) {
		q := stored.(*corev1.ResourceQuota)
		wanted := Usage(q, subject, object)
		if pod, ok := object.(*corev1.Pod); ok && old == nil && wanted != nil {
			if missing := undeclared(&pod.Spec, q.Status.Hard); missing != "" {
				return fmt.Errorf("failed quota: %s: must specify %s", q.Name, missing)
			}
		}
		if old != nil && wanted != nil {
			for name, quantity := range Usage(q, subject, old) {
				quantity = quantity.DeepCopy()
				quantity.Neg()
				podspec.Add(wanted, corev1.ResourceList{name: quantity})
			}
		}
		if err := fits(q, wanted, list); err != nil {
			return err
		}
	}
	return nil
}

func fits(q *corev1.ResourceQuota, wanted corev1.ResourceList, list func(trace.Ref) []trace.Object) error {
	hard := corev1.ResourceList{}
	for name, limit := range q.Status.Hard {
		if more := wanted[name]; more.Sign() > 0 {
			hard[name] = limit
		}
	}
	used := Used(q, hard, list)
	after := maps.Clone(used)
	podspec.Add(after, wanted)
	exceeded := slices.DeleteFunc(slices.Sorted(maps.Keys(hard)), func(name corev1.ResourceName) bool {
		limit := hard[name]
		return limit.Cmp(after[name]) >= 0
	})
	if len(exceeded) == 0 {
		return nil
	}
	show := func(amounts corev1.ResourceList) string {
		var items []string
		for _, name := range exceeded {
			amount := amounts[name]
			items = append(items, fmt.Sprintf("%s=%s", name, amount.String()))
		}
		return strings.Join(items, ",")
	}
	return fmt.Errorf("exceeded quota: %s, requested: %s, used: %s, limited: %s", q.Name, show(wanted), show(used), show(hard))
}

// undeclared names the containers that leave out CPU or memory that the quota limits.
func undeclared(spec *corev1.PodSpec, hard corev1.ResourceList) string {
	if podspec.SharesResources(spec) {
		return ""
	}
	var items []string
	for _, name := range slices.Sorted(maps.Keys(hard)) {
		bare, isLimit := strings.CutPrefix(strings.TrimPrefix(string(name), "requests."), "limits.")
		if bare != "cpu" && bare != "memory" {
			continue
		}
		var lacking []string
		for container := range podspec.Containers(spec) {
			declared := container.Resources.Requests
			if isLimit {
				declared = container.Resources.Limits
			}
			if _, ok := declared[corev1.ResourceName(bare)]; !ok {
				lacking = append(lacking, container.Name)
			}
		}
		if slices.Sort(lacking); len(lacking) > 0 {
			items = append(items, fmt.Sprintf("%s for: %s", name, strings.Join(lacking, ",")))
		}
	}
	return strings.Join(items, "; ")
}
