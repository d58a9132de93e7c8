package trace

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"sync"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/kubernetes/scheme"
)

// longestLine is far above an event's size: the API server takes no body over 3 MiB.
const longestLine = 128 << 20

// Load reads what [Trace.Save] wrote, in this release or an earlier one. name is the
// file's, for errors.
func Load(name string, r io.Reader) (*Trace, error) {
	// A Windows shell saves what passes through it with a byte-order mark, or as UTF-16.
	lines := bufio.NewReader(transform.NewReader(r, unicode.BOMOverride(transform.Nop)))
	var t *Trace
	calls := map[int]*Call{}
	for number := 1; ; number++ {
		data, err := readLine(lines)
		switch atEnd := errors.Is(err, io.EOF); {
		case atEnd && t == nil:
			return nil, fmt.Errorf("%s:1: not a Squall trace: it is empty", name)
		case atEnd && len(t.Events) < t.loaded.Events:
			return nil, fmt.Errorf("%s:%d: the file was cut off after %d of its %d events", name, number-1, len(t.Events), t.loaded.Events)
		case atEnd:
			return t, nil
		case err != nil, len(data) == 0:
		case t == nil:
			t, err = readHeader(data)
		default:
			err = t.appendLine(data, calls)
		}
		if err != nil {
			return nil, fmt.Errorf("%s:%d: %w", name, number, err)
		}
	}
}

// readLine gives io.EOF only when nothing is left. A bufio.Scanner would search a long
// line again from its start after every read.
func readLine(r *bufio.Reader) ([]byte, error) {
	var line []byte
	for len(line) <= longestLine {
		part, err := r.ReadSlice('\n')
		line = append(line, part...)
		switch {
		case err == nil, errors.Is(err, io.EOF) && len(line) > 0:
			return bytes.TrimSpace(line), nil
		case !errors.Is(err, bufio.ErrBufferFull):
			return nil, err
		}
	}
	return nil, fmt.Errorf("the line is longer than the limit of %d MiB", longestLine>>20)
}

func readHeader(data []byte) (*Trace, error) {
	var head header
	// The version comes first: a later one may give the other keys other types.
	switch err := json.Unmarshal(data, &head); {
	case head.Format != formatName:
		return nil, fmt.Errorf("not a Squall trace: the first line must be a JSON object that names the format %q", formatName)
	case head.Version > formatVersion:
		return nil, fmt.Errorf("trace format version %d, but this release reads version %d: upgrade Squall", head.Version, formatVersion)
	case err != nil:
		return nil, fmt.Errorf("a damaged header: %w", err)
	case head.Version < 1:
		return nil, errors.New("a damaged header: it has no version")
	}
	if err := head.Verdict.check(); err != nil {
		return nil, fmt.Errorf("a damaged header: %w", err)
	}
	return &Trace{Seed: head.Seed, Exact: head.Exact, Start: head.Start, Verdict: head.Verdict, loaded: head}, nil
}

func (t *Trace) appendLine(data []byte, calls map[int]*Call) error {
	var l line
	if err := json.Unmarshal(data, &l); err != nil {
		return fmt.Errorf("not an event: %w", err)
	}
	if l.Type == "" {
		return errors.New("an event with no type")
	}
	if l.Seq != len(t.Events) {
		return fmt.Errorf("event %d is where event %d belongs: lines were removed, added or moved", l.Seq, len(t.Events))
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
		if event.Change.Previous == nil && event.Change.Type != watch.Added {
			return fmt.Errorf("%s is %s, but no earlier line adds it", event.Change.Ref, event.Change.Type)
		}
	}
	t.Append(&event)
	return nil
}

func (e *Event) missingPart() string {
	switch {
	case e.Call == nil && (e.Type == Request || e.Type == Response || e.Type == Delivery || e.Type == WatchEnd || e.Type == Handled):
		return "call"
	case e.Effect == nil && e.Type == Handled:
		return "effect"
	case e.Reply == nil && e.Type == Response:
		return "reply"
	case e.Change == nil && (e.Type == Write || e.Type == Delivery):
		return "change"
	default:
		return ""
	}
}

// builtIn is not client-go's own scheme, to which a test may have added its custom kinds.
var builtIn = sync.OnceValue(func() *runtime.Scheme {
	kinds := runtime.NewScheme()
	utilruntime.Must(scheme.AddToScheme(kinds))
	return kinds
})

func decodeObject(data []byte) (Object, error) {
	custom := &unstructured.Unstructured{}
	if err := custom.UnmarshalJSON(data); err != nil {
		return nil, err
	}
	typed, err := builtIn().New(custom.GroupVersionKind())
	object, ok := typed.(Object)
	if err != nil || !ok {
		return custom, nil
	}
	return object, runtime.DefaultUnstructuredConverter.FromUnstructured(custom.Object, object)
}
