package apiserver

import (
	"fmt"
	"net/http"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/internalversion"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/squall/squall/sim/internal/store"
	"github.com/squall/squall/sim/trace"
)

// minWatchTimeout is the real server's default, which it stretches up to twofold.
const minWatchTimeout = 30 * time.Minute

// Watch is an open watch: a queue of frames for the caller to deliver.
type Watch struct {
	// Timeout is when the caller should close the stream.
	Timeout time.Duration
	// OnReady is for the caller to set. It is called when a frame is queued, so not
	// for the frames that the watch starts with. It must not write.
	OnReady func()

	server    *Server
	selector  *selector
	format    format
	bookmarks bool
	queue     []event
	// capacity bounds the queue of a client that has stopped reading.
	capacity int
	// queued and delivered are the revisions that the client will have, and has, reached.
	queued, delivered int64
	ended             bool
}

// event is a frame that is not encoded yet. With no type, it only ends the stream.
type event struct {
	typ    watch.EventType
	entry  *entry
	status *metav1.Status
}

// Frame is one event of a watch. Its bytes are shared: do not change them.
type Frame struct {
	// Type is empty, as are Data and Message, for a frame that only ends the stream.
	Type watch.EventType
	// Version has only a Revision for a bookmark, and nothing for an error.
	trace.Version
	// Data is framed for a chunked stream, and Message is for a WebSocket.
	Data, Message []byte
	// Last is true if the stream ends after this frame.
	Last bool
}

func (x *exchange) watch(options *internalversion.ListOptions, selected *selector) (*Response, error) {
	if x.format.media == runtime.ContentTypeYAML || x.format.as == asMetadataList {
		return nil, notAcceptable("only the following media types are accepted: application/json, application/json;stream=watch, " +
			"application/vnd.kubernetes.protobuf, application/vnd.kubernetes.protobuf;stream=watch")
	}
	s := x.server
	w := &Watch{server: s, selector: selected, format: x.format, bookmarks: options.AllowWatchBookmarks, capacity: 4 * historyWindow}
	if options.TimeoutSeconds != nil && *options.TimeoutSeconds > 0 {
		w.Timeout = time.Duration(min(*options.TimeoutSeconds, 1<<31)) * time.Second
	} else {
		w.Timeout = minWatchTimeout + time.Duration(s.random.Of("watch", x.Actor, x.Resource).Int64N(int64(minWatchTimeout)))
	}
	from, err := parseRevision(options.ResourceVersion)
	if err != nil {
		return nil, err
	}
	initial := options.SendInitialEvents != nil && *options.SendInitialEvents
	if initial || from == 0 {
		from, err = x.readRevision(options.ResourceVersion)
	}
	switch {
	case err != nil:
		w.end(statusOf(err))
	case from < s.store.Compacted():
		w.end(tooOld(from, s.store.Compacted()))
	default:
		w.start(from, initial)
	}
	contentType := x.format.media
	if x.format.protobuf() {
		contentType += ";stream=watch"
	}
	response := newResponse(http.StatusOK, contentType, nil)
	response.Watch = w
	return response, nil
}

func tooOld(asked, oldest int64) *metav1.Status {
	return statusOf(apierrors.NewResourceExpired(fmt.Sprintf("too old resource version: %d (%d)", asked, oldest)))
}

func (w *Watch) start(from int64, initial bool) {
	s, home := w.server, w.selector.res.home
	w.queued, w.delivered = from, from
	if initial {
		for _, e := range s.store.ListAt(w.selector.scope, from) {
			if w.selector.matches(e) {
				w.queue = append(w.queue, event{typ: watch.Added, entry: e})
			}
		}
		w.capacity += len(w.queue)
		if w.bookmarks {
			w.bookmark(from, map[string]string{metav1.InitialEventsAnnotationKey: "true"})
		}
	}
	for _, c := range s.store.Since(from) {
		w.offer(c)
	}
	s.watches[home] = append(s.watches[home], w)
}

// offer queues a change as this watch sees it: an object that enters or leaves
// the selector is added or deleted.
func (w *Watch) offer(c change) {
	if w.ended || c.Entry.Revision <= w.queued || !store.Covers(w.selector.scope, c.Entry.Ref) {
		return
	}
	was := c.Previous != nil && w.selector.matches(c.Previous)
	is := c.Type != watch.Deleted && w.selector.matches(c.Entry)
	next := event{typ: c.Type, entry: c.Entry}
	switch {
	case !was && !is:
		return
	case len(w.queue) >= w.capacity:
		w.Expire()
		return
	case !was:
		next.typ = watch.Added
	case !is && c.Type != watch.Deleted:
		next = event{typ: watch.Deleted, entry: atRevision(c.Previous, c.Entry.Revision)}
	}
	w.queued = c.Entry.Revision
	w.push(next)
}

func (w *Watch) push(e event) {
	w.queue = append(w.queue, e)
	if w.OnReady != nil {
		w.OnReady()
	}
}

// Pending is the number of frames that are queued.
func (w *Watch) Pending() int { return len(w.queue) }

// Next takes the oldest frame, if there is one. It may call a conversion webhook.
func (w *Watch) Next() (Frame, bool) {
	if len(w.queue) == 0 {
		return Frame{}, false
	}
	next := w.queue[0]
	w.queue[0], w.queue = event{}, w.queue[1:]
	frame := Frame{Type: next.typ, Last: next.entry == nil}
	if next.entry != nil {
		var err error
		if frame.Data, err = w.encode(next); err != nil {
			w.Close()
			return Frame{Last: true}, true
		}
		w.format.noHeaders = w.format.as == asTable
		frame.Version, w.delivered = next.entry.Version, max(w.delivered, next.entry.Revision)
	} else if next.status != nil {
		frame.Data, _ = w.format.frame(watch.Error, statusType, w.format.statusPayload(next.status)) // only YAML can fail
	}
	if frame.Message = frame.Data; w.format.protobuf() && len(frame.Data) > 0 {
		frame.Message = frame.Data[4:]
	}
	return frame, true
}

func (w *Watch) encode(e event) ([]byte, error) {
	res := w.selector.res
	return cached(e.entry, encodingKey{form: res, format: w.format, event: e.typ}, func() ([]byte, error) {
		payload, err := w.server.payload(e.entry, res, w.format)
		if err != nil {
			return nil, err
		}
		return w.format.frame(e.typ, w.format.typeOf(res), payload)
	})
}

// Bookmark queues a bookmark, if the client allows them and it would be news.
func (w *Watch) Bookmark() {
	if revision := w.server.Revision(); w.bookmarks && !w.ended && revision > w.queued {
		w.bookmark(revision, nil)
	}
}

func (w *Watch) bookmark(revision int64, annotations map[string]string) {
	object := w.selector.res.empty()
	object.SetResourceVersion(formatRevision(revision))
	object.SetAnnotations(annotations)
	e := newEntry(w.selector.res, object)
	e.Ref = trace.Ref{}
	w.queued = revision
	w.push(event{typ: watch.Bookmark, entry: e})
}

// Expire drops what is queued and ends the watch with a 410 event.
func (w *Watch) Expire() {
	if !w.ended {
		w.queue = nil
		w.end(tooOld(w.delivered, max(w.server.Revision(), w.delivered+1)))
	}
}

// end queues the last frame: an error or, with no status, nothing but the end.
func (w *Watch) end(status *metav1.Status) {
	w.unregister()
	last := event{status: status}
	if status != nil {
		last.typ = watch.Error
	}
	w.push(last)
}

// Close forgets the watch and what is queued.
func (w *Watch) Close() {
	w.unregister()
	w.queue = nil
}

func (w *Watch) unregister() {
	if home := w.selector.res.home; !w.ended {
		// The slice is copied because a commit may be ranging over it.
		w.server.watches[home] = slices.DeleteFunc(slices.Clone(w.server.watches[home]), func(other *Watch) bool { return other == w })
	}
	w.ended = true
}
