package serve

import (
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/gorilla/websocket"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"

	"github.com/squall/squall/properties"
)

func TestConcurrentClientsAndBothKindsOfWatch(t *testing.T) {
	const clients, each = 8, 10
	result := during(t, optionsFor(t, ""), func(url string) {
		api := func() corev1client.ConfigMapInterface {
			return corev1client.NewForConfigOrDie(&rest.Config{Host: url, QPS: -1}).ConfigMaps("default")
		}
		chunked, err := api().Watch(t.Context(), metav1.ListOptions{})
		require.NoError(t, err)
		defer chunked.Stop()
		text, binary := dial(t, url, configMaps+"?watch=1", runtime.ContentTypeJSON), dial(t, url, configMaps+"?watch=1", runtime.ContentTypeProtobuf)
		var writers sync.WaitGroup
		for i := range clients {
			writers.Go(func() {
				for j := range each {
					_, err := api().Create(t.Context(), &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprint("c", i, "-", j)}, Data: map[string]string{"a": "b"}}, metav1.CreateOptions{})
					assert.NoError(t, err)
				}
			})
		}
		writers.Wait()
		names := map[string]bool{}
		for range clients * each {
			created := (<-chunked.ResultChan()).Object.(*corev1.ConfigMap)
			names[created.Name] = true
			assert.NotEmpty(t, created.ManagedFields)
			var event metav1.WatchEvent
			require.NoError(t, text.ReadJSON(&event))
			assert.Contains(t, string(event.Object.Raw), `"name":"`+created.Name+`"`)
			kind, message, err := binary.ReadMessage()
			require.NoError(t, err)
			require.NoError(t, event.Unmarshal(message))
			assert.Equal(t, websocket.BinaryMessage, kind)
			assert.Contains(t, string(event.Object.Raw), created.Name)
		}
		assert.Len(t, names, clients*each)
	})
	assert.Equal(t, properties.Pass, result.Verdict)
}

func dial(t *testing.T, url, path, accept string) *websocket.Conn {
	socket, _, err := websocket.DefaultDialer.Dial("ws"+strings.TrimPrefix(url, "http")+path, http.Header{"Origin": {url}, "Accept": {accept}})
	require.NoError(t, err)
	t.Cleanup(func() { _ = socket.Close() })
	return socket
}

func TestAWebSocketGetsItsExpiryAsAnEvent(t *testing.T) {
	during(t, optionsFor(t, "faults: [{kind: watch-expiry}]"), func(url string) {
		socket := dial(t, url, configMaps+"?watch=1", runtime.ContentTypeJSON)
		_, message, err := socket.ReadMessage()
		require.NoError(t, err)
		assert.Regexp(t, `"type":"ERROR".*"code":410`, string(message))
		_, _, err = socket.ReadMessage()
		assert.True(t, websocket.IsCloseError(err, websocket.CloseNormalClosure), err)
	})
}

func TestOtherHostsAndSitesAreRefused(t *testing.T) {
	during(t, optionsFor(t, ""), func(url string) {
		port := url[strings.LastIndex(url, ":"):]
		for header, want := range map[[2]string]int{
			{"Host", "localhost" + port}:       http.StatusOK,
			{"Origin", url}:                    http.StatusOK,
			{"Host", "rebound.example" + port}: http.StatusForbidden,
			{"Host", "127.0.0.1:1"}:            http.StatusForbidden,
			{"Origin", "http://other.example"}: http.StatusForbidden,
			{"Origin", "null"}:                 http.StatusForbidden,
			{"Sec-Fetch-Site", "cross-site"}:   http.StatusForbidden,
		} {
			request, err := http.NewRequest(http.MethodGet, url+configMaps, nil)
			require.NoError(t, err)
			if request.Header.Set(header[0], header[1]); header[0] == "Host" {
				request.Host = header[1]
			}
			response, err := http.DefaultClient.Do(request)
			require.NoError(t, err)
			assert.Equal(t, want, response.StatusCode, header)
			require.NoError(t, response.Body.Close())
		}
	})
}

func TestOnlyLoopbackIsListenedOn(t *testing.T) {
	for _, address := range []string{":0", "0.0.0.0:0", "[::]:0", "192.0.2.1:0", "name.example:0"} {
		_, err := listen(address)
		assert.ErrorContains(t, err, "not a loopback address", address)
	}
	_, err := listen("8080")
	assert.ErrorContains(t, err, "want an address and a port")
}

func TestALostRequestBreaksTheConnection(t *testing.T) {
	during(t, optionsFor(t, "faults: [{kind: request-lost, times: 1}]"), func(url string) {
		_, err := http.Get(url + configMaps)
		assert.ErrorContains(t, err, "EOF")
	})
}
