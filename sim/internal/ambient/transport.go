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
	transport := &http.Transport{
		DisableKeepAlives: true,
		DialContext:       tenantOr((&net.Dialer{}).DialContext),
		DialTLSContext:    tenantOr((&tls.Dialer{}).DialContext),
	}
	transport.RegisterProtocol("https", apiProtocol{})
	return transport
}

// apiProtocol serves the clients that were made from the run's kubeconfig. It is called on
// the requester's goroutine, so the call keeps its source line.
type apiProtocol struct{}

func (apiProtocol) RoundTrip(request *http.Request) (*http.Response, error) {
	if request.URL.Hostname() != APIHost {
		return nil, http.ErrSkipAltProtocol
	}
	if tenant, _ := CurrentOrFoster(); tenant != nil {
		return tenant.RoundTrip(request)
	}
	return nil, errors.New("squall: during a run, the kubeconfig serves only the run's processes")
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
