package probe

import (
	"container/list"
	"reflect"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/kubernetes/scheme"
)

func TestCollections(t *testing.T) {
	type pair = struct{ namespace, name string }
	r := &struct {
		byKey   map[types.NamespacedName]int
		nested  map[string]sets.Set[string]
		pairs   []pair
		shared  sync.Map
		order   *list.List
		self    any
		library any
		bytes   []byte
		empty   map[string]bool
	}{
		byKey:   map[types.NamespacedName]int{{Namespace: "ns", Name: "b"}: 1, {Namespace: "ns", Name: "a"}: 2},
		nested:  map[string]sets.Set[string]{"x": sets.New("1", "2"), "y": sets.New("3")},
		pairs:   []pair{{"ns", "c"}},
		order:   list.New(),
		library: scheme.Scheme,
		bytes:   []byte("not entries"),
		empty:   map[string]bool{},
	}
	r.self = r
	r.shared.Store("k", &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: "ns", Name: "p", UID: "u1", Labels: map[string]string{"a": "b"}}})
	r.order.PushBack(&unstructured.Unstructured{Object: map[string]any{"metadata": map[string]any{"name": "n", "uid": "u2"}}})

	got := map[string][][]string{}
	for _, p := range Collections([]Root{{"R", reflect.ValueOf(r)}}) {
		assert.Len(t, p.Entries, p.Size)
		got[p.Path] = p.Entries
	}
	assert.Equal(t, map[string][][]string{
		"R.byKey":    {{"ns/a"}, {"ns/b"}},
		"R.nested":   {{"x"}, {"y"}},
		"R.nested[]": {{"1"}, {"2"}, {"3"}},
		"R.pairs":    {{"ns/c"}},
		"R.shared":   {{"k", "ns/p", "u1"}},
		"R.order":    {{"n", "u2"}},
	}, got)
}
