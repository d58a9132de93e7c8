package trace

import (
	"bytes"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/squall/squall/internal/text/redact"
)

// Redacted returns the trace without the values of its Secrets, and a function that
// takes them out of any other text, such as a violation's message or a manifest. Equal
// values get equal placeholders. Events keep their Seq, and t is not changed.
func (t *Trace) Redacted() (*Trace, func(string) string) {
	r := t.learnSecrets()
	if r.Empty() && !r.unreadable {
		return t, r.Document
	}
	clear(r.calls)
	clear(r.objects)
	redacted := &Trace{Seed: t.Seed, Exact: t.Exact, Start: t.Start, Verdict: t.Verdict.masked(r.Document)}
	for _, e := range t.Events {
		redacted.Append(r.event(*e))
	}
	return redacted, r.Document
}

// Mask returns the function of [Trace.Redacted] alone, which is much quicker.
func (t *Trace) Mask() func(string) string { return t.learnSecrets().Document }

func (t *Trace) learnSecrets() *redactor {
	r := &redactor{calls: map[*Call]*Call{}, objects: map[Object]Object{}}
	// A value may be logged before it is stored, so all are learnt first.
	for _, e := range t.Events {
		r.keepNames(e)
		switch {
		case e.Type == Write && isSecret(e.Change.Ref):
			r.object(e.Change.Object, true)
		case e.Call != nil && isSecret(e.Call.Ref):
			r.call(e.Call)
		case e.Type == Step:
			r.message(e)
		}
	}
	return r
}

// keepNames spares what the trace shows anyway.
func (r *redactor) keepNames(e *Event) {
	switch {
	case e.Type == Write && e.Change.Previous == nil:
		r.Keep(e.Change.Group, e.Change.Resource, e.Change.Namespace, e.Change.Name, e.Change.Object.GetObjectKind().GroupVersionKind().Kind)
	case e.Type == Request && e.Call.Outside != nil:
		host, _, _ := strings.Cut(e.Call.Name, "/")
		r.Keep(host)
	case e.Type == Request:
		r.Keep(e.Call.Group, e.Call.Resource)
	}
}

func isSecret(ref Ref) bool { return ref.Group == "" && ref.Resource == "secrets" }

// redactor copies events, and keeps shared what they shared.
type redactor struct {
	redact.Secrets
	calls   map[*Call]*Call
	objects map[Object]Object
	// unreadable is set once a body that may hold a value had to be dropped.
	unreadable bool
}

func (r *redactor) event(e Event) *Event {
	e.Message, e.Stack = r.message(&e), r.Text(e.Stack)
	if e.Type != Process && e.Type != Fault && e.Fields != nil { // Theirs are the simulator's own words.
		fields := make(map[string]string, len(e.Fields))
		for _, key := range slices.Sorted(maps.Keys(e.Fields)) {
			fields[r.Text(key)] = r.Text(e.Fields[key])
		}
		e.Fields = fields
	}
	if e.Call != nil {
		e.Call = r.call(e.Call)
	}
	if e.Reply != nil && e.Reply.Message != "" {
		reply := *e.Reply
		reply.Message, e.Reply = r.Text(reply.Message), &reply
	}
	if e.Type == Write {
		change, secret := *e.Change, isSecret(e.Change.Ref)
		change.Object, change.Previous, e.Change = r.object(change.Object, secret), r.object(change.Previous, secret), &change
	}
	e.Probes = slices.Clone(e.Probes)
	for i := range e.Probes {
		probe := &e.Probes[i]
		probe.Entries = slices.Clone(probe.Entries)
		for j := range probe.Entries {
			probe.Entries[j] = slices.Clone(probe.Entries[j])
		}
		r.Strings(probe)
	}
	return &e
}

// message also finds the patch with which a step's message may end.
func (r *redactor) message(e *Event) string {
	if i := strings.IndexByte(e.Message, '{'); i >= 0 && e.Type == Step && isSecret(e.Ref) {
		return e.Message[:i] + r.Text(string(r.SecretJSON([]byte(e.Message[i:]))))
	}
	return r.Text(e.Message)
}

func (r *redactor) call(original *Call) *Call {
	if done := r.calls[original]; done != nil {
		return done
	}
	call := *original
	body, _ := call.JSON() // A body that cannot be read cannot be vouched for, and is dropped.
	if isSecret(call.Ref) {
		body = r.SecretJSON(body)
		r.unreadable = r.unreadable || body == nil && len(call.Body) > 0
	}
	call.Body, call.Query, call.Labels = r.JSON(bytes.Clone(body)), r.Text(call.Query), maps.Clone(call.Labels)
	r.Strings(&call.Labels)
	if call.Outside != nil {
		call.Name = r.Text(call.Name)
	}
	r.calls[original] = &call
	return &call
}

func (r *redactor) object(original Object, secret bool) Object {
	if done := r.objects[original]; done != nil || original == nil {
		return done
	}
	object := original.DeepCopyObject().(Object)
	if secret {
		r.emptySecret(object)
	}
	if r.Strings(object) {
		// What identifies an object is in every Ref too, and is not taken for a secret.
		object.GetObjectKind().SetGroupVersionKind(original.GetObjectKind().GroupVersionKind())
		object.SetNamespace(original.GetNamespace())
		object.SetName(original.GetName())
		object.SetUID(original.GetUID())
		object.SetResourceVersion(original.GetResourceVersion())
	} else if !secret {
		object = original
	}
	r.objects[original] = object
	return object
}

func (r *redactor) emptySecret(object Object) {
	switch secret := object.(type) {
	case *corev1.Secret:
		for _, key := range slices.Sorted(maps.Keys(secret.Data)) {
			secret.Data[key] = redact.Bytes(r.Plain(string(secret.Data[key])))
		}
		for _, key := range slices.Sorted(maps.Keys(secret.StringData)) {
			secret.StringData[key] = r.Plain(secret.StringData[key])
		}
		if applied, ok := secret.Annotations[redact.LastApplied]; ok {
			secret.Annotations[redact.LastApplied] = r.Applied(applied)
		}
	case *unstructured.Unstructured:
		data, _ := secret.MarshalJSON() // stored objects always encode, and decode again
		_ = secret.UnmarshalJSON(r.SecretJSON(data))
	}
}
