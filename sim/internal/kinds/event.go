package kinds

import (
	"cmp"
	"strings"

	corev1 "k8s.io/api/core/v1"
	eventsv1 "k8s.io/api/events/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

var eventRules = rules[*corev1.Event]{
	validate: validateEvent,
	fields: map[string]func(*corev1.Event) string{
		"involvedObject.kind":            func(e *corev1.Event) string { return e.InvolvedObject.Kind },
		"involvedObject.namespace":       func(e *corev1.Event) string { return e.InvolvedObject.Namespace },
		"involvedObject.name":            func(e *corev1.Event) string { return e.InvolvedObject.Name },
		"involvedObject.uid":             func(e *corev1.Event) string { return string(e.InvolvedObject.UID) },
		"involvedObject.apiVersion":      func(e *corev1.Event) string { return e.InvolvedObject.APIVersion },
		"involvedObject.resourceVersion": func(e *corev1.Event) string { return e.InvolvedObject.ResourceVersion },
		"involvedObject.fieldPath":       func(e *corev1.Event) string { return e.InvolvedObject.FieldPath },
		"reason":                         func(e *corev1.Event) string { return e.Reason },
		"reportingComponent":             func(e *corev1.Event) string { return e.ReportingController },
		"source":                         func(e *corev1.Event) string { return cmp.Or(e.Source.Component, e.ReportingController) },
		"type":                           func(e *corev1.Event) string { return e.Type },
	},
	columns: []column[*corev1.Event]{
		{"Type", func(e *corev1.Event) string { return e.Type }},
		{"Reason", func(e *corev1.Event) string { return e.Reason }},
		{"Object", func(e *corev1.Event) string {
			return strings.ToLower(e.InvolvedObject.Kind) + "/" + e.InvolvedObject.Name
		}},
		{"Message", func(e *corev1.Event) string { return strings.TrimSpace(e.Message) }},
	},
}

func validateEvent(c *checker, event *corev1.Event) {
	about, modern := event.InvolvedObject.Namespace, !event.EventTime.IsZero()
	misplaced := !modern && about != event.Namespace
	if about == "" {
		misplaced = event.Namespace != metav1.NamespaceDefault && (!modern || event.Namespace != metav1.NamespaceSystem)
	}
	if misplaced {
		c.invalid(field.NewPath("involvedObject", "namespace"), about, "does not match event.namespace")
	}
	if !modern {
		return
	}
	c.present(field.NewPath("reportingComponent"), event.ReportingController)
	c.format(field.NewPath("reportingComponent"), event.ReportingController, isQualifiedName)
	c.present(field.NewPath("reportingInstance"), event.ReportingInstance)
	c.present(field.NewPath("action"), event.Action)
	c.present(field.NewPath("reason"), event.Reason)
	if len(event.Message) > 1024 {
		c.invalid(field.NewPath("message"), "", "can have at most 1024 characters")
	}
}

// modernEventRules are those of events.k8s.io, which is stricter about new events.
var modernEventRules = rules[*eventsv1.Event]{
	validate: func(c *checker, event *eventsv1.Event) {
		validateEvent(c, eventToCore(event))
		if event.EventTime.IsZero() {
			c.required(field.NewPath("eventTime"), "")
		}
		if event.Type != corev1.EventTypeNormal && event.Type != corev1.EventTypeWarning {
			c.invalid(field.NewPath("type"), "", "has invalid value: "+event.Type)
		}
	},
	validateUpdate: func(c *checker, event, _ *eventsv1.Event) { validateEvent(c, eventToCore(event)) },
	fields:         modernEventFields(),
}

func modernEventFields() map[string]func(*eventsv1.Event) string {
	rename := strings.NewReplacer("involvedObject", "regarding", "reportingComponent", "reportingController")
	fields := map[string]func(*eventsv1.Event) string{}
	for name, read := range eventRules.fields {
		if name != "source" {
			fields[rename.Replace(name)] = func(e *eventsv1.Event) string { return read(eventToCore(e)) }
		}
	}
	return fields
}

func eventToCore(e *eventsv1.Event) *corev1.Event {
	event := &corev1.Event{
		ObjectMeta: e.ObjectMeta, InvolvedObject: e.Regarding, Related: e.Related,
		Type: e.Type, Reason: e.Reason, Action: e.Action, Message: e.Note, EventTime: e.EventTime,
		ReportingController: e.ReportingController, ReportingInstance: e.ReportingInstance,
		Source: e.DeprecatedSource, Count: e.DeprecatedCount,
		FirstTimestamp: e.DeprecatedFirstTimestamp, LastTimestamp: e.DeprecatedLastTimestamp,
	}
	if e.Series != nil {
		event.Series = &corev1.EventSeries{Count: e.Series.Count, LastObservedTime: e.Series.LastObservedTime}
	}
	return event
}

func eventFromCore(e *corev1.Event) *eventsv1.Event {
	event := &eventsv1.Event{
		ObjectMeta: e.ObjectMeta, Regarding: e.InvolvedObject, Related: e.Related,
		Type: e.Type, Reason: e.Reason, Action: e.Action, Note: e.Message, EventTime: e.EventTime,
		ReportingController: e.ReportingController, ReportingInstance: e.ReportingInstance,
		DeprecatedSource: e.Source, DeprecatedCount: e.Count,
		DeprecatedFirstTimestamp: e.FirstTimestamp, DeprecatedLastTimestamp: e.LastTimestamp,
	}
	if e.Series != nil {
		event.Series = &eventsv1.EventSeries{Count: e.Series.Count, LastObservedTime: e.Series.LastObservedTime}
	}
	return event
}
