package sim

import (
	"net/http"
	"sync"
	"sync/atomic"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client/apiutil"

	"github.com/squall/squall/sim/internal/apiserver"
)

// quickMapper asks the server directly for a kind that it serves. Decoding the same
// discovery documents at every start would take a sixth of a short run. All other
// questions, and so all errors, are left to the stock mapper.
type quickMapper struct {
	meta.RESTMapper
	server *apiserver.Server
	// found outlasts a CRD, as the stock mapper's memory does.
	found sync.Map // schema.GroupVersionKind to meta.RESTMapping
	// The stock mapper learns of all kinds at its first question, so only that one can meet an outage.
	mayFail *atomic.Bool
	asked   atomic.Bool
}

func (w *World) newMapper(config *rest.Config, client *http.Client) (meta.RESTMapper, error) {
	stock, err := apiutil.NewDynamicRESTMapper(config, client)
	if simulated, ok := w.server.(simulatedServer); ok && err == nil {
		return &quickMapper{RESTMapper: stock, server: simulated.Server, mayFail: &w.hooks.discoveryMayFail}, nil
	}
	return stock, err
}

func (m *quickMapper) RESTMapping(kind schema.GroupKind, versions ...string) (*meta.RESTMapping, error) {
	if len(versions) == 1 && (m.asked.Load() || !m.mayFail.Load()) {
		m.asked.Store(true)
		wanted := kind.WithVersion(versions[0])
		if known, ok := m.found.Load(wanted); ok {
			return new(known.(meta.RESTMapping)), nil
		}
		if mapping, served := m.server.Mapping(wanted); served {
			m.found.Store(wanted, mapping)
			return &mapping, nil
		}
	}
	return m.RESTMapper.RESTMapping(kind, versions...)
}
