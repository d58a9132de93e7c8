package ambient

import (
	"context"
	"crypto/tls"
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
		if tenant := Current(); tenant != nil {
			return tenant.Dial(ctx, network, address)
		}
		return otherwise(ctx, network, address)
	}
}
