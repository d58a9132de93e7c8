package remote

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"k8s.io/apiextensions-apiserver/pkg/apihelpers"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/squall/squall/sim/internal/apiserver"
	"github.com/squall/squall/sim/trace"
)

type definition = apiextensionsv1.CustomResourceDefinition

var definitions = trace.Ref{Group: apiextensionsv1.GroupName, Resource: "customresourcedefinitions"}

func definitionRef(name string) trace.Ref {
	ref := definitions
	ref.Name = name
	return ref
}

// install lets the last definition of a name win, as the simulated server does.
func (s *Server) install(all []*apiserver.CRD) error {
	for _, crd := range slices.Backward(all) {
		if s.Get(definitionRef(crd.Name())) != nil {
			continue
		}
		object := &definition{ObjectMeta: metav1.ObjectMeta{Name: crd.Name(), Labels: crd.Object.Labels, Annotations: crd.Object.Annotations}, Spec: crd.Object.Spec}
		if _, err := s.Create(apiserver.Actor, definitions, object); err != nil {
			return fmt.Errorf("install the CustomResourceDefinition %s on the real API server: %w", crd.Name(), err)
		}
	}
	return nil
}

// awaitServed returns once a new definition can be used, as it can be at once in the simulator.
func (s *Server) awaitServed(name string) (trace.Object, error) {
	var current *definition
	err := wait.PollUntilContextTimeout(s.ctx, 50*time.Millisecond, patience, true, func(context.Context) (bool, error) {
		s.absorb(author{})
		current, _ = s.Get(definitionRef(name)).(*definition)
		return current != nil && apihelpers.IsCRDConditionTrue(current, apiextensionsv1.Established) && s.discovered(current), s.broken
	})
	if err != nil {
		return nil, fmt.Errorf("wait for the real API server to serve %s: %w", name, err)
	}
	// For a definition's first five seconds, the real server holds each create for two.
	aged := current.DeepCopy()
	established := apihelpers.FindCRDCondition(aged, apiextensionsv1.Established)
	established.LastTransitionTime.Time = established.LastTransitionTime.Add(-time.Minute)
	return s.Update(apiserver.Actor, definitions, "status", aged)
}

// discovered asks aggregated discovery, which is the last to learn of a kind.
func (s *Server) discovered(crd *definition) bool {
	if !slices.ContainsFunc(crd.Spec.Versions, func(v apiextensionsv1.CustomResourceDefinitionVersion) bool { return v.Served }) {
		return true
	}
	sent := &http.Request{Method: http.MethodGet, URL: &url.URL{Path: "/apis"}, Header: http.Header{
		"Accept": {"application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList"},
	}}
	reply, _ := s.Forward(s.Parse(sent, nil), sent, nil)
	_, group, _ := strings.Cut(string(reply.Body), fmt.Sprintf(`"name":%q`, crd.Spec.Group))
	group, _, _ = strings.Cut(group, `"metadata":`)
	return strings.Contains(group, fmt.Sprintf(`"resource":%q`, crd.Spec.Names.Plural))
}

// learnDefinition keeps the shadow's kinds the same as the real server's.
func (s *Server) learnDefinition(change *trace.Change) {
	crd, ok := change.Object.(*definition)
	if !ok || change.Type == watch.Modified && change.Previous.GetGeneration() == crd.Generation {
		return
	}
	// It may not be there yet. With no objects, it goes at once.
	_ = s.shadow.Delete(apiserver.Actor, change.Ref, metav1.DeleteOptions{})
	if change.Type == watch.Deleted {
		return
	}
	copied := &definition{ObjectMeta: metav1.ObjectMeta{Name: crd.Name, Annotations: crd.Annotations}, Spec: crd.Spec}
	if _, err := s.shadow.Create(apiserver.Actor, definitions, copied.DeepCopy()); err != nil {
		s.hooks.OnUnmodelled(fmt.Sprintf("the CustomResourceDefinition %s, which the real API server accepts: %v", crd.Name, err))
	}
}
