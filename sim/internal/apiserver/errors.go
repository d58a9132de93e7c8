package apiserver

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

// The texts of errors are the real server's, since clients match on them.

var errModified = errors.New("the object has been modified; please apply your changes to the latest version and try again")

func failure(code int32, reason metav1.StatusReason, message string) *apierrors.StatusError {
	return &apierrors.StatusError{ErrStatus: metav1.Status{Status: metav1.StatusFailure, Code: code, Reason: reason, Message: message}}
}

func badRequest(format string, args ...any) error {
	return apierrors.NewBadRequest(fmt.Sprintf(format, args...))
}

// generic is the reply of the real server's router, which knows no object.
func generic(code int) error {
	return apierrors.NewGenericServerResponse(code, "", schema.GroupResource{}, "", "", 0, false)
}

// routerFailure is how the router of the built-in kinds refuses a media type.
func routerFailure(code int32, reason metav1.StatusReason, more string) error {
	err := failure(code, reason, fmt.Sprintf("%d: %s%s", code, http.StatusText(int(code)), more))
	err.ErrStatus.Details = &metav1.StatusDetails{}
	return err
}

func invalidOptions(kind string, errs field.ErrorList) error {
	if len(errs) == 0 {
		return nil
	}
	return apierrors.NewInvalid(schema.GroupKind{Group: metav1.GroupName, Kind: kind}, "", errs)
}

// sortMapErrors removes the map order from errors about labels and annotations.
func sortMapErrors(errs field.ErrorList) field.ErrorList {
	for from := 0; from < len(errs); {
		to := from + 1
		for to < len(errs) && errs[to].Field == errs[from].Field {
			to++
		}
		slices.SortStableFunc(errs[from:to], func(a, b *field.Error) int {
			x, _ := a.BadValue.(string)
			y, _ := b.BadValue.(string)
			return cmp.Compare(x, y)
		})
		from = to
	}
	return errs
}

// statusOf gives any error the form that the real server sends.
func statusOf(err error) *metav1.Status {
	var known apierrors.APIStatus
	if !errors.As(err, &known) {
		known = failure(http.StatusInternalServerError, metav1.StatusReasonUnknown, err.Error())
	}
	status := known.Status()
	status.TypeMeta = statusType
	return &status
}

var statusType = metav1.TypeMeta{APIVersion: "v1", Kind: "Status"}

// unmodelled reports a missing feature and returns the error for its client.
func (s *Server) unmodelled(feature string) error {
	if s.options.OnUnmodelled != nil {
		s.options.OnUnmodelled(feature)
	}
	return failure(http.StatusNotImplemented, "NotImplemented", "Squall does not model "+feature)
}
