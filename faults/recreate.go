package faults

import (
	"maps"

	batchv1 "k8s.io/api/batch/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/squall/squall/internal/aim"
	"github.com/squall/squall/sim/trace"
)

var recreate = kind{
	name: Recreate, family: familyUser, once: true,
	summary: "The user deletes an object and, once it is gone, makes another of the same name.",
	takes:   selectsObjects + "skip down",
	check:   wholeObjects,
	arm:     func(in *injection) { in.strikeUserObject(in.replace) },
	at: func(s aim.Site) (first, later []Fault) {
		if s.Owner == nil {
			return nil, nil
		}
		return nil, list(from(s.Moment, Fault{Match: *s.Owner}))
	},
}

func (in *injection) replace(created *trace.Change) bool {
	ref, wanted := created.Ref, true
	create := func() {
		in.insist(func() error {
			if !wanted {
				return nil
			}
			namesake, err := in.namesake(created)
			if err == nil {
				_, err = in.world.Create(trace.User, ref, namesake)
			}
			return err
		})
	}
	in.world.Observe(func(e *trace.Event) {
		switch {
		case e.Type == trace.Step && e.Name == "delete" && e.Ref == ref:
			wanted = false // the workload has the last word
		case e.Type == trace.Write && e.Change.Type == watch.Deleted && e.Change.UID == created.UID:
			in.world.After(0, func() {
				if in.Down == 0 {
					create()
					return
				}
				in.undoAfter(in.Down, create)
			})
		}
	})
	in.fired(trace.Event{Process: trace.User, Ref: ref}, "the user deletes %s, to make another of that name", ref)
	in.deleteAsUser(ref)
	return true
}

// namesake is the object as the user last wrote it, less what others added.
func (in *injection) namesake(created *trace.Change) (trace.Object, error) {
	last := created.Object
	for e := range in.trace.Of(trace.Write) {
		if e.Process == trace.User && e.Change.UID == created.UID && aim.Verb(e.Change) == "update" {
			last = e.Change.Object
		}
	}
	last = last.DeepCopyObject().(trace.Object)
	if job, ok := last.(*batchv1.Job); ok && (job.Spec.ManualSelector == nil || !*job.Spec.ManualSelector) {
		// The server made these from the old UID.
		job.Spec.Selector = nil
		for _, key := range []string{batchv1.ControllerUidLabel, "controller-uid"} {
			delete(job.Labels, key)
			delete(job.Spec.Template.Labels, key)
		}
	}
	content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(last)
	if err != nil {
		return nil, err
	}
	delete(content, "metadata")
	delete(content, "status")
	fresh := &unstructured.Unstructured{Object: content}
	fresh.SetName(created.Name)
	fresh.SetNamespace(created.Namespace)
	fresh.SetLabels(withKey(last.GetLabels(), markOther, ""))
	fresh.SetAnnotations(maps.Clone(created.Object.GetAnnotations()))
	fresh.SetFinalizers(created.Object.GetFinalizers())
	fresh.SetOwnerReferences(created.Object.GetOwnerReferences())
	return fresh, nil
}
