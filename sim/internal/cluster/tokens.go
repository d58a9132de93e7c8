package cluster

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/squall/squall/sim/internal/token"
	"github.com/squall/squall/sim/trace"
)

// tokens fills the Secrets that ask for a service account's token, and deletes those whose account is missing.
type tokens struct {
	component
	queue *queue[trace.Ref]
}

func newTokens(c component) observer {
	t := &tokens{component: c}
	t.queue = newQueue(c, t.sync)
	return t
}

func holdsToken(secret *corev1.Secret) bool {
	return secret != nil && secret.Type == corev1.SecretTypeServiceAccountToken
}

func (t *tokens) observe(change *trace.Change) {
	if _, secret := states[*corev1.Secret](change); holdsToken(secret) {
		t.queue.add(change.Ref)
	}
	if kindOf(change.Ref) == serviceAccountKind && change.Type == watch.Deleted {
		t.queue.add(secretKind.ref(change.Namespace, ""))
	}
}

// sync takes a Secret, or all those of a namespace.
func (t *tokens) sync(ref trace.Ref) error {
	if ref.Name == "" {
		for _, secret := range filter(list[*corev1.Secret](t.api, secretKind, ref.Namespace), holdsToken) {
			t.queue.add(secretKind.of(secret))
		}
		return nil
	}
	secret := get[*corev1.Secret](t.api, ref)
	if !holdsToken(secret) {
		return nil
	}
	account := get[*corev1.ServiceAccount](t.api, serviceAccountKind.ref(ref.Namespace, secret.Annotations[corev1.ServiceAccountNameKey]))
	if uid := secret.Annotations[corev1.ServiceAccountUIDKey]; account == nil || uid != "" && uid != string(account.UID) {
		return t.remove(secretKind, secret, metav1.DeleteOptions{})
	}
	if len(secret.Data[corev1.ServiceAccountTokenKey]) > 0 && len(secret.Data[corev1.ServiceAccountRootCAKey]) > 0 {
		return nil
	}
	_, err := edit(t.component, secretKind, "", secret, func(s *corev1.Secret) {
		if s.Data == nil {
			s.Data = map[string][]byte{}
		}
		if len(s.Data[corev1.ServiceAccountTokenKey]) == 0 {
			s.Data[corev1.ServiceAccountTokenKey] = []byte(token.For(account).Sign())
		}
		s.Data[corev1.ServiceAccountRootCAKey], s.Data[corev1.ServiceAccountNamespaceKey] = []byte(rootCertificate), []byte(s.Namespace)
		s.Annotations[corev1.ServiceAccountUIDKey] = string(account.UID)
	})
	return err
}
