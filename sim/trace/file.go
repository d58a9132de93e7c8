package trace

import (
	"bufio"
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/squall/squall/internal/redact"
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
	if _, verbatim := w.(redact.Verbatim); !verbatim {
		t, _ = t.Redacted()
	}
	buffered := bufio.NewWriter(w)
	encoder := json.NewEncoder(buffered)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(header{formatName, formatVersion, t.Seed, t.Exact, t.Start.UTC()}); err != nil {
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
// runtime, one scenario gives one digest. It covers the values of Secrets and the
// bytes of requests as sent, so a trace from [Load] has a digest of its own.
func (t *Trace) Digest() string {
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
		call.Source, l.Call = "", &call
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

// Load reads what [Trace.Save] wrote. name is the file's, for errors.
func Load(name string, r io.Reader) (*Trace, error) {
	reader := bufio.NewReader(r)
	var head header
	first, err := reader.ReadBytes('\n')
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, fmt.Errorf("%s:1: %w", name, err)
	}
	if err := json.Unmarshal(first, &head); err != nil || head.Format != formatName {
		return nil, fmt.Errorf("%s:1: not a Squall trace: the first line must name the format %q", name, formatName)
	}
	if head.Version != formatVersion {
		return nil, fmt.Errorf("%s:1: trace format version %d, but this release reads version %d: upgrade Squall", name, head.Version, formatVersion)
	}
	t := &Trace{Seed: head.Seed, Exact: head.Exact, Start: head.Start}
	calls := map[int]*Call{}
	for number := 2; ; number++ {
		data, err := reader.ReadBytes('\n')
		if errors.Is(err, io.EOF) && len(data) == 0 {
			return t, nil
		}
		if err == nil || errors.Is(err, io.EOF) {
			err = t.appendLine(data, calls)
		}
		if err != nil {
			return nil, fmt.Errorf("%s:%d: %w", name, number, err)
		}
	}
}

func (t *Trace) appendLine(data []byte, calls map[int]*Call) error {
	if len(bytes.TrimSpace(data)) == 0 {
		return nil
	}
	var l line
	if err := json.Unmarshal(data, &l); err != nil {
		return fmt.Errorf("not an event: %w", err)
	}
	if l.Type == "" {
		return errors.New("an event with no type")
	}
	event := l.Event
	if l.Call != nil {
		l.Call.Body, l.CallID, calls[l.Call.ID] = l.Body, l.Call.ID, l.Call
	}
	event.Call, event.Change = calls[l.CallID], l.Change
	if l.CallID != 0 && event.Call == nil {
		return fmt.Errorf("call %d is on no earlier line", l.CallID)
	}
	if missing := event.missingPart(); missing != "" {
		return fmt.Errorf("a %s event with no %s", event.Type, missing)
	}
	if event.Type == Write {
		object, err := decodeObject(l.Object)
		if err != nil {
			return fmt.Errorf("the object of %s: %w", event.Change.Ref, err)
		}
		event.Change.Object, event.Change.Previous = object, t.live[event.Change.Ref]
	}
	t.Append(&event)
	return nil
}

func (e *Event) missingPart() string {
	switch {
	case e.Call == nil && (e.Type == Request || e.Type == Response || e.Type == Delivery || e.Type == WatchEnd):
		return "call"
	case e.Reply == nil && e.Type == Response:
		return "reply"
	case e.Change == nil && (e.Type == Write || e.Type == Delivery):
		return "change"
	default:
		return ""
	}
}

func decodeObject(data []byte) (Object, error) {
	custom := &unstructured.Unstructured{}
	if err := custom.UnmarshalJSON(data); err != nil {
		return nil, err
	}
	typed, err := scheme.Scheme.New(custom.GroupVersionKind())
	object, ok := typed.(Object)
	if err != nil || !ok {
		return custom, nil
	}
	return object, runtime.DefaultUnstructuredConverter.FromUnstructured(custom.Object, object)
}
