package kinds

import (
	"slices"
	"sync"

	autoscalingv1 "k8s.io/api/autoscaling/v1"
	eventsv1 "k8s.io/api/events/v1"

	"github.com/squall/squall/sim/trace"
)

// Views returns the second APIs of stored kinds. The table is shared: never change it.
func Views() []*View { return views() }

var views = sync.OnceValue(func() []*View {
	return []*View{
		view(define[eventsv1.Event](eventsv1.SchemeGroupVersion, "Event", "events", Kind{
			ShortNames: []string{"ev"}, Namespaced: true, CreateOnUpdate: true,
		}, modernEventRules), eventToCore, eventFromCore),
		view(define[autoscalingv1.HorizontalPodAutoscaler](autoscalingv1.SchemeGroupVersion, "HorizontalPodAutoscaler", "horizontalpodautoscalers", Kind{
			ShortNames: []string{"hpa"}, Namespaced: true, Categories: inAll, Subresources: withStatus, Inert: true,
		}, firstAutoscalerRules), autoscalerToV2, autoscalerFromV2),
	}
})

// view joins kind to the stored kind of the same name.
func view[Own, Stored trace.Object](kind *Kind, to func(Own) Stored, from func(Stored) Own) *View {
	stored := All()[slices.IndexFunc(All(), func(k *Kind) bool { return k.Kind == kind.Kind })]
	return &View{
		Kind:   kind,
		Stored: stored,
		ToStored: func(object trace.Object) trace.Object {
			converted := to(object.(Own))
			converted.GetObjectKind().SetGroupVersionKind(stored.GroupVersionKind)
			return converted
		},
		FromStored: func(object trace.Object) trace.Object {
			converted := from(object.(Stored))
			converted.GetObjectKind().SetGroupVersionKind(kind.GroupVersionKind)
			return converted
		},
	}
}
