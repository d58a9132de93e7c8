package scenarios

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/utils/ptr"

	"github.com/squall/squall/internal/history/fields"
	"github.com/squall/squall/internal/samples"
	"github.com/squall/squall/sim/trace"
)

const (
	churnRounds       = 3
	defaultChurnTimes = 3
	// patience is how long the user keeps trying, or waits for an object to go.
	patience = 20 * time.Minute
)

// locate returns where an object is stored, and its name for a story.
func (p *player) locate(object *unstructured.Unstructured) (ref trace.Ref, title string) {
	ref, namespaced, _ := p.levers.Resource(object.GroupVersionKind().GroupKind())
	ref.Name, title = object.GetName(), object.GetKind()+" "+object.GetName()
	if namespaced {
		ref.Namespace = cmp.Or(object.GetNamespace(), metav1.NamespaceDefault)
		title = object.GetKind() + " " + ref.Namespace + "/" + ref.Name
	}
	return ref, title
}

// until runs the world, in steps that grow, until done or patience runs out.
func (p *player) until(done func() bool) bool {
	giveUp := p.levers.Elapsed() + patience
	for pause := 5 * time.Millisecond; !done(); pause = min(pause*3/2, 10*time.Second) {
		if p.levers.Elapsed() >= giveUp || p.levers.CutShort() {
			return false
		}
		p.world.Advance(pause)
	}
	return true
}

// persist tries a write again while the cluster is unable, rather than unwilling, to take it.
func (p *player) persist(write func() error) (err error) {
	p.until(func() bool {
		err = write()
		return !apierrors.IsInternalError(err) && !apierrors.IsConflict(err) && !apierrors.HasStatusCause(err, "NamespaceTerminating")
	})
	return err
}

func (p *player) apply(object *unstructured.Unstructured, generated bool) error {
	if err := p.levers.CheckFields(object); err != nil {
		return err
	}
	ref, title := p.locate(object)
	gone := p.until(func() bool {
		existing := p.levers.Get(ref)
		return existing == nil || existing.GetDeletionTimestamp() == nil
	})
	if !gone {
		p.note("apply "+title, ref, "it is still being deleted")
		return nil
	}
	var marks map[string]string
	if generated {
		marks = map[string]string{"generated": "true"}
	}
	p.record("apply", ref, title, marks)
	err := p.create(object)
	if err != nil && generated {
		p.note("apply "+title, ref, err.Error())
		return nil
	}
	return err
}

// await stops at the very write, since an operator may pass through a phase in a few milliseconds.
func (p *player) await(object *unstructured.Unstructured, mark string) {
	ref, _ := p.locate(object)
	reached := slices.Contains(fields.Marks(p.levers.Get(ref)), mark)
	p.levers.Observe(func(e *trace.Event) {
		reached = reached || e.Type == trace.Write && e.Change.Ref == ref && slices.Contains(fields.Marks(e.Change.Object), mark)
	})
	p.levers.RunUntil(stepSettleLimit, func() bool { return reached })
}

// withoutStrangeOwners drops the references to owners in another cluster, as kubectl get
// saves them. The garbage collector would take the object at once.
func (p *player) withoutStrangeOwners(object *unstructured.Unstructured) *unstructured.Unstructured {
	owners := slices.DeleteFunc(object.GetOwnerReferences(), func(owner metav1.OwnerReference) bool {
		return !slices.ContainsFunc(slices.Collect(maps.Values(p.world.Trace().Live())), func(o trace.Object) bool { return o.GetUID() == owner.UID })
	})
	if len(owners) == len(object.GetOwnerReferences()) {
		return object
	}
	p.levers.Record(&trace.Event{Type: trace.Note, Message: "a " + object.GetKind() + " names owners that are not in this cluster, and is applied without them"})
	object = object.DeepCopy()
	object.SetOwnerReferences(owners)
	return object
}

// create blames the input only for a refusal that no fault and no earlier step can have caused.
func (p *player) create(object *unstructured.Unstructured) error {
	ref, title := p.locate(object)
	existed := p.levers.Get(ref) != nil
	object = p.withoutStrangeOwners(object)
	err := p.persist(func() error { return p.world.Apply(object) })
	malformed := apierrors.IsInvalid(err) || apierrors.IsBadRequest(err) || ref.Resource == ""
	switch {
	case err == nil:
		return nil
	case !existed && malformed && !strings.Contains(err.Error(), "admission webhook"):
		return err
	default:
		p.note("apply "+title, ref, err.Error())
		return nil
	}
}

func (p *player) edit(object *unstructured.Unstructured, changes map[string]any) error {
	ref, title := p.locate(object)
	patch, err := json.Marshal(changes)
	if err != nil {
		return fmt.Errorf("the patch for %s: %w", title, err)
	}
	// The manifest stands in for the object, which may be stored in another version.
	if edited, err := samples.Patched(object, changes); err == nil {
		if err := p.levers.CheckFields(edited); err != nil {
			return fmt.Errorf("the patch for %s: %w", title, err)
		}
	}
	if existing := p.levers.Get(ref); existing == nil || existing.GetDeletionTimestamp() != nil {
		return nil
	}
	p.record("edit", ref, title+" "+string(patch), nil)
	if err := p.persist(func() error { return p.mergePatch(ref, changes) }); err != nil {
		p.note("edit "+title, ref, err.Error())
	}
	return nil
}

func (p *player) mergePatch(ref trace.Ref, patch samples.Patch) error {
	existing := p.levers.Get(ref)
	if existing == nil {
		return nil
	}
	edited, err := samples.Patched(existing, patch)
	if err == nil {
		_, err = p.levers.Update(trace.User, ref, "", edited)
	}
	return err
}

// delete records the step even if the object is gone, so that no fault brings it back.
func (p *player) delete(object *unstructured.Unstructured) {
	ref, title := p.locate(object)
	p.record("delete", ref, title, nil)
	p.remove(object)
}

// remove deletes in the background, as kubectl does.
func (p *player) remove(object *unstructured.Unstructured) {
	ref, title := p.locate(object)
	options := metav1.DeleteOptions{PropagationPolicy: ptr.To(metav1.DeletePropagationBackground)}
	err := p.persist(func() error { return p.levers.Delete(trace.User, ref, options) })
	if err != nil && !apierrors.IsNotFound(err) {
		p.note("delete "+title, ref, err.Error())
	}
}

func (p *player) churn(template *unstructured.Unstructured, step Step) {
	const longestStem = 40
	ref, title := p.locate(template)
	times := cmp.Or(step.Times, defaultChurnTimes)
	p.levers.SampleDeeply()
	p.settle()
	p.record("churn", ref, fmt.Sprintf("%d rounds of %d copies of %s, each deleted after %v", churnRounds, times, title, step.Lifetime), nil)
	stem := strings.TrimRight(ref.Name[:min(len(ref.Name), longestStem)], "-.")
	for range churnRounds {
		copies := make([]*unstructured.Unstructured, times)
		for i := range copies {
			p.copies++
			copies[i] = template.DeepCopy()
			copies[i].SetName(fmt.Sprintf("%s-c%d", stem, p.copies))
			if err := p.create(copies[i]); err != nil { // a singleton's schema allows one name only
				p.note("churn "+title, ref, err.Error())
				return
			}
		}
		p.world.Advance(step.Lifetime)
		for _, object := range copies {
			p.remove(object)
		}
		p.settle()
	}
}

// note says that a step could not be done, which under faults is no one's mistake.
func (p *player) note(step string, ref trace.Ref, reason string) {
	p.levers.Record(&trace.Event{Type: trace.Note, Process: trace.User, Name: "refused", Ref: ref, Message: "could not " + step + ": " + reason})
}
