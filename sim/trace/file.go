package trace

import (
	"bufio"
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

// Save writes the trace as JSON Lines: a header, then an event a line.
func (t *Trace) Save(w io.Writer) error {
	buffered := bufio.NewWriter(w)
	encoder := json.NewEncoder(buffered)
	if err := encoder.Encode(header{formatName, formatVersion, t.Seed, t.Exact, t.Start.UTC()}); err != nil {
		return err
	}
	for _, event := range t.Events {
		if err := encoder.Encode(toLine(event)); err != nil {
			return err
		}
	}
	return buffered.Flush()
}

// Digest is a hash of the whole trace, less its source positions. On the exact
// runtime, one scenario gives one digest.
func (t *Trace) Digest() string {
	hash := sha256.New()
	encoder := json.NewEncoder(hash)
	for _, event := range t.Events {
		_ = encoder.Encode(withoutPositions(toLine(event))) // a hash takes every write, and a line always encodes
	}
	return hex.EncodeToString(hash.Sum(nil)[:16])
}

func toLine(event *Event) line {
	l := line{Event: *event, Change: event.Change}
	switch {
	case event.Type == Request:
		l.Call = event.Call
		if body, err := event.Call.JSON(); err == nil {
			l.Body = body
		}
	case event.Call != nil:
		l.CallID = event.Call.ID
	}
	if event.Type == Write {
		l.Object, _ = json.Marshal(event.Change.Object) // stored objects always encode
	}
	return l
}

func withoutPositions(l line) line {
	l.Stack = ""
	if l.Call != nil {
		call := *l.Call
		call.Source, l.Call = "", &call
	}
	if l.Type == Process {
		l.Fields = maps.Clone(l.Fields)
		delete(l.Fields, "source")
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
	first, _ := reader.ReadBytes('\n')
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
	var l line
	if err := json.Unmarshal(data, &l); err != nil {
		return err
	}
	event := l.Event
	if l.Call != nil {
		l.Call.Body, l.CallID, calls[l.Call.ID] = l.Body, l.Call.ID, l.Call
	}
	event.Call, event.Change = calls[l.CallID], l.Change
	if missing := event.missingPart(); missing != "" {
		return fmt.Errorf("a %s event with no %s", event.Type, missing)
	}
	if event.Type == Write {
		object, err := decodeObject(l.Object)
		if err != nil {
			return err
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
