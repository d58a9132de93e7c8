package conformance

import (
	"encoding/binary"
	"encoding/json"
	"io"
	"net/http"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// A watcher is an open watch.
type watcher struct {
	session *session
	events  chan *reply
}

// lull is how long a watch must be silent before it is taken to have no more to say.
const lull = 200 * time.Millisecond

// watch opens a watch on a collection. The path needs no watch parameter.
// With no resourceVersion, read the first events before writing: the real server
// answers before it has listed what exists.
func (s *session) watch(path string) *watcher { return s.watchAs(asJSON, path) }

func (s *session) watchAs(accept, path string) *watcher {
	separator := "?"
	if strings.Contains(path, "?") {
		separator = "&"
	}
	r := request{method: "GET", path: path + separator + "watch=true", accept: accept}
	response := s.open(r)
	w := &watcher{session: s, events: make(chan *reply, 1000)}
	if response.StatusCode != http.StatusOK {
		s.replies = append(s.replies, s.finish(r, response))
		close(w.events)
		return w
	}
	s.replies = append(s.replies, newReply(r, response))
	s.cleanups = append(s.cleanups, func() { _ = response.Body.Close() })
	go w.receive(response)
	return w
}

func (w *watcher) receive(response *http.Response) {
	defer close(w.events)
	decoder := json.NewDecoder(response.Body)
	next := func(event *metav1.WatchEvent) error { return decoder.Decode(event) }
	if strings.HasPrefix(response.Header.Get("Content-Type"), asProtobuf) {
		next = func(event *metav1.WatchEvent) error { return readFrame(response.Body, event) }
	}
	for {
		var event metav1.WatchEvent
		if next(&event) != nil {
			return
		}
		w.events <- &reply{step: "event " + event.Type, body: decode(event.Object.Raw), at: time.Now()}
	}
}

func readFrame(stream io.Reader, event *metav1.WatchEvent) error {
	var size uint32
	if err := binary.Read(stream, binary.BigEndian, &size); err != nil {
		return err
	}
	frame := make([]byte, size)
	if _, err := io.ReadFull(stream, frame); err != nil {
		return err
	}
	return event.Unmarshal(frame)
}

// read records every event so far, and the end of the stream if it has come.
// count is how many to wait for: a slow server is not taken for a silent one.
func (w *watcher) read(count int) []*reply {
	return w.readUntil(func(events []*reply) bool { return len(events) >= count })
}

// readToEnd waits for the server to end the watch.
func (w *watcher) readToEnd() []*reply { return w.readUntil(func([]*reply) bool { return false }) }

func (w *watcher) readUntil(enough func(events []*reply) bool) (events []*reply) {
	s := w.session
	for {
		wait := patience
		if enough(events) {
			wait = lull
		}
		select {
		case event, open := <-w.events:
			if !open {
				s.note("end of watch", nil)
				return events
			}
			events, s.replies = append(events, event), append(s.replies, event)
		case <-time.After(wait):
			if !enough(events) {
				s.failf("the watch fell silent after %d events", len(events))
			}
			return events
		}
	}
}
