package conformance

import (
	"encoding/pem"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/client-go/rest"

	"github.com/squall/squall/sim/internal/realserver"
)

// A backend is a server that cases are played at.
type backend struct {
	url       string
	transport http.RoundTripper
	// compact forgets the history before revision, which is the newest.
	compact func(revision int64) error
	// webhooks are reached at webhookURL, whose certificate is webhookCA.
	webhooks   *http.ServeMux
	webhookURL string
	webhookCA  []byte
}

var (
	realBackends = map[string]*backend{}
	realStops    []func() error
)

func realAPIServer(t *testing.T) *backend { return realCluster(t, realserver.Options{}) }

// realCluster starts a real server the first time that these options are asked for.
func realCluster(t *testing.T, options realserver.Options) *backend {
	key := fmt.Sprint(options)
	if started, ok := realBackends[key]; ok {
		return started
	}
	server, err := realserver.Start(options)
	if errors.Is(err, realserver.ErrNoControllerManager) {
		// A skip alone shows only with -v.
		fmt.Fprintf(os.Stderr, "SKIPPED %s: %v\n", t.Name(), err)
		t.Skip(err)
	}
	require.NoError(t, err)
	b := &backend{url: strings.TrimSuffix(server.Config.Host, "/"), compact: server.Compact, webhooks: http.NewServeMux()}
	hooks := httptest.NewTLSServer(b.webhooks)
	realStops = append(realStops, func() error { defer hooks.Close(); return server.Stop() })
	b.webhookURL, b.webhookCA = hooks.URL, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: hooks.Certificate().Raw})
	b.transport, err = rest.TransportFor(server.Config)
	require.NoError(t, err)
	_, err = play(b, "", testCase{play: func(s *session) {
		for _, definition := range sharedDefinitions {
			s.define(definition)
		}
	}})
	require.NoError(t, err)
	realBackends[key] = b
	return b
}

func stopRealServers() (err error) {
	for _, stop := range realStops {
		err = errors.Join(err, stop())
	}
	return err
}
