// Package refusal builds the errors that an API server answers with, in the
// server's own words.
package refusal

import (
	"errors"
	"fmt"
	"net/http"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/squall/squall/sim/trace"
)

var errModified = errors.New("the object has been modified; please apply your changes to the latest version and try again")

// TooManyRequests is a 429. With zero seconds its body has no hint.
func TooManyRequests(seconds int) *metav1.Status {
	return status(apierrors.NewTooManyRequests("Too many requests, please try again later.", seconds))
}

// ServerError is a 503, a 504 or, for any other code, a 500. With zero seconds
// its body has no hint.
func ServerError(code, seconds int) *metav1.Status {
	var s *metav1.Status
	switch code {
	case http.StatusServiceUnavailable:
		s = status(apierrors.NewServiceUnavailable("the server is currently unable to handle the request"))
	case http.StatusGatewayTimeout:
		s = status(apierrors.NewTimeoutError("request did not complete within requested timeout - context deadline exceeded", 0))
	default:
		s = status(apierrors.NewInternalError(errors.New("etcdserver: leader changed")))
	}
	if seconds > 0 {
		if s.Details == nil {
			s.Details = &metav1.StatusDetails{}
		}
		s.Details.RetryAfterSeconds = int32(seconds)
	}
	return s
}

// Forbidden is the authorizer's 403.
func Forbidden(c *trace.Call) *metav1.Status {
	resource, name, scope := c.Resource, c.Name, "at the cluster scope"
	if c.Subresource != "" {
		resource += "/" + c.Subresource
	} else if c.Verb == "create" {
		name = "" // the authorizer does not read the body
	}
	if c.Namespace != "" {
		scope = fmt.Sprintf("in the namespace %q", c.Namespace)
	}
	cause := fmt.Sprintf("User %q cannot %s resource %q in API group %q %s", c.Process, c.Verb, resource, c.Group, scope)
	return status(apierrors.NewForbidden(groupResource(c), name, errors.New(cause)))
}

// Conflict is the 409 for a write with an old resourceVersion.
func Conflict(c *trace.Call) *metav1.Status {
	return status(apierrors.NewConflict(groupResource(c), c.Name, errModified))
}

// QuotaConflict is the 409 that a create gets when admission loses the race to
// charge the namespace's quota. It names the quota, not the object.
func QuotaConflict() *metav1.Status {
	return status(apierrors.NewConflict(schema.GroupResource{Resource: "resourcequotas"}, "quota", errModified))
}

// Expired is the 410 that ends a watch.
func Expired() *metav1.Status {
	return status(apierrors.NewResourceExpired("The resourceVersion for the provided watch is too old."))
}

func groupResource(c *trace.Call) schema.GroupResource {
	return schema.GroupResource{Group: c.Group, Resource: c.Resource}
}

func status(err *apierrors.StatusError) *metav1.Status {
	s := err.Status()
	s.TypeMeta = metav1.TypeMeta{Kind: "Status", APIVersion: "v1"}
	return &s
}
