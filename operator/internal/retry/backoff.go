package retry

import (
	"cmp"
	"errors"
	"math"
	"math/rand/v2"
	"net/http"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

// Backoff paces the tries of one create. A zero field takes its default.
type Backoff struct {
	// MaxAttempts is the number of creates in all. The default is 3.
	MaxAttempts int
	// Initial is the first wait. The default is 1 s.
	Initial time.Duration
	// Multiplier grows the wait from one try to the next. The default is 2.
	Multiplier float64
	// Max caps the grown wait, but never a server's hint. The default is 40 s.
	Max time.Duration
	// Jitter bounds a random addition to each wait. The default is 500 ms; negative is none.
	Jitter time.Duration
	// MaxBlockingDelay is the longest wait that is slept in place; a longer one
	// is parked. The default is 3 s. From Max plus Jitter up, only a long hint parks.
	MaxBlockingDelay time.Duration
}

func (b Backoff) withDefaults() Backoff {
	return Backoff{
		MaxAttempts:      cmp.Or(b.MaxAttempts, 3),
		Initial:          cmp.Or(b.Initial, time.Second),
		Multiplier:       cmp.Or(b.Multiplier, 2),
		Max:              cmp.Or(b.Max, 40*time.Second),
		Jitter:           cmp.Or(b.Jitter, 500*time.Millisecond),
		MaxBlockingDelay: cmp.Or(b.MaxBlockingDelay, 3*time.Second),
	}
}

// delay is the wait after a number of failures. A hint replaces the exponential term.
func (b Backoff) delay(failures int, hint time.Duration) time.Duration {
	grown := min(float64(b.Initial)*math.Pow(b.Multiplier, float64(failures-1)), float64(b.Max))
	delay := cmp.Or(hint, time.Duration(grown))
	if b.Jitter > 0 {
		delay += rand.N(b.Jitter)
	}
	return delay
}

// handling says what follows a failed request.
type handling struct {
	retry bool
	// mayExist is set when the object may be there in spite of the error.
	mayExist bool
	backOff  bool
}

func classify(err error) handling {
	var status apierrors.APIStatus
	if !errors.As(err, &status) {
		return handling{retry: true, mayExist: true, backOff: true}
	}
	switch status.Status().Code {
	case http.StatusConflict:
		return handling{retry: true, mayExist: apierrors.IsAlreadyExists(err), backOff: true}
	case http.StatusTooManyRequests:
		return handling{retry: true, backOff: true}
	case http.StatusRequestTimeout, http.StatusInternalServerError, http.StatusBadGateway,
		http.StatusServiceUnavailable, http.StatusGatewayTimeout:
		return handling{retry: true, mayExist: true}
	}
	return handling{}
}
