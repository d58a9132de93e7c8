package remote

import (
	"bufio"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/squall/squall/sim/internal/apiserver"
)

// Watch is a watch on the real server, with the methods of [apiserver.Watch].
type Watch struct {
	// OnReady is for the caller to set. It is called when a frame is queued.
	OnReady func()

	server    *Server
	request   *apiserver.Request
	framing   framing
	hangUp    func()
	queue     []apiserver.Frame
	delivered int64
	ended     bool
}

func (s *Server) newWatch(r *apiserver.Request, response *http.Response, hangUp func()) *Watch {
	w := &Watch{server: s, request: r, hangUp: hangUp, framing: jsonFraming{}}
	if strings.HasPrefix(response.Header.Get("Content-Type"), runtime.ContentTypeProtobuf) {
		w.framing = protobufFraming{}
	}
	go w.read(response.Body)
	return w
}

func (w *Watch) read(body io.ReadCloser) {
	defer func() { _ = body.Close() }()
	for reader := bufio.NewReader(body); ; {
		data, event, err := w.framing.read(reader)
		if err != nil {
			w.server.hooks.Post(func() { w.push(apiserver.Frame{Last: true}) })
			return
		}
		seen := summarize(event.Object.Raw, false)
		w.server.hooks.Post(func() { w.receive(apiserver.Frame{Type: watch.EventType(event.Type), Data: data}, seen) })
	}
}

func (w *Watch) receive(frame apiserver.Frame, seen summary) {
	switch {
	case len(seen.objects) == 0:
		frame.Last = frame.Type == watch.Error
	case frame.Type == watch.Bookmark:
		frame.Revision = parseRevision(seen.objects[0])
	default:
		frame.Version, _ = w.server.versionOf(seen.objects[0]) // none, for a kind that Squall lacks
	}
	w.push(frame)
}

func (w *Watch) push(frame apiserver.Frame) {
	if w.ended {
		return
	}
	w.queue, w.ended = append(w.queue, frame), frame.Last
	if w.OnReady != nil {
		w.OnReady()
	}
}

// Next takes the oldest frame, if there is one.
func (w *Watch) Next() (apiserver.Frame, bool) {
	if len(w.queue) == 0 {
		return apiserver.Frame{}, false
	}
	frame := w.queue[0]
	w.queue, w.delivered = w.queue[1:], max(w.delivered, frame.Revision)
	return frame, true
}

// Bookmark does nothing: the real server sends its own.
func (w *Watch) Bookmark() {}

// Expire drops what is queued and ends the watch with a 410 event.
func (w *Watch) Expire() {
	gone := apierrors.NewResourceExpired(fmt.Sprintf("too old resource version: %d (%d)", w.delivered, w.server.Revision()+1))
	status := w.server.Refuse(w.request, &gone.ErrStatus).Body
	w.queue, w.ended = nil, false
	w.push(apiserver.Frame{
		Type: watch.Error, Last: true,
		Data: w.framing.write(metav1.WatchEvent{Type: string(watch.Error), Object: runtime.RawExtension{Raw: status}}),
	})
	w.hangUp()
}

// Close ends the watch and forgets what is queued.
func (w *Watch) Close() {
	w.queue, w.ended = nil, true
	w.hangUp()
}

// framing is how events follow each other in a stream. read also returns the event's bytes.
type framing interface {
	read(*bufio.Reader) ([]byte, metav1.WatchEvent, error)
	write(metav1.WatchEvent) []byte
}

type jsonFraming struct{}

func (jsonFraming) read(stream *bufio.Reader) (data []byte, event metav1.WatchEvent, err error) {
	if data, err = stream.ReadBytes('\n'); err == nil {
		err = json.Unmarshal(data, &event)
	}
	return data, event, err
}

func (jsonFraming) write(event metav1.WatchEvent) []byte {
	data, _ := json.Marshal(event) // the object is valid JSON
	return append(data, '\n')
}

// protobufFraming puts each event's length before it.
type protobufFraming struct{}

const lengthBytes = 4

func (protobufFraming) read(stream *bufio.Reader) (data []byte, event metav1.WatchEvent, err error) {
	length, err := stream.Peek(lengthBytes)
	if err != nil {
		return nil, event, err
	}
	data = make([]byte, lengthBytes+binary.BigEndian.Uint32(length))
	if _, err = io.ReadFull(stream, data); err == nil {
		err = event.Unmarshal(data[lengthBytes:])
	}
	return data, event, err
}

func (protobufFraming) write(event metav1.WatchEvent) []byte {
	data, _ := event.Marshal() // it has no way to fail
	return append(binary.BigEndian.AppendUint32(nil, uint32(len(data))), data...)
}
