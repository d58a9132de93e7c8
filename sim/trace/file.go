package trace

import (
	"bufio"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/squall/squall/internal/text/redact"
)

const (
	formatName    = "squall-trace"
	formatVersion = 1
)

// header is the first line of a trace file.
type header struct {
	Format  string    `json:"format"`
	Version int       `json:"version"`
	Seed    uint64    `json:"seed"`
	Exact   bool      `json:"exact"`
	Start   time.Time `json:"start"`
	// Events is how many lines follow, so that a file that was cut off is known for it.
	Events int `json:"events"`
	// Redacted means that values of Secrets were left out. Digest is then of what is left,
	// since the run's own would let a reader test guesses at them.
	Redacted bool   `json:"redacted,omitempty"`
	Digest   string `json:"digest"`
	// Verdict is no part of the digest. A release that does not know the key passes over it.
	Verdict *Verdict `json:"verdict,omitempty"`
}

// line is an event in a file. A call is written whole once, and by ID after that.
type line struct {
	Event
	Call   *Call           `json:"call,omitempty"`
	CallID int             `json:"callID,omitempty"`
	Body   json.RawMessage `json:"body,omitempty"`
	Change *Change         `json:"change,omitempty"`
	Object json.RawMessage `json:"object,omitempty"`
}

// Save writes the trace as JSON Lines: a header, then an event a line. The values of
// Secrets are left out, as by [Trace.Redacted].
func (t *Trace) Save(w io.Writer) error {
	redacted := t.asLoaded() && t.loaded.Redacted
	if _, verbatim := w.(redact.Verbatim); !verbatim && !redacted {
		public, _ := t.Redacted()
		t, redacted = public, public != t
	}
	head := header{
		Format: formatName, Version: formatVersion, Seed: t.Seed, Exact: t.Exact, Start: t.Start.UTC(),
		Events: len(t.Events), Redacted: redacted, Digest: t.Digest(), Verdict: t.Verdict,
	}
	buffered := bufio.NewWriter(w)
	encoder := json.NewEncoder(buffered)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(head); err != nil {
		return err
	}
	written := map[int]bool{}
	for _, event := range t.Events {
		l := toLine(event, written)
		if l.Call != nil {
			l.Body, _ = l.Call.JSON() // A body in no known format is left out.
		}
		if event.Type == Write {
			object, err := json.Marshal(withKind(event.Change.Object))
			if err != nil {
				return fmt.Errorf("encode %s: %w", event.Change.Ref, err)
			}
			l.Object = object
		}
		if err := encoder.Encode(&l); err != nil {
			return err
		}
	}
	return buffered.Flush()
}

// asLoaded reports whether the header of the trace's file still describes it.
func (t *Trace) asLoaded() bool { return t.loaded.Digest != "" && t.loaded.Events == len(t.Events) }

// toLine leaves the body and the object to its caller. written has the calls so far.
func toLine(event *Event, written map[int]bool) line {
	l := line{Event: *event, Change: event.Change}
	switch {
	case event.Call == nil:
	case written[event.Call.ID]:
		l.CallID = event.Call.ID
	default:
		l.Call, written[event.Call.ID] = event.Call, true
	}
	return l
}

// withKind makes sure that an object says what it is, as Load needs it to.
func withKind(object Object) runtime.Object {
	if !object.GetObjectKind().GroupVersionKind().Empty() {
		return object
	}
	named := object.DeepCopyObject()
	if kinds, _, err := scheme.Scheme.ObjectKinds(object); err == nil {
		named.GetObjectKind().SetGroupVersionKind(kinds[0])
	}
	return named
}

// Digest is a hash of the whole trace, less its source positions. On the exact
// runtime, one scenario gives one digest. A trace from [Load] has the digest that it
// was saved with: its run's or, if the run had Secrets, that of the redacted trace.
func (t *Trace) Digest() string {
	if t.asLoaded() {
		return t.loaded.Digest
	}
	hash := sha256.New()
	encoder := json.NewEncoder(hash)
	written := map[int]bool{}
	// A hash takes every write, and lines and stored objects always encode.
	for _, event := range t.Events {
		l := withoutPositions(toLine(event, written))
		_ = encoder.Encode(&l)
		if l.Call != nil {
			hash.Write(l.Call.Body)
		}
		if event.Type != Write {
			continue
		}
		switch object := event.Change.Object.(type) {
		case interface{ Marshal() ([]byte, error) }: // Protobuf is several times quicker than JSON.
			data, _ := object.Marshal()
			hash.Write(data)
		case *unstructured.Unstructured:
			_ = encoder.Encode(object.Object)
		default:
			_ = encoder.Encode(object)
		}
	}
	return hex.EncodeToString(hash.Sum(nil)[:16])
}

// positionFields name the fields that hold source positions. The libraries log a
// panic with its stack.
var positionFields = map[Type]string{Process: "source", Log: "stacktrace"}

func withoutPositions(l line) line {
	l.Stack = ""
	if l.Call != nil {
		call := *l.Call
		call.Source, call.Function, l.Call = "", "", &call
	}
	if key := positionFields[l.Type]; key != "" && l.Fields[key] != "" {
		l.Fields = maps.Clone(l.Fields)
		delete(l.Fields, key)
	}
	l.Probes = slices.Clone(l.Probes)
	for i := range l.Probes {
		if l.Probes[i].Kind == ProbeGoroutines {
			l.Probes[i].Path = ""
		}
	}
	return l
}
