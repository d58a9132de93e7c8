package fields

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/squall/squall/sim/trace"
)

// Marks returns the stage that an object's status is at, as triggers and steps name
// it: its phases, such as phase=Running, and then its conditions, such as Ready=True.
func Marks(object trace.Object) []string {
	if pod, ok := object.(*corev1.Pod); ok {
		return podMarks(pod)
	}
	phases, conditions := phasesAndConditions(object)
	return append(phases, conditions...)
}

// Phase returns the first of an object's marks that is not a condition, or "".
func Phase(object trace.Object) string {
	if phases, _ := phasesAndConditions(object); len(phases) > 0 {
		return phases[0]
	}
	return ""
}

func phasesAndConditions(object trace.Object) (phases, conditions []string) {
	for path, value := range StatusOf(object) {
		if kind, ok := Condition(path); ok && strings.Count(path, "[") == 1 {
			conditions = append(conditions, kind+"="+value)
		} else if IsState(path, value) && !IsPast(path) && !strings.Contains(path, "[") && !HasDigit(path) {
			phases = append(phases, strings.TrimPrefix(path, "status.")+"="+value)
		}
	}
	slices.Sort(phases)
	slices.Sort(conditions)
	return phases, conditions
}

// podMarks leaves out the conditions that only lead up to Ready.
func podMarks(pod *corev1.Pod) []string {
	marks := []string{"phase=" + string(pod.Status.Phase)}
	for _, c := range pod.Status.Conditions {
		if c.Type == corev1.PodReady {
			marks = append(marks, "Ready="+string(c.Status))
		}
	}
	return marks
}

// NewMarks returns the marks of next that previous, which may be nil, lacks.
func NewMarks(next, previous trace.Object) []string {
	had := Marks(previous)
	return slices.DeleteFunc(Marks(next), func(mark string) bool { return slices.Contains(had, mark) })
}
