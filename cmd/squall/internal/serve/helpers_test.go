package serve

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"os"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/squall/squall/scenarios"
)

const (
	configMaps = "/api/v1/namespaces/default/configmaps"
	watchOfJob = "/api/v1/namespaces/default/pods?watch=true&fieldSelector=metadata.name=job"
	job        = `
manifests:
  - {apiVersion: v1, kind: Pod, metadata: {name: job}, spec: {containers: [{name: main, image: job}]}}
`
)

// TestMain lets the test binary be an outside program: "get STATUS PATH..." reads each
// path to its end and exits with the status.
func TestMain(m *testing.M) {
	if len(os.Args) < 3 || os.Args[1] != "get" {
		os.Exit(m.Run())
	}
	for _, path := range os.Args[3:] {
		if response, err := http.Get(os.Getenv("SQUALL_URL") + path); err == nil {
			fmt.Println(response.StatusCode)
			_, _ = io.Copy(os.Stdout, response.Body)
		}
	}
	status, _ := strconv.Atoi(os.Args[2])
	os.Exit(status)
}

func get(status string, paths ...string) []string {
	return append([]string{os.Args[0], "get", status}, paths...)
}

func optionsFor(t *testing.T, body string, command ...string) Options {
	scenario, err := scenarios.Parse("test.yaml", []byte("apiVersion: squall/v1\nkind: Scenario\n"+body))
	require.NoError(t, err)
	return Options{Scenario: scenario, Listen: "127.0.0.1:0", Command: command, Stdout: &bytes.Buffer{}, Stderr: &bytes.Buffer{}}
}

func run(t *testing.T, options Options) Result {
	result, err := Run(t.Context(), t, options)
	require.NoError(t, err)
	return result
}

// announcements passes on the address that a session with no command prints.
type announcements chan string

func (a announcements) Write(line []byte) (int, error) {
	if _, rest, found := strings.Cut(string(line), "serving on "); found {
		a <- strings.Fields(rest)[0]
	}
	return len(line), nil
}

// during runs a session with no command for as long as use takes.
func during(t *testing.T, options Options, use func(url string)) (result Result) {
	ctx, stop := context.WithCancel(t.Context())
	urls, ended := make(announcements, 1), make(chan struct{})
	options.Stderr = urls
	var err error
	go func() {
		defer close(ended)
		result, err = Run(ctx, t, options)
	}()
	defer func() {
		stop()
		<-ended
		require.NoError(t, err)
	}()
	select {
	case url := <-urls:
		use(url)
	case <-ended:
	}
	return result
}
