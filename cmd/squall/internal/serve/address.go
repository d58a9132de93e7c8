package serve

import (
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"slices"
	"strings"
)

// listen binds a loopback address. It looks up no names, since they may lead anywhere.
func listen(address string) (net.Listener, error) {
	host, port, err := net.SplitHostPort(address)
	if err != nil {
		return nil, fmt.Errorf("--listen %q: want an address and a port, such as 127.0.0.1:8080", address)
	}
	if host == "localhost" {
		host = "127.0.0.1"
	}
	if ip, err := netip.ParseAddr(host); err != nil || !ip.IsLoopback() {
		return nil, fmt.Errorf("--listen %q: not a loopback address, and the cluster has no authentication; use 127.0.0.1:%s", address, port)
	}
	listener, err := net.Listen("tcp", net.JoinHostPort(host, port))
	if err != nil {
		return nil, fmt.Errorf("--listen: %w", err)
	}
	return listener, nil
}

// hostsOf returns the Host headers that mean the address.
func hostsOf(address net.Addr) []string {
	_, port, _ := net.SplitHostPort(address.String()) // a listener's address has both
	hosts := []string{address.String(), "localhost:" + port}
	if port == "80" {
		hosts = append(hosts, strings.TrimSuffix(address.String(), ":80"), "localhost")
	}
	return hosts
}

// checkCaller keeps web pages out, whether they use our address or a name of their
// own that resolves to it.
func checkCaller(r *http.Request, hosts []string) error {
	ours := func(host string) bool { return slices.Contains(hosts, strings.ToLower(host)) }
	if !ours(r.Host) {
		return fmt.Errorf("the Host header is %q, and Squall answers only to %s", r.Host, strings.Join(hosts, " and "))
	}
	for _, origin := range r.Header.Values("Origin") {
		if host, plain := strings.CutPrefix(origin, "http://"); !plain || !ours(strings.TrimSuffix(host, "/")) {
			return fmt.Errorf("the Origin header is %q, and Squall does not answer other sites", origin)
		}
	}
	if site := r.Header.Get("Sec-Fetch-Site"); site == "cross-site" || site == "same-site" {
		return fmt.Errorf("the Sec-Fetch-Site header is %q, and Squall does not answer other sites", site)
	}
	return nil
}
