package sim

import (
	"context"
	"io"
	"net/http"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/watch"

	"github.com/squall/squall/sim/internal/apiserver"
	"github.com/squall/squall/sim/internal/pipe"
	"github.com/squall/squall/sim/trace"
)

// bookmarkInterval is the real server's.
const bookmarkInterval = time.Minute

// stream carries one watch's events to its process. Its methods run on the driver.
type stream struct {
	*exchange
	watch  *feed
	buffer *pipe.Buffer
	queue  []parcel
	// connected is true once the process has the response's header.
	connected, ended, timedOut bool
	// Each of these is set while its action is on the agenda.
	cancelCollect, cancelDelivery, cancelBookmark, cancelTimeout func()
	releaseContext                                               func() bool
}

// parcel is an event on its way.
type parcel struct {
	apiserver.Frame
	due time.Duration
}

func openStream(x *exchange, source *feed) *stream {
	s := &stream{exchange: x, watch: source, buffer: pipe.NewBuffer()}
	*source.onReady = s.collectSoon
	s.collectSoon()
	return s
}

// connect returns the response's body. Only from now on can faults see the watch.
func (s *stream) connect() io.ReadCloser {
	w, p, ctx := s.process.world, s.process, s.http.Context()
	s.connected = true
	w.wire.streams = append(w.wire.streams, s)
	if s.watch.timeout > 0 {
		s.cancelTimeout = w.after(s.watch.timeout, s.timeOut)
	}
	s.cancelBookmark = w.after(bookmarkInterval, s.bookmark)
	s.schedule()
	hangUp := func(err error) {
		s.buffer.End(err)
		p.post(func() { s.end(trace.WatchStopped, err) })
	}
	s.releaseContext = context.AfterFunc(ctx, func() { hangUp(ctx.Err()) })
	return streamBody{s.buffer, hangUp}
}

type streamBody struct {
	io.Reader
	hangUp func(error)
}

func (b streamBody) Close() error {
	b.hangUp(http.ErrBodyReadAfterClose)
	return nil
}

// collectSoon is called from inside the server, so it leaves the work for later.
func (s *stream) collectSoon() {
	if s.cancelCollect == nil && !s.ended {
		s.cancelCollect = s.process.world.after(0, func() {
			s.cancelCollect = nil
			s.collect()
		})
	}
}

func (s *stream) collect() {
	w := s.process.world
	arrival := w.elapsed() + s.process.latency("watch", s.call.Resource)
	for frame, ok := s.watch.Next(); ok; frame, ok = s.watch.Next() {
		due := arrival
		for _, delay := range w.hooks.deliveryDelays {
			if d := delay(s.call, frame.Version); d > 0 {
				due = max(due, w.elapsed()+d)
			}
		}
		s.queue = append(s.queue, parcel{frame, due})
	}
	s.schedule()
}

func (s *stream) schedule() {
	switch {
	case !s.connected || s.ended || s.cancelDelivery != nil:
	case len(s.queue) > 0:
		w := s.process.world
		s.cancelDelivery = w.agenda.Add(max(s.queue[0].due, w.elapsed()), func() {
			s.process.whenRunning(s.deliver)
		})
	case s.timedOut:
		s.end(trace.WatchClosed, io.EOF)
	}
}

// deliver writes everything that is due. An event waits for those before it.
func (s *stream) deliver() {
	s.cancelDelivery = nil
	w := s.process.world
	for !s.ended && len(s.queue) > 0 && s.queue[0].due <= w.elapsed() {
		frame := s.queue[0].Frame
		s.queue = s.queue[1:]
		_, _ = s.buffer.Share(frame.Data) // fails only if the process has just hung up
		if frame.Type == watch.Error {
			s.end(trace.WatchExpired, io.EOF)
			return
		}
		if frame.Type != "" {
			event := s.event(trace.Delivery)
			event.Change = &trace.Change{Type: frame.Type, Version: frame.Version}
			w.record(event)
		}
		if frame.Last {
			s.end(trace.WatchClosed, io.EOF)
		}
	}
	s.schedule()
}

// flush makes every delayed event due now.
func (s *stream) flush() {
	for i := range s.queue {
		s.queue[i].due = min(s.queue[i].due, s.process.world.elapsed())
	}
	cancelAll(&s.cancelDelivery)
	s.schedule()
}

func (s *stream) bookmark() {
	s.watch.Bookmark()
	s.cancelBookmark = s.process.world.after(bookmarkInterval, s.bookmark)
}

// timeOut ends the watch after what is already on its way, a last bookmark included.
func (s *stream) timeOut() {
	s.watch.Bookmark()
	s.timedOut = true
	s.collect()
	s.watch.Close()
}

func (s *stream) end(how string, err error) {
	if s.ended {
		return
	}
	w := s.process.world
	s.ended, s.queue = true, nil
	s.watch.Close()
	s.buffer.End(err)
	cancelAll(&s.cancelCollect, &s.cancelDelivery, &s.cancelBookmark, &s.cancelTimeout)
	if !s.connected {
		return
	}
	s.releaseContext()
	w.wire.streams = slices.DeleteFunc(w.wire.streams, func(other *stream) bool { return other == s })
	event := s.event(trace.WatchEnd)
	event.Name = how
	w.record(event)
}

func cancelAll(cancels ...*func()) {
	for _, cancel := range cancels {
		if *cancel != nil {
			(*cancel)()
			*cancel = nil
		}
	}
}

// Call, Close and Expire make a stream a levers.Watch.

func (s *stream) Call() *trace.Call { return s.call }
func (s *stream) Close()            { s.end(trace.WatchClosed, io.EOF) }

func (s *stream) Expire() {
	if s.ended || s.timedOut {
		return
	}
	s.queue = nil
	s.watch.Expire()
	s.collect()
	s.flush()
}
