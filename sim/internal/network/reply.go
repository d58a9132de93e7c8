package network

import (
	"bufio"
	"bytes"
	"cmp"
	"maps"
	"net"
	"net/http"
)

// Reply holds back what a stub writes until the stub is done, or starts to stream.
type Reply struct {
	Code int
	Body bytes.Buffer

	to     http.ResponseWriter
	header http.Header
	// admit waits until the reply may go, and reports whether it is to.
	admit            func(*Reply) bool
	released, passes bool
}

// NewReply returns a writer that asks admit, once, before anything reaches to.
func NewReply(to http.ResponseWriter, admit func(*Reply) bool) *Reply {
	return &Reply{to: to, header: http.Header{}, admit: admit}
}

// Header implements http.ResponseWriter.
func (r *Reply) Header() http.Header {
	if r.passes {
		return r.to.Header()
	}
	return r.header
}

// WriteHeader implements http.ResponseWriter.
func (r *Reply) WriteHeader(code int) {
	if code >= http.StatusOK || code == http.StatusSwitchingProtocols {
		r.Code = cmp.Or(r.Code, code)
	}
}

func (r *Reply) Write(p []byte) (int, error) {
	switch r.WriteHeader(http.StatusOK); {
	case !r.released:
		return r.Body.Write(p)
	case r.passes:
		return r.to.Write(p)
	}
	return 0, net.ErrClosed
}

// Release sends what is held, if it is admitted.
func (r *Reply) Release() {
	if r.released {
		return
	}
	r.WriteHeader(http.StatusOK)
	if r.released, r.passes = true, r.admit(r); r.passes {
		maps.Copy(r.to.Header(), r.header)
		r.to.WriteHeader(r.Code)
		_, _ = r.to.Write(r.Body.Bytes()) // the caller may have hung up
	}
}

// Flush implements http.Flusher.
func (r *Reply) Flush() {
	if r.Release(); r.passes {
		_ = http.NewResponseController(r.to).Flush() // the caller may have hung up
	}
}

// Hijack implements http.Hijacker.
func (r *Reply) Hijack() (net.Conn, *bufio.ReadWriter, error) {
	if r.Code != 0 {
		r.Release()
	} else {
		r.Code = http.StatusSwitchingProtocols
		r.released, r.passes = true, r.admit(r)
	}
	if !r.passes {
		return nil, nil, net.ErrClosed
	}
	return http.NewResponseController(r.to).Hijack()
}
