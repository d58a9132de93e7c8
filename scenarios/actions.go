package scenarios

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	jsonpatch "github.com/evanphx/json-patch/v5"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/utils/ptr"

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

func (p *player) apply(object *unstructured.Unstructured) error {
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
	p.record("apply", ref, title, nil)
	return p.create(object)
}

// create blames the input only for a refusal that no fault and no earlier step can have caused.
func (p *player) create(object *unstructured.Unstructured) error {
	ref, title := p.locate(object)
	existed := p.levers.Get(ref) != nil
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
	if edited, err := patched(object, patch); err == nil {
		if err := p.levers.CheckFields(edited); err != nil {
			return fmt.Errorf("the patch for %s: %w", title, err)
		}
	}
	if existing := p.levers.Get(ref); existing == nil || existing.GetDeletionTimestamp() != nil {
		return nil
	}
	p.record("edit", ref, title+" "+string(patch), nil)
	if err := p.persist(func() error { return p.mergePatch(ref, patch) }); err != nil {
		p.note("edit "+title, ref, err.Error())
	}
	return nil
}

func (p *player) mergePatch(ref trace.Ref, patch []byte) error {
	existing := p.levers.Get(ref)
	if existing == nil {
		return nil
	}
	edited, err := patched(existing, patch)
	if err == nil {
		_, err = p.levers.Update(trace.User, ref, "", edited)
	}
	return err
}

func patched(object trace.Object, patch []byte) (*unstructured.Unstructured, error) {
	content, err := json.Marshal(object)
	if err != nil {
		return nil, err
	}
	if content, err = jsonpatch.MergePatch(content, patch); err != nil {
		return nil, err
	}
	edited := &unstructured.Unstructured{}
	return edited, edited.UnmarshalJSON(content)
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
