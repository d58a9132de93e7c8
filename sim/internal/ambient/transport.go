package ambient

import (
	"context"
	"crypto/tls"
	"errors"
	"net"
	"net/http"
)

type dialFunc = func(ctx context.Context, network, address string) (net.Conn, error)

// newTransport stands in for http.DefaultTransport. It has the same type, as
// programs assert that to clone it. A tenant's https is plain text to a stub, and
// no connection is kept, since one must not outlive its process.
func newTransport() *http.Transport {
	return &http.Transport{
		DisableKeepAlives: true,
		DialContext:       tenantOr((&net.Dialer{}).DialContext),
		DialTLSContext:    tenantOr((&tls.Dialer{}).DialContext),
	}
}

// tenantOr leaves other tests in the same binary their real network.
func tenantOr(otherwise dialFunc) dialFunc {
	return func(ctx context.Context, network, address string) (net.Conn, error) {
		switch tenant, inBubble := CurrentOrFoster(); {
		case tenant != nil:
			return tenant.Dial(ctx, network, address)
		case inBubble:
			return nil, errors.New("squall: only a process can dial during a run")
		default:
			return otherwise(ctx, network, address)
		}
	}
}
