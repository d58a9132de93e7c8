package cluster

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/squall/squall/sim/trace"
)

const defaultServiceAccount = "default"

// serviceAccounts keeps a default ServiceAccount in every active namespace.
type serviceAccounts struct {
	component
	queue *queue[string]
}

func newServiceAccounts(c component) observer {
	s := &serviceAccounts{component: c}
	s.queue = newQueue(c, s.sync)
	return s
}

func (s *serviceAccounts) observe(change *trace.Change) {
	switch {
	case kindOf(change.Ref) == namespaceKind && change.Type == watch.Added:
		s.queue.add(change.Name)
	case kindOf(change.Ref) == serviceAccountKind && change.Type == watch.Deleted && change.Name == defaultServiceAccount:
		s.queue.add(change.Namespace)
	}
}

func (s *serviceAccounts) sync(name string) error {
	if namespace := s.api.Get(namespaceKind.ref("", name)); namespace == nil || deleting(namespace) {
		return nil
	}
	return s.ensure(serviceAccountKind, &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Namespace: name, Name: defaultServiceAccount}})
}
