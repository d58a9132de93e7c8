package aim

import (
	"encoding/json"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/squall/squall/internal/history/fields"
	"github.com/squall/squall/sim/trace"
)

// What a write sets beside the marks of a status.
const (
	addsFinalizer    = "finalizer=added"
	removesFinalizer = "finalizer=removed"
)

// Sets returns what a request would change in the stored object, which may be nil, as [trace.Match] names it.
func Sets(call *trace.Call, stored trace.Object) []string {
	if stored == nil || call.Verb != "update" && call.Verb != "patch" {
		return nil
	}
	sent := &unstructured.Unstructured{}
	if body, err := call.JSON(); err != nil || json.Unmarshal(body, &sent.Object) != nil {
		return nil // A JSON patch is a list, and is told apart by its function alone.
	}
	if call.Subresource == "status" {
		return fields.NewMarks(sent, stored)
	}
	if _, named, _ := unstructured.NestedFieldNoCopy(sent.Object, "metadata", "finalizers"); !named && call.Verb == "patch" {
		return nil
	}
	return finalizerMarks(sent, stored)
}

func finalizerMarks(next, previous trace.Object) []string {
	switch before, after := len(previous.GetFinalizers()), len(next.GetFinalizers()); {
	case after > before:
		return []string{addsFinalizer}
	case after < before && Terminating(previous):
		return []string{removesFinalizer}
	}
	return nil
}

// changed is [Sets] for a committed write.
func changed(change *trace.Change) []string {
	switch {
	case change.Previous == nil:
		return nil
	case change.Type == watch.Deleted && len(change.Previous.GetFinalizers()) > 0:
		return []string{removesFinalizer}
	}
	return append(fields.NewMarks(change.Object, change.Previous), finalizerMarks(change.Object, change.Previous)...)
}

// SelectsWrite reports whether e is a committed write that m selects.
func SelectsWrite(m trace.Match, e *trace.Event) bool {
	if e.Type != trace.Write {
		return false
	}
	write := trace.Call{Process: e.Process, Verb: Verb(e.Change), Ref: e.Change.Ref, Labels: e.Change.Object.GetLabels()}
	if e.Call != nil {
		write.Subresource, write.Function = e.Call.Subresource, e.Call.Function
		if m.Verb == "patch" {
			write.Verb = e.Call.Verb
		}
	}
	return m.Call(&write) && (m.Sets == "" || slices.Contains(changed(e.Change), m.Sets))
}

// Verb names a write by its effect. Both the start of a deletion and its end are a delete.
func Verb(c *trace.Change) string {
	switch {
	case c.Type == watch.Added:
		return "create"
	case c.Type == watch.Deleted, Terminating(c.Object) && c.Previous != nil && !Terminating(c.Previous):
		return "delete"
	default:
		return "update"
	}
}

// Terminating reports whether an object's deletion has begun.
func Terminating(o trace.Object) bool { return o.GetDeletionTimestamp() != nil }

// Deletable reports whether a namespace is not one of the cluster's own.
func Deletable(namespace string) bool {
	return namespace != "" && namespace != metav1.NamespaceDefault && !strings.HasPrefix(namespace, "kube-")
}
