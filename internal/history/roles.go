package history

import (
	"slices"
	"strings"

	"github.com/squall/squall/sim/trace"
)

// OtherWriter is the controller that faults bring in to race the operator.
const OtherWriter = "other-writer"

// PreviousRelease is the writer of what an operator had made in a cluster that is restored.
const PreviousRelease = "previous-release"

// FaultMark starts the labels, annotations and finalizers that faults leave on objects for a while.
const FaultMark = "faults.squall.test/"

// Bookkeeping reports whether a resource is written all the time by healthy programs.
func Bookkeeping(ref trace.Ref) bool { return ref.Resource == "leases" || ref.Resource == "events" }

// Scenery reports whether a resource is the cluster itself, which nobody asks an operator for.
func Scenery(ref trace.Ref) bool {
	return ref.Resource == "namespaces" || ref.Resource == "nodes" || ref.Resource == "customresourcedefinitions"
}

// Scaffolding reports whether a resource is scenery, or configures the cluster.
func Scaffolding(ref trace.Ref) bool {
	groups := []string{"admissionregistration.k8s.io", "rbac.authorization.k8s.io", "storage.k8s.io", "scheduling.k8s.io"}
	return Scenery(ref) || slices.Contains(groups, ref.Group) || ref.Group == "" && ref.Resource == "serviceaccounts"
}

// Supporting reports whether a user's object of this resource is there for the sake of others.
func Supporting(ref trace.Ref) bool {
	core := []string{"secrets", "configmaps", "services", "persistentvolumeclaims", "persistentvolumes"}
	return Scaffolding(ref) || ref.Group == "" && slices.Contains(core, ref.Resource) || ref.Group == "networking.k8s.io" && ref.Resource == "networkpolicies"
}

// IsOperator reports whether a process is an operator.
func (h *History) IsOperator(process string) bool { return h.Role(process) == trace.RoleOperator }

// IsOutsider reports whether a writer acts for the user: the workload, a client
// or the concurrent writer of a fault.
func (h *History) IsOutsider(writer string) bool {
	return writer == trace.User || writer == OtherWriter || h.Role(writer) == trace.RoleClient
}

// IsProgram reports whether a writer is an operator or a container's program.
func (h *History) IsProgram(writer string) bool {
	role := h.Role(writer)
	return role == trace.RoleOperator || role == trace.RoleContainer || writer == PreviousRelease
}

// Who names a process in a sentence.
func (h *History) Who(process string) string {
	if process == string(h.Role(process)) {
		return "the " + process
	}
	return process
}

// OnlyMarks reports whether a write did nothing but add or remove a fault's annotation.
func OnlyMarks(change *trace.Change) bool {
	if change.Previous == nil || change.Object.GetGeneration() != change.Previous.GetGeneration() {
		return false
	}
	before, after := change.Previous.GetAnnotations(), change.Object.GetAnnotations()
	for _, annotations := range []map[string]string{before, after} {
		for key := range annotations {
			if strings.HasPrefix(key, FaultMark) && before[key] != after[key] {
				return true
			}
		}
	}
	return false
}
