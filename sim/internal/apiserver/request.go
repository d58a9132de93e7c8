package apiserver

import (
	"mime"
	"net/http"
	"net/url"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/squall/squall/sim/trace"
)

// maxBodyBytes is the real server's limit on a request.
const maxBodyBytes = 3 << 20

// Request is a parsed HTTP request. The fields that [trace.Call] also has mean
// the same.
type Request struct {
	Verb string
	trace.Ref
	Subresource string
	Labels      map[string]string
	// Discovery marks a request for no resource: discovery, OpenAPI, version, health.
	Discovery bool

	// Actor is for the caller to set. It is passed to [Options.OnWrite].
	Actor string
	Access
	// AsOf is for the caller to set. Above 0, it makes the server a stale replica:
	// a read that allows any resourceVersion is served from this revision.
	AsOf int64

	path, version string
	// pathName is the name in the URL. Name may come from the body or a selector.
	pathName string
	// overlong is true if the path goes on after the subresource.
	overlong                       bool
	query                          url.Values
	accept, contentType, userAgent string
	body                           []byte
	// sent is the body, which Parse decodes once for both itself and Serve.
	sent *decoded
}

// Parse reads a request and changes nothing. What is wrong with the request is
// left for [Server.Serve] to answer.
func (s *Server) Parse(r *http.Request, body []byte) *Request {
	req := &Request{
		Verb: strings.ToLower(r.Method), path: r.URL.Path, body: body,
		accept: strings.Join(r.Header.Values("Accept"), ","), contentType: r.Header.Get("Content-Type"), userAgent: r.UserAgent(),
	}
	if r.URL.RawQuery != "" {
		req.query = r.URL.Query()
	}
	if req.Verb == "" {
		req.Verb = "get"
	}
	legacyWatch := req.parsePath()
	if req.Discovery {
		return req
	}
	req.parseVerb(legacyWatch)
	if res, form, err := s.route(req); err == nil {
		s.identify(req, res, form)
	}
	return req
}

// parsePath reads /apis/GROUP/VERSION[/watch][/namespaces/NS]/RESOURCE[/NAME[/SUB]].
func (r *Request) parsePath() (legacyWatch bool) {
	parts := strings.Split(strings.Trim(r.path, "/"), "/")
	switch {
	case parts[0] == "api" && len(parts) > 2:
		r.version, parts = parts[1], parts[2:]
	case parts[0] == "apis" && len(parts) > 3 && parts[1] != "":
		r.Group, r.version, parts = parts[1], parts[2], parts[3:]
	default:
		r.Discovery = true
		return false
	}
	if legacyWatch = parts[0] == "watch" && len(parts) > 1; legacyWatch {
		parts = parts[1:]
	}
	if parts[0] == "namespaces" && len(parts) > 2 && parts[2] != "status" && parts[2] != "finalize" {
		r.Namespace, parts = parts[1], parts[2:]
	}
	r.overlong = len(parts) > 3
	parts = append(parts, "", "")
	r.Resource, r.Name, r.Subresource = parts[0], parts[1], parts[2]
	r.pathName = r.Name
	return legacyWatch
}

func (r *Request) parseVerb(legacyWatch bool) {
	switch r.Verb {
	case "post":
		r.Verb = "create"
	case "put":
		r.Verb = "update"
	case "delete":
		if r.Name == "" {
			r.Verb = "deletecollection"
		}
	case "get":
		if legacyWatch || r.Name == "" && r.flag("watch") {
			r.Verb = "watch"
		} else if r.Name == "" {
			r.Verb = "list"
		}
		if text := r.query.Get("fieldSelector"); r.Name == "" && text != "" {
			if selector, err := fields.ParseSelector(text); err == nil {
				r.Name, _ = selector.RequiresExactMatch("metadata.name")
			}
		}
	}
}

// flag reads a boolean parameter: anything but "false" and "0" is true.
func (r *Request) flag(name string) bool {
	value := r.query.Get(name)
	return r.query.Has(name) && value != "0" && !strings.EqualFold(value, "false")
}

// mediaType is the Content-Type without its parameters.
func (r *Request) mediaType() string {
	switch r.contentType {
	case "", runtime.ContentTypeJSON:
		return runtime.ContentTypeJSON
	case runtime.ContentTypeProtobuf:
		return r.contentType
	}
	if media, _, err := mime.ParseMediaType(r.contentType); err == nil {
		return media
	}
	return r.contentType
}

// route finds the resource that a request addresses, and the form of the objects
// that it sends and gets.
func (s *Server) route(r *Request) (res, form *resource, err error) {
	res = s.catalog.served[schema.GroupVersionResource{Group: r.Group, Version: r.version, Resource: r.Resource}]
	if res == nil || r.Namespace != "" && !res.Namespaced || r.Namespace == "" && res.Namespaced && r.pathName != "" {
		return nil, nil, generic(http.StatusNotFound)
	}
	form, verbs := res, res.verbs
	if r.Subresource != "" {
		if !res.has(r.Subresource) || r.overlong && r.Subresource != "proxy" {
			if res.custom != nil {
				return nil, nil, apierrors.NewNotFound(res.groupResource(), r.pathName)
			}
			return nil, nil, generic(http.StatusNotFound)
		}
		sub := subresourceOf(r.Subresource)
		if verbs = sub.verbs; sub.form != nil {
			form = sub.form
		}
	}
	if !slices.Contains(verbs, r.Verb) || !r.fitsPath(res) {
		if res.custom != nil {
			return nil, nil, apierrors.NewMethodNotSupported(res.groupResource(), r.Verb)
		}
		return nil, nil, generic(http.StatusMethodNotAllowed)
	}
	return res, form, nil
}

// fitsPath reports whether the verb can be used on what the path names.
func (r *Request) fitsPath(res *resource) bool {
	spansNamespaces := res.Namespaced && r.Namespace == ""
	switch r.Verb {
	case "create":
		return !spansNamespaces && (r.pathName == "" || r.Subresource != "")
	case "deletecollection":
		return !spansNamespaces
	case "update", "patch":
		return r.pathName != ""
	}
	return true
}

// identify fills in the name and labels, from the body or else from the store.
func (s *Server) identify(r *Request, res, form *resource) {
	if len(r.body) <= maxBodyBytes && (r.Verb == "create" || r.Verb == "update") {
		if r.sent = form.decodeBody(r.mediaType(), r.body); r.sent.err == nil {
			if r.Name == "" {
				r.Name = r.sent.object.GetName()
			}
			if form == res {
				r.Labels = cloneLabels(r.sent.object)
				return
			}
		}
	}
	if e := s.store.Get(res.ref(r.Namespace, r.Name)); e != nil {
		r.Labels = e.Annex.labels
	} else if r.Verb == "patch" && r.mediaType() == applyPatch && len(r.body) <= maxBodyBytes {
		if applied, _, err := decodeApplied(r.body); err == nil {
			r.Labels = applied.GetLabels()
		}
	}
}

// takeSent returns the body as an object that the caller owns.
func (r *Request) takeSent(form *resource) *decoded {
	sent := r.sent
	if r.sent = nil; sent == nil || !sent.form.sameForm(form) {
		sent = form.decodeBody(r.mediaType(), r.body)
	}
	return sent
}
