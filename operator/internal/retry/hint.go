package retry

import (
	"context"
	"errors"
	"net/http"
	"strconv"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

type headerKey struct{}

// Transport wraps the transport of a Creator's writer. client-go resends a
// request by itself, up to ten times, when the reply has a Retry-After header.
// Transport hands that header to the Creator instead, which can then park.
func Transport(next http.RoundTripper) http.RoundTripper { return hintTransport{next} }

type hintTransport struct{ next http.RoundTripper }

func (t hintTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	reply, err := t.next.RoundTrip(request)
	if header, wanted := request.Context().Value(headerKey{}).(*string); wanted && err == nil {
		*header = reply.Header.Get("Retry-After")
		reply.Header.Del("Retry-After")
	}
	return reply, err
}

// catchHeader makes Transport store the Retry-After header of a request sent under the returned context.
func catchHeader(ctx context.Context, header *string) context.Context {
	return context.WithValue(ctx, headerKey{}, header)
}

// BodyHint returns the wait that an error's Status asks for, or zero.
func BodyHint(err error) time.Duration {
	seconds, _ := apierrors.SuggestsClientDelay(err)
	return time.Duration(max(seconds, 0)) * time.Second
}

// headerHint reads both forms of Retry-After: seconds, or a date.
func headerHint(header string, now time.Time) time.Duration {
	// Out of range, ParseInt gives the largest value, which is 68 years.
	if seconds, err := strconv.ParseInt(header, 10, 32); err == nil || errors.Is(err, strconv.ErrRange) {
		return time.Duration(max(seconds, 0)) * time.Second
	}
	if date, err := http.ParseTime(header); err == nil {
		return min(max(date.Sub(now), 0), 1<<31*time.Second)
	}
	return 0
}
