package serve

import (
	"bufio"
	"context"
	"encoding/binary"
	"encoding/json"
	"errors"
	"io"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/gorilla/websocket"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

const (
	// maxBody is just over the API server's limit, so that the refusal is its own.
	maxBody = 3<<20 + 1
	// closeGrace is how long a WebSocket's client gets to answer a close.
	closeGrace = 5 * time.Second
)

// handler forwards each request to the transport of the program that sent it.
type handler struct {
	hosts       []string
	transportOf func(*http.Request) (http.RoundTripper, error)
}

func (h *handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if err := checkCaller(r, h.hosts); err != nil {
		forbid(w, err)
		return
	}
	ctx, hangUp := context.WithCancel(r.Context())
	defer hangUp()
	response, err := h.forward(r.WithContext(ctx))
	if err != nil {
		panic(http.ErrAbortHandler) // breaks the connection, as the fault or the end of the session asks
	}
	defer func() { _ = response.Body.Close() }()
	isWatch := response.ContentLength < 0
	if isWatch && websocket.IsWebSocketUpgrade(r) {
		streamMessages(w, r, response, hangUp)
		return
	}
	maps.Copy(w.Header(), response.Header)
	w.WriteHeader(response.StatusCode)
	var to io.Writer = w
	if isWatch {
		to = flushing{w}
		_, _ = to.Write(nil) // sends the header; a failure shows in the next write
	}
	if _, err := io.Copy(to, response.Body); err != nil && !errors.Is(err, http.ErrBodyNotAllowed) {
		panic(http.ErrAbortHandler)
	}
}

func (h *handler) forward(r *http.Request) (*http.Response, error) {
	transport, err := h.transportOf(r)
	if err != nil {
		return nil, err
	}
	r.Body = io.NopCloser(io.LimitReader(r.Body, maxBody))
	return transport.RoundTrip(r)
}

func forbid(w http.ResponseWriter, cause error) {
	w.Header().Set("Content-Type", runtime.ContentTypeJSON)
	w.WriteHeader(http.StatusForbidden)
	_ = json.NewEncoder(w).Encode(metav1.Status{ // fails only if the client has gone
		TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Status"},
		Status:   metav1.StatusFailure, Code: http.StatusForbidden, Reason: metav1.StatusReasonForbidden, Message: cause.Error(),
	})
}

type flushing struct{ http.ResponseWriter }

func (f flushing) Write(data []byte) (int, error) {
	n, err := f.ResponseWriter.Write(data)
	return n, errors.Join(err, http.NewResponseController(f.ResponseWriter).Flush())
}

// streamMessages sends a watch over a WebSocket, one event a message.
func streamMessages(w http.ResponseWriter, r *http.Request, watch *http.Response, hangUp func()) {
	upgrader := websocket.Upgrader{
		CheckOrigin: func(*http.Request) bool { return true }, // checkCaller has
		// Some clients offer their token as a protocol, and it must not be chosen.
		Subprotocols: slices.DeleteFunc(websocket.Subprotocols(r), func(name string) bool { return strings.Contains(name, "bearer") }),
	}
	socket, err := upgrader.Upgrade(w, r, nil)
	if err != nil {
		return // it has answered
	}
	defer func() { _ = socket.Close() }()
	gone := make(chan struct{})
	go func() {
		defer close(gone)
		defer hangUp()
		// Reading is what answers pings and notices a close.
		for err := error(nil); err == nil; {
			_, _, err = socket.NextReader()
		}
	}()
	kind, next := websocket.TextMessage, nextLine
	if strings.HasPrefix(watch.Header.Get("Content-Type"), runtime.ContentTypeProtobuf) {
		kind, next = websocket.BinaryMessage, nextPrefixed
	}
	for events := bufio.NewReader(watch.Body); err == nil; {
		var event []byte
		if event, err = next(events); err == nil {
			err = socket.WriteMessage(kind, event)
		}
	}
	farewell := websocket.FormatCloseMessage(websocket.CloseNormalClosure, "")
	if errors.Is(err, io.EOF) && socket.WriteControl(websocket.CloseMessage, farewell, time.Now().Add(closeGrace)) == nil {
		select {
		case <-gone:
		case <-time.After(closeGrace):
		}
	}
}

func nextLine(events *bufio.Reader) ([]byte, error) { return events.ReadBytes('\n') }

func nextPrefixed(events *bufio.Reader) ([]byte, error) {
	var length uint32
	if err := binary.Read(events, binary.BigEndian, &length); err != nil {
		return nil, err
	}
	event := make([]byte, length)
	_, err := io.ReadFull(events, event)
	return event, err
}
