// Package deploy reads, from the manifests that install an operator, how that operator is run.
package deploy

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/squall/squall/internal/manifest"
)

// Deployment is an operator's own. It is not installed: the world runs the operator in its place.
type Deployment struct {
	manifest.Document
	Name, Namespace string
	Replicas        int
	Template        corev1.PodTemplateSpec
}

// Assign gives each operator, by name, its Deployment, and returns the objects to install.
// A name takes the Deployment whose own is or ends with it. An empty name takes the one
// that is left, or that is labelled as the manager. An operator may end up with none.
func Assign(documents []manifest.Document, operators []string) (assigned []*Deployment, rest []manifest.Document, err error) {
	rest, assigned = slices.Clone(documents), make([]*Deployment, len(operators))
	take := func(i int, tests ...func(manifest.Document) bool) error {
		var candidates []manifest.Document
		for _, fits := range tests {
			if candidates = deployments(rest, fits); len(candidates) == 1 {
				rest = slices.DeleteFunc(rest, func(d manifest.Document) bool { return d.Object == candidates[0].Object })
				assigned[i], err = read(candidates[0])
				return err
			}
		}
		if len(candidates) > 1 {
			return fmt.Errorf("cannot tell which Deployment runs the operator: set Operator.Name to one of %s", names(candidates))
		}
		return nil
	}
	for i, name := range operators {
		if name != "" && err == nil {
			err = take(i, func(d manifest.Document) bool { return d.Object.GetName() == name },
				func(d manifest.Document) bool { return strings.HasSuffix(d.Object.GetName(), "-"+name) })
		}
	}
	if i := slices.Index(operators, ""); i >= 0 && err == nil {
		err = take(i, func(d manifest.Document) bool { return d.Object.GetLabels()["control-plane"] == "controller-manager" }, anyDocument)
	}
	if left := deployments(rest, anyDocument); err == nil && len(left) > 0 && len(operators) > 0 && len(rest) == len(documents) {
		err = fmt.Errorf("no operator is named after a Deployment: set Operator.Name to one of %s", names(left))
	}
	return assigned, rest, err
}

func anyDocument(manifest.Document) bool { return true }

func deployments(documents []manifest.Document, fits func(manifest.Document) bool) (found []manifest.Document) {
	for _, d := range documents {
		if d.Object.GroupVersionKind() == appsv1.SchemeGroupVersion.WithKind("Deployment") && fits(d) {
			found = append(found, d)
		}
	}
	return found
}

func names(documents []manifest.Document) string {
	var all []string
	for _, d := range documents {
		all = append(all, d.Object.GetName())
	}
	return strings.Join(all, ", ")
}

func read(document manifest.Document) (*Deployment, error) {
	var d appsv1.Deployment
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(document.Object.Object, &d); err != nil {
		return nil, document.Errorf("the Deployment %s cannot be read: %w", document.Object.GetName(), err)
	}
	if len(d.Spec.Template.Spec.Containers) == 0 {
		return nil, document.Errorf("the Deployment %s has no container", d.Name)
	}
	found := &Deployment{Document: document, Name: d.Name, Namespace: cmp.Or(d.Namespace, corev1.NamespaceDefault), Replicas: 1, Template: d.Spec.Template}
	if d.Spec.Replicas != nil {
		found.Replicas = int(*d.Spec.Replicas)
	}
	return found, nil
}

// Account returns the service account as namespace/name. If the Deployment names
// none it is otherwise or, failing that, the namespace's default.
func (d *Deployment) Account(otherwise string) string {
	if name := cmp.Or(d.Template.Spec.ServiceAccountName, d.Template.Spec.DeprecatedServiceAccount); name != "" {
		return d.Namespace + "/" + name
	}
	return cmp.Or(otherwise, d.Namespace+"/default")
}

// container picks the operator from among its sidecars.
func (d *Deployment) container() *corev1.Container {
	containers := d.Template.Spec.Containers
	name := cmp.Or(d.Template.Annotations["kubectl.kubernetes.io/default-container"], "manager")
	return &containers[max(slices.IndexFunc(containers, func(c corev1.Container) bool { return c.Name == name }), 0)]
}
