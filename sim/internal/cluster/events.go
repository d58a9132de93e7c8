package cluster

import (
	"cmp"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/squall/squall/sim/trace"
)

// warningsKept bounds what waits for a reader. Real Events last an hour.
const warningsKept = 2048

// warnings are the Events that the parts have raised. They are written only once
// somebody reads Events, which few operators do.
type warnings struct {
	queue  *queue[*warning]
	read   bool
	recent []*warning
	byKey  map[warningKey]*warning
	raised int
}

type warningKey struct {
	uid             types.UID
	reason, message string
}

type warning struct {
	warningKey
	actor       string
	about       corev1.ObjectReference
	number      int
	count       int32
	first, last metav1.Time
}

func newWarnings(c component) *warnings {
	return &warnings{byKey: map[warningKey]*warning{}, queue: newQueue(c, func(w *warning) error {
		w.write(component{c.Cluster, w.actor})
		return nil
	})}
}

// warn raises an Event about a stored object, or counts it once more.
func (c component) warn(object trace.Object, reason, message string) {
	all, key := c.warnings, warningKey{object.GetUID(), reason, message}
	w := all.byKey[key]
	if w == nil {
		if len(all.recent) == warningsKept {
			delete(all.byKey, all.recent[0].warningKey)
			all.recent = all.recent[1:]
		}
		all.raised++
		w = &warning{warningKey: key, actor: c.actor, about: referenceTo(object), number: all.raised, first: c.timestamp()}
		all.byKey[key], all.recent = w, append(all.recent, w)
	}
	if w.count, w.last = w.count+1, c.timestamp(); all.read {
		all.queue.add(w)
	}
}

func referenceTo(object trace.Object) corev1.ObjectReference {
	version, kind := object.GetObjectKind().GroupVersionKind().ToAPIVersionAndKind()
	return corev1.ObjectReference{
		APIVersion: version, Kind: kind,
		Namespace: object.GetNamespace(), Name: object.GetName(), UID: object.GetUID(), ResourceVersion: object.GetResourceVersion(),
	}
}

func (all *warnings) demand(ref trace.Ref) {
	if ref.Resource != eventKind.resource || all.read {
		return
	}
	all.read = true
	for _, w := range slices.Clone(all.recent) {
		all.queue.run(w)
	}
}

// write drops an Event that the server refuses, as a real recorder does.
func (w *warning) write(c component) {
	ref := eventKind.ref(cmp.Or(w.about.Namespace, metav1.NamespaceDefault), fmt.Sprintf("%.200s.%016x", w.about.Name, w.number))
	if event := get[*corev1.Event](c.api, ref); event != nil {
		_, _ = edit(c, eventKind, "", event, func(e *corev1.Event) { e.Count, e.LastTimestamp = w.count, w.last })
		return
	}
	source := w.actor
	if source == "scheduler" {
		source = corev1.DefaultSchedulerName
	}
	_, _ = c.create(eventKind, &corev1.Event{
		ObjectMeta: metav1.ObjectMeta{Namespace: ref.Namespace, Name: ref.Name}, InvolvedObject: w.about,
		Type: corev1.EventTypeWarning, Reason: w.reason, Message: w.message, Count: w.count, FirstTimestamp: w.first, LastTimestamp: w.last,
		Source: corev1.EventSource{Component: source}, ReportingController: source,
	})
}
