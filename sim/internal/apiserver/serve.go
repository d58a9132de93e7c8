package apiserver

import (
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utilnet "k8s.io/apimachinery/pkg/util/net"

	"github.com/squall/squall/sim/trace"
)

// Response is the answer to a [Request].
type Response struct {
	Code int
	// Header is the receiver's own.
	Header http.Header
	// Body may be shared with other responses: do not change it.
	Body []byte
	// Status is set on a failure.
	Status *metav1.Status
	// Objects are the stored states that the body shows.
	Objects []trace.Version
	// Revision is the resourceVersion of a list.
	Revision int64
	// Watch is set, in place of Body, for a watch that has started.
	Watch *Watch
}

// exchange is a request being served.
type exchange struct {
	*Request
	server *Server
	// form is the kind that is sent and returned. It is res but for some subresources.
	res, form *resource
	format    format
	warnings  []string
}

// Serve carries out a request.
func (s *Server) Serve(r *Request) *Response {
	if r.Discovery {
		return s.serveDiscovery(r)
	}
	x := &exchange{Request: r, server: s}
	response, err := x.serve()
	if err != nil {
		if x.res == nil && apierrors.IsNotFound(err) && !isBuiltInGroup(r.Group) && statusOf(err).Details.Name == "" {
			return pageNotFound()
		}
		status := statusOf(err)
		response = x.format.statusResponse(status)
		if status.Details != nil && status.Details.RetryAfterSeconds > 0 {
			response.Header.Set("Retry-After", strconv.Itoa(int(status.Details.RetryAfterSeconds)))
		}
	}
	for i, text := range x.warnings {
		if header, err := utilnet.NewWarningHeader(299, "-", text); err == nil && !slices.Contains(x.warnings[:i], text) {
			response.Header.Add("Warning", header)
		}
	}
	return response
}

// Refuse answers a request with an error of the caller's choosing, and does
// nothing else. It sets no Retry-After header.
func (s *Server) Refuse(r *Request, status *metav1.Status) *Response {
	_, form, _ := s.route(r)  // a request for nothing still gets the error
	f, _ := r.negotiate(form) // and so does one that accepts nothing
	sent := *status
	sent.TypeMeta = statusType
	return f.statusResponse(&sent)
}

func (x *exchange) serve() (*Response, error) {
	var routeErr, err error
	x.res, x.form, routeErr = x.server.route(x.Request)
	x.format, err = x.negotiate(x.form)
	switch denial := x.authorize(); {
	case denial != nil:
		return nil, denial
	case routeErr != nil:
		return nil, routeErr
	case x.res.home == pods && (x.Subresource == "exec" || x.Subresource == "log"):
		return x.reachContainer()
	case x.Subresource != "" && !subresourceOf(x.Subresource).modelled:
		return nil, x.server.unmodelled(fmt.Sprintf("the subresource %s/%s", x.res.groupResource(), x.Subresource))
	case x.res.storage == nil && x.res.answer == nil:
		return nil, x.server.unmodelled(fmt.Sprintf("the resource %s in %s", x.Resource, x.res.GroupVersion()))
	case err != nil:
		return nil, err
	case len(x.body) > maxBodyBytes:
		return nil, apierrors.NewRequestEntityTooLargeError(fmt.Sprint("limit is ", maxBodyBytes))
	}
	x.warnIfDeprecated()
	switch x.Verb {
	case "get":
		return x.get()
	case "list", "watch":
		return x.listOrWatch()
	case "create":
		return x.create()
	case "update":
		return x.update()
	case "patch":
		return x.patch()
	case "delete":
		return x.delete()
	default:
		return x.deleteCollection()
	}
}

func (x *exchange) warnIfDeprecated() {
	switch version := x.res.custom; {
	case x.res.home == schema.GroupResource{Resource: "endpoints"}:
		x.warnings = append(x.warnings, "v1 Endpoints is deprecated in v1.33+; use discovery.k8s.io/v1 EndpointSlice")
	case version == nil || !version.Deprecated:
	case version.DeprecationWarning != nil:
		x.warnings = append(x.warnings, *version.DeprecationWarning)
	default:
		x.warnings = append(x.warnings, version.DefaultWarning(x.res.definition))
	}
}

func (s *Server) serveDiscovery(r *Request) *Response {
	document := s.catalog.index().Get(r.path, r.accept)
	switch parts := strings.Split(r.path, "/"); {
	case document == nil && len(parts) > 2 && (parts[1] == "api" || parts[1] == "apis" && isBuiltInGroup(parts[2])):
		return plainJSON.statusResponse(statusOf(generic(http.StatusNotFound)))
	case document == nil:
		return pageNotFound()
	case r.Verb != "get" && r.Verb != "head":
		return plainJSON.statusResponse(statusOf(generic(http.StatusMethodNotAllowed)))
	}
	return newResponse(http.StatusOK, document.ContentType, document.Body)
}

// isBuiltInGroup tells whose router turns a request away: only that of the
// built-in groups answers with a Status.
func isBuiltInGroup(group string) bool {
	return slices.ContainsFunc(builtIns(), func(res *resource) bool { return res.Group == group })
}

func pageNotFound() *Response {
	response := newResponse(http.StatusNotFound, "text/plain; charset=utf-8", []byte("404 page not found\n"))
	response.Status = statusOf(generic(http.StatusNotFound))
	return response
}

func newResponse(code int, contentType string, body []byte) *Response {
	return &Response{Code: code, Header: http.Header{"Content-Type": {contentType}}, Body: body}
}

func (f format) statusResponse(status *metav1.Status) *Response {
	body, _ := f.document(statusType, f.statusPayload(status)) // valid JSON always converts
	response := newResponse(int(status.Code), f.media, body)
	if status.Status != metav1.StatusSuccess {
		response.Status = status
	}
	return response
}

// show answers with one object. stored is false for the result of a dry run.
func (x *exchange) show(code int, e *entry, stored bool) (*Response, error) {
	shown := e
	if x.Subresource == "scale" {
		object, err := x.server.view(e, x.res)
		if err == nil {
			object, err = x.res.scaleOf(object)
		}
		if err != nil {
			return nil, err
		}
		shown = newEntry(scaleForm, object)
	}
	body, err := x.server.encodeObject(shown, x.form, x.format)
	if err != nil {
		return nil, err
	}
	response := newResponse(code, x.format.media, body)
	if stored {
		response.Objects = []trace.Version{e.Version}
	}
	return response, nil
}

func (x *exchange) showList(entries []*entry, meta metav1.ListMeta) (*Response, error) {
	body, err := x.server.encodeList(entries, meta, x.res, x.format)
	if err != nil {
		return nil, err
	}
	response := newResponse(http.StatusOK, x.format.media, body)
	response.Objects = make([]trace.Version, len(entries))
	for i, e := range entries {
		response.Objects[i] = e.Version
	}
	return response, nil
}
