package edits

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
)

func adds(item func(marker string) map[string]any) func(*field) []change {
	return func(f *field) []change { return append([]change{f.add(item(f.marker()))}, f.removals()...) }
}

func setsNumber(key string, low, high int64) func(*field) []change {
	return func(f *field) []change { return []change{f.set(put(f.object(), key, f.unusual(low, high)))} }
}

func containerChanges(f *field) []change {
	// A pod whose only container is an invented one is not the author's pod.
	if f.name == "ephemeralContainers" || f.value == nil && f.name == "containers" && f.parent.kind() != nil {
		return nil
	}
	return []change{f.add(map[string]any{"name": f.marker(), "image": f.marker()})}
}

// nodeSelectorChanges cannot use a marker, which no node has.
func nodeSelectorChanges(f *field) []change {
	if f.object()[corev1.LabelOSStable] != nil {
		return nil
	}
	return []change{f.addEntry(corev1.LabelOSStable, "linux")}
}

func spreadChanges(f *field) []change {
	if f.value != nil {
		return f.removals() // a second rule for one key is invalid
	}
	return []change{f.add(map[string]any{
		"maxSkew": int64(1), "topologyKey": corev1.LabelHostname, "whenUnsatisfiable": "ScheduleAnyway", "labelSelector": matching(f),
	})}
}

func matching(f *field) map[string]any {
	return map[string]any{"matchLabels": map[string]any{f.marker(): f.marker()}}
}

const preferred = "preferredDuringSchedulingIgnoredDuringExecution"

// withPreference adds to a node or pod affinity a wish, which rules out no node.
func withPreference(f *field) map[string]any {
	terms := f.child(preferred)
	if terms == nil {
		return f.object()
	}
	term := map[string]any{"weight": f.unusual(10, 90)}
	if terms.item(0).has("podAffinityTerm") {
		term["podAffinityTerm"] = map[string]any{"topologyKey": corev1.LabelHostname, "labelSelector": matching(f)}
	} else {
		term["preference"] = map[string]any{"matchExpressions": []any{map[string]any{"key": f.marker(), "operator": "DoesNotExist"}}}
	}
	return put(f.object(), preferred, append(slices.Clone(terms.list()), term))
}

// tooManyCPUs is more than any node has.
const tooManyCPUs = "1000003"

func resourceChanges(f *field) []change {
	requests, limits := f.child("requests").object(), f.child("limits").object()
	both := func(requests, limits map[string]any) map[string]any {
		return put(put(f.object(), "requests", requests), "limits", limits)
	}
	if requests["storage"] != nil {
		return []change{f.to("grow", put(f.object(), "requests", put(requests, "storage", plus(requests["storage"], f.mebibytes()))))}
	}
	// Requests and limits rise together, so that neither passes the other.
	newRequests, newLimits := requests, limits
	for name, more := range map[string]string{"cpu": fmt.Sprint(f.unusual(110, 190), "m"), "memory": f.mebibytes()} {
		newRequests = put(newRequests, name, plus(requests[name], more))
		base := limits[name]
		if base == nil {
			base = requests[name]
		}
		newLimits = put(newLimits, name, plus(base, more))
	}
	changes := []change{f.set(both(newRequests, newLimits))}
	if f.parent.value != nil {
		changes = append(changes, f.breakage("request", both(put(requests, "cpu", tooManyCPUs), put(limits, "cpu", tooManyCPUs))))
	}
	if requests != nil && limits != nil {
		changes = append(changes, f.to("remove", put(f.object(), "limits", nil)))
	}
	return changes
}

func claimChanges(f *field) []change {
	resources := f.child("resources")
	requests, _ := resources.object()["requests"].(map[string]any)
	grown := put(resources.object(), "requests", put(requests, "storage", plus(requests["storage"], f.mebibytes())))
	if f.value != nil {
		return []change{f.to("grow", put(f.object(), "resources", grown))}
	}
	return []change{f.set(map[string]any{"accessModes": []any{"ReadWriteOnce"}, "resources": grown})}
}

func (f *field) mebibytes() string { return fmt.Sprint(f.unusual(1100, 1900), "Mi") }

// plus adds to a quantity of the sample's, which counts as zero if it is missing.
func plus(quantity any, more string) string {
	sum := resource.MustParse(more)
	if had, err := resource.ParseQuantity(fmt.Sprint(quantity)); err == nil {
		sum.Add(had)
	}
	return sum.String()
}
