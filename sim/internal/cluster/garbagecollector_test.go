package cluster

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/squall/squall/sim/trace"
)

func (w *world) addOwned(name string, owners ...string) {
	object := &corev1.ConfigMap{ObjectMeta: named(name)}
	for _, owner := range owners {
		object.OwnerReferences = append(object.OwnerReferences, w.referenceTo(owner))
	}
	w.add(configMapKind, object)
}

func (w *world) referenceTo(name string) metav1.OwnerReference {
	return metav1.OwnerReference{APIVersion: "v1", Kind: "ConfigMap", Name: name, UID: w.server.Get(configMapKind.named(name)).GetUID(), BlockOwnerDeletion: ptr.To(true)}
}

func TestDeletionModes(t *testing.T) {
	for policy, want := range map[metav1.DeletionPropagation][]string{
		metav1.DeletePropagationBackground: {"-top", "-middle", "-leaf"},
		metav1.DeletePropagationForeground: {"-leaf", "-middle", "-top"},
		metav1.DeletePropagationOrphan:     {"-top"},
	} {
		t.Run(string(policy), func(t *testing.T) {
			w := newWorld(t, Options{})
			w.addOwned("top")
			w.addOwned("other")
			w.addOwned("middle", "top")
			w.addOwned("leaf", "middle")
			w.addOwned("shared", "top", "other")
			w.deleteWith(configMapKind.named("top"), policy)
			w.settle()
			assert.Equal(t, want, w.lifeEvents(configMapKind)[5:])
			assert.Equal(t, []metav1.OwnerReference{w.referenceTo("other")}, w.server.Get(configMapKind.named("shared")).GetOwnerReferences())
		})
	}
}

func TestForegroundDeletionOfACycleEnds(t *testing.T) {
	w := newWorld(t, Options{})
	w.addOwned("a")
	w.addOwned("b", "a")
	change(w, configMapKind.named("a"), "", func(o trace.Object) { o.SetOwnerReferences([]metav1.OwnerReference{w.referenceTo("b")}) })
	w.deleteWith(configMapKind.named("a"), metav1.DeletePropagationForeground)
	w.settle()
	assert.Empty(t, w.names(configMapKind))
}

func TestOwnerThatCannotBeFound(t *testing.T) {
	w := newWorld(t, Options{})
	w.addOwned("owner")
	w.add(configMapKind, decode[corev1.ConfigMap](t, "metadata: {name: stale, ownerReferences: [{apiVersion: v1, kind: ConfigMap, name: owner, uid: earlier}]}"))
	w.add(configMapKind, decode[corev1.ConfigMap](t, "metadata: {name: unknown-kind, ownerReferences: [{apiVersion: a.b/v1, kind: C, name: d, uid: e}]}"))
	w.settle()
	assert.Equal(t, []string{"owner", "unknown-kind"}, w.names(configMapKind))
}

func TestNamespaceDeletionTakesPodsFirstAndWaitsForFinalizers(t *testing.T) {
	w := newWorld(t, Options{})
	ref := namespaceKind.ref("", "team")
	w.add(namespaceKind, &corev1.Namespace{ObjectMeta: named("team")})
	w.add(configMapKind, decode[corev1.ConfigMap](t, "metadata: {namespace: team, name: held, finalizers: [example.com/hold]}"))
	w.add(podKind, &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: "team", Name: "p"}, Spec: w.template(withProgram).Spec})
	w.settle()
	assert.NotNil(t, w.server.Get(serviceAccountKind.ref("team", "default")))
	w.delete(ref)
	w.advance(20 * time.Second)
	assert.False(t, deleting(w.server.Get(configMapKind.ref("team", "held"))))
	w.settle()
	assert.Equal(t, "Some content in the namespace has finalizers remaining: example.com/hold in 1 resource instances",
		get[*corev1.Namespace](w.server, ref).Status.Conditions[4].Message)
	w.dropFinalizers(configMapKind.ref("team", "held"))
	w.settle()
	assert.Nil(t, w.server.Get(ref))
}
