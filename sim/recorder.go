package sim

import (
	"encoding/json"
	"net/http"
	"strings"

	eventsv1 "k8s.io/api/events/v1"

	"github.com/squall/squall/internal/exact"
	"github.com/squall/squall/sim/internal/apiserver"
	"github.com/squall/squall/sim/internal/callsite"
)

const eventsPath = "/apis/events.k8s.io/v1/namespaces/"

// holdsRecorderLock reports whether client-go's recorder is updating a series of events on the
// stock runtime. It holds its lock until the reply, and its other timer would then hang the clock.
func holdsRecorderLock(request *http.Request) bool {
	const broadcaster = "k8s.io/client-go/tools/events.(*eventBroadcasterImpl)."
	return !exact.Enabled() && request.Method == http.MethodPatch && strings.HasPrefix(request.URL.Path, eventsPath) &&
		callsite.Within(broadcaster+"refreshExistingEventSeries", broadcaster+"finishSeries")
}

// echoSeries answers such an update while it is still on its way. The recorder goes on to
// use only the event's name and its series, which is the whole patch.
func echoSeries(request *http.Request, patch []byte) (*http.Response, error) {
	var event eventsv1.Event
	if err := json.Unmarshal(patch, &event); err != nil {
		return nil, err
	}
	event.SetGroupVersionKind(eventsv1.SchemeGroupVersion.WithKind("Event"))
	event.Namespace, event.Name, _ = strings.Cut(strings.TrimPrefix(request.URL.Path, eventsPath), "/events/")
	body, err := json.Marshal(event)
	if err != nil {
		return nil, err
	}
	return httpResponse(request, &apiserver.Response{Code: http.StatusOK, Header: http.Header{"Content-Type": {"application/json"}}, Body: body}), nil
}
