package ambient

import (
	"context"
	"crypto/tls"
	"errors"
	"net"
	"net/http"
	"net/url"

	"k8s.io/client-go/rest"
)

type dialFunc = func(ctx context.Context, network, address string) (net.Conn, error)

// newTransport stands in for http.DefaultTransport. It has the same type, as
// programs assert that to clone it. A tenant's https is plain text to a stub, and
// no connection is kept, since one must not outlive its process.
func newTransport() *http.Transport {
	transport := &http.Transport{
		DisableKeepAlives: true,
		Proxy:             showRequest,
		DialContext:       tenantOr((&net.Dialer{}).DialContext),
		DialTLSContext:    tenantOr((&tls.Dialer{}).DialContext),
	}
	transport.RegisterProtocol("https", apiProtocol{})
	return transport
}

// showRequest chooses no proxy. It is the one hook on the requester's goroutine that a clone keeps.
func showRequest(request *http.Request) (*url.URL, error) {
	if tenant := Current(); tenant != nil {
		tenant.Calls(request)
	}
	return nil, nil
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

// The kubeconfig names an auth provider, since that gets to wrap every client's transport.
const providerName = "squall"

func init() {
	// This fails only for a name that is taken.
	_ = rest.RegisterAuthProviderPlugin(providerName, func(string, map[string]string, rest.AuthProviderConfigPersister) (rest.AuthProvider, error) {
		return provider{}, nil
	})
}

type provider struct{}

func (provider) Login() error { return nil }

func (provider) WrapTransport(base http.RoundTripper) http.RoundTripper {
	if tenant, _ := CurrentOrFoster(); tenant != nil {
		return tenant.WrapTransport(base)
	}
	return base
}
