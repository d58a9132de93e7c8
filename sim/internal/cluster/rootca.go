package cluster

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/squall/squall/sim/trace"
)

// rootCA is in every namespace.
const rootCA = "kube-root-ca.crt"

// rootCertificate is well formed and valid in any year that a run may have. It has signed nothing.
const rootCertificate = `-----BEGIN CERTIFICATE-----
MIIBHDCBz6ADAgECAgEBMAUGAytlcDAVMRMwEQYDVQQDEwprdWJlcm5ldGVzMCAX
DTkwMDEwMTAwMDAwMFoYDzI5OTkwMTAxMDAwMDAwWjAVMRMwEQYDVQQDEwprdWJl
cm5ldGVzMCowBQYDK2VwAyEASOxARmiAvHXdcZhoBZwvQRCtXpUHvvPxD7pYZzXG
QCyjQjBAMA4GA1UdDwEB/wQEAwICBDAPBgNVHRMBAf8EBTADAQH/MB0GA1UdDgQW
BBT0waA2vV1fzWMf7DISO/TFl/Bl/TAFBgMrZXADQQBVZaN5bW33bCTpW7w9aCq8
Z/7nHpm48eWwKf34bxcCl+7rJPah1JgR7QPF+xL3ABUnewdOLuArowxuMGW+dTsL
-----END CERTIFICATE-----
`

// rootPublisher keeps the cluster's certificate in a ConfigMap of every active namespace.
// A controller with no custom resources often takes every ConfigMap for its own, so this
// starts with the first CustomResourceDefinition, or when the ConfigMap is asked for by name.
type rootPublisher struct {
	component
	queue   *queue[string]
	started bool
}

func newRootPublisher(c component) observer {
	p := &rootPublisher{component: c}
	p.queue = newQueue(c, p.sync)
	return p
}

func (p *rootPublisher) demand(ref trace.Ref) {
	if kindOf(ref) == configMapKind && ref.Name == rootCA && !p.started {
		p.started = true
		p.queue.run("")
		p.queue.run(ref.Namespace)
	}
}

func (p *rootPublisher) observe(change *trace.Change) {
	switch {
	case !p.started:
		if p.started = kindOf(change.Ref) == definitionKind; p.started {
			p.queue.add("")
		}
	case kindOf(change.Ref) == namespaceKind && change.Type == watch.Added:
		p.queue.add(change.Name)
	case kindOf(change.Ref) == configMapKind && change.Type != watch.Added && change.Name == rootCA:
		p.queue.add(change.Namespace)
	}
}

// sync takes a namespace or, with no name, all of them.
func (p *rootPublisher) sync(name string) error {
	if name == "" {
		for _, namespace := range p.api.List(namespaceKind.ref("", "")) {
			p.queue.add(namespace.GetName())
		}
		return nil
	}
	if namespace := p.api.Get(namespaceKind.ref("", name)); namespace == nil || deleting(namespace) {
		return nil
	}
	data := map[string]string{corev1.ServiceAccountRootCAKey: rootCertificate}
	if existing := get[*corev1.ConfigMap](p.api, configMapKind.ref(name, rootCA)); existing != nil && !same(existing.Data, data) {
		_, err := edit(p.component, configMapKind, "", existing, func(m *corev1.ConfigMap) { m.Data = data })
		return err
	}
	return p.ensure(configMapKind, &corev1.ConfigMap{Data: data, ObjectMeta: metav1.ObjectMeta{
		Namespace: name, Name: rootCA, Annotations: map[string]string{"kubernetes.io/description": "The certificate by which pods know the API server."},
	}})
}
