package search

import (
	"cmp"
	"maps"
	"slices"
	"testing"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/squall/squall/internal/samples"
	"github.com/squall/squall/properties/internal/judge/outcome"
	"github.com/squall/squall/sim/trace"
)

// mobility is whether the samples work in another namespace as they do in the default one.
type mobility struct {
	// obstacle is empty if they do.
	obstacle string
}

// movable reports whether samples can be moved to another namespace, which can be deleted.
// Were they moved in spite of an obstacle, a run would test less, or fail for nothing.
func (s *Search) movable(t *testing.T) (bool, error) {
	if s.mobility == nil {
		obstacle, err := s.obstacle(t)
		if err != nil {
			return false, err
		}
		if s.mobility = (&mobility{}); obstacle != "" {
			s.mobility.obstacle = "no sample is moved to the namespace " + samples.OtherNamespace + ", so none meets a namespace's deletion there: " + obstacle
		}
	}
	return s.mobility.obstacle == "", nil
}

func (s *Search) obstacle(t *testing.T) (string, error) {
	at := slices.IndexFunc(s.samples.Subjects, func(sample *samples.Sample) bool { return sample.Object.GetNamespace() == "" })
	if at < 0 {
		return "", nil
	}
	sample := s.samples.Subjects[at]
	home, err := s.player.AtRest(t, s.subjectOf(sample, sample.Object, false).created)
	if err != nil {
		return "", err
	}
	if obstacle := cmp.Or(selectiveWebhook(home), installedAtHome(home)); obstacle != "" {
		return obstacle, nil
	}
	away, err := s.player.AtRest(t, s.subjectOf(sample, sample.Object, true).created)
	if err == nil && Answered(home.Trace) && !Answered(away.Trace) {
		return "the operator does nothing there", nil
	}
	return "", err
}

func selectiveWebhook(r *outcome.Run) string {
	labelsOf := func(name string) labels.Set {
		if namespace := r.Named(trace.Ref{Resource: "namespaces", Name: name}, r.End()); namespace != nil {
			return namespace.Latest().GetLabels()
		}
		return labels.Set{corev1.LabelMetadataName: name}
	}
	selectors := map[string]*metav1.LabelSelector{}
	for _, o := range r.Objects {
		switch configuration := o.Latest().(type) {
		case *admissionv1.MutatingWebhookConfiguration:
			for _, w := range configuration.Webhooks {
				selectors[w.Name] = w.NamespaceSelector
			}
		case *admissionv1.ValidatingWebhookConfiguration:
			for _, w := range configuration.Webhooks {
				selectors[w.Name] = w.NamespaceSelector
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(selectors)) {
		selector, err := metav1.LabelSelectorAsSelector(selectors[name])
		if err == nil && selector.Matches(labelsOf(metav1.NamespaceDefault)) && !selector.Matches(labelsOf(samples.OtherNamespace)) {
			return "it is outside the namespaceSelector of the webhook " + name + "; install it with the labels that this needs"
		}
	}
	return ""
}

func installedAtHome(r *outcome.Run) string {
	for _, o := range r.Objects {
		away := o.Ref
		away.Namespace = samples.OtherNamespace
		if o.Namespace == metav1.NamespaceDefault && o.Maker() == "installer" && r.Named(away, r.End()) == nil {
			return o.Ref.String() + " is installed in the default namespace alone; install it in both"
		}
	}
	return ""
}

// Answered reports whether an operator changed anything in answer to the workload.
func Answered(t *trace.Trace) bool {
	started := false
	for _, event := range t.Events {
		started = started || event.Type == trace.Phase
		if started && event.Type == trace.Response && event.Reply.OK() && t.Role(event.Process) == trace.RoleOperator &&
			event.Call.Mutates() && event.Call.Resource != "leases" && (event.Call.Resource != "events" || event.Call.Reconcile > 0) {
			return true
		}
	}
	return false
}
