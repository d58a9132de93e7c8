package remote

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/squall/squall/sim/internal/apiserver"
	"github.com/squall/squall/sim/trace"
)

// Parse reads a request and changes nothing.
func (s *Server) Parse(r *http.Request, body []byte) *apiserver.Request {
	request := s.shadow.Parse(r, body)
	if object := s.Get(request.Ref); object != nil && request.Labels == nil {
		request.Labels = object.GetLabels()
	}
	return request
}

// Refuse answers a request with an error of the caller's choosing.
func (s *Server) Refuse(r *apiserver.Request, status *metav1.Status) *apiserver.Response {
	return s.shadow.Refuse(r, status)
}

// Forward has the real server carry out sent, which r was parsed from. The Watch
// is set if one has started.
func (s *Server) Forward(r *apiserver.Request, sent *http.Request, body []byte) (*apiserver.Response, *Watch) {
	if feature := unsupported(r, sent.Method, body); feature != "" {
		return s.decline(r, feature), nil
	}
	reply, watch, _ := s.forward(r, sent, body)
	return reply, watch
}

func (s *Server) decline(r *apiserver.Request, feature string) *apiserver.Response {
	feature += " on the envtest backend"
	s.hooks.OnUnmodelled(feature)
	return s.Refuse(r, &metav1.Status{
		Status: metav1.StatusFailure, Code: http.StatusNotImplemented, Reason: "NotImplemented", Message: "Squall does not model " + feature,
	})
}

// forward also returns the last state that the request wrote.
func (s *Server) forward(r *apiserver.Request, sent *http.Request, body []byte) (*apiserver.Response, *Watch, trace.Object) {
	if s.broken != nil {
		return s.Refuse(r, &s.fail(s.broken).ErrStatus), nil, nil
	}
	ctx, cancel := context.WithCancel(s.ctx)
	defer time.AfterFunc(patience, cancel).Stop()
	var response *http.Response
	var err error
	if request := func() { response, err = s.send(ctx, r, sent, body) }; r.Discovery {
		request() // this may not be the world's goroutine, so it must not answer webhooks
	} else {
		s.await(request)
	}
	if err == nil && r.Verb == "watch" && response.StatusCode == http.StatusOK {
		return &apiserver.Response{Code: http.StatusOK, Header: response.Header}, s.newWatch(r, response, cancel), nil
	}
	defer cancel()
	var answer []byte
	if err == nil {
		answer, err = io.ReadAll(response.Body)
		err = errors.Join(err, response.Body.Close())
	}
	if err != nil {
		return s.Refuse(r, &s.fail(err).ErrStatus), nil, nil
	}
	var written trace.Object
	if !r.Discovery && sent.Method != http.MethodGet {
		written = s.catchUp(author{r.Actor, r.Ref})
	}
	return s.describe(r, &apiserver.Response{Code: response.StatusCode, Header: response.Header, Body: answer}), nil, written
}

func (s *Server) send(ctx context.Context, r *apiserver.Request, sent *http.Request, body []byte) (*http.Response, error) {
	target, err := url.Parse(s.plane.Config.Host)
	if err != nil {
		return nil, err
	}
	target.Path, target.RawQuery = sent.URL.Path, sent.URL.RawQuery
	if r.AsOf > 0 {
		query := target.Query()
		query.Set("resourceVersion", strconv.FormatInt(r.AsOf, 10))
		query.Set("resourceVersionMatch", string(metav1.ResourceVersionMatchExact))
		target.RawQuery = query.Encode()
	}
	request, err := http.NewRequestWithContext(ctx, sent.Method, target.String(), bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	for _, name := range []string{"Accept", "Content-Type", "User-Agent"} {
		request.Header[name] = sent.Header[name]
	}
	// A redirect is the client's to follow.
	return s.client.Transport.RoundTrip(request)
}

// describe fills in what the trace records of a reply.
func (s *Server) describe(r *apiserver.Request, reply *apiserver.Response) *apiserver.Response {
	if r.Discovery {
		return reply
	}
	seen := summarize(reply.Body, r.Verb == "list" || r.Verb == "deletecollection")
	if reply.Code >= http.StatusBadRequest {
		if reply.Status = seen.status; reply.Status == nil {
			reply.Status = &apierrors.NewGenericServerResponse(reply.Code, r.Verb, groupResource(r.Ref), r.Name, string(reply.Body), 0, true).ErrStatus
		}
	}
	reply.Revision = parseRevision(seen.list)
	for _, resourceVersion := range seen.objects {
		if version, known := s.versionOf(resourceVersion); known {
			reply.Objects = append(reply.Objects, version)
		}
	}
	return reply
}

// convertsByWebhook finds the strategy in JSON, YAML, a JSON patch and protobuf.
var convertsByWebhook = regexp.MustCompile(`strategy"?\s*:\s*"?Webhook|"value"\s*:\s*"Webhook"|\n\x07Webhook`)

// unsupported names what cannot be forwarded. Most of it would make the real server
// dial a node, a pod or a service that exists only in the simulation.
func unsupported(r *apiserver.Request, method string, body []byte) string {
	switch {
	case slices.Contains([]string{"attach", "exec", "log", "portforward", "proxy"}, r.Subresource):
		return "the subresource " + r.Resource + "/" + r.Subresource
	case r.AsOf > 0 && r.Verb != "list":
		return "a " + r.Verb + " from a stale replica"
	case method == http.MethodGet || method == http.MethodDelete:
		return ""
	case configuresWebhooks(r.Ref):
		return "admission webhooks that a process configures"
	case r.Resource == definitions.Resource && convertsByWebhook.Match(body):
		return "conversion webhooks that a process configures"
	case r.Resource == "apiservices":
		return "aggregated APIs"
	}
	return ""
}
