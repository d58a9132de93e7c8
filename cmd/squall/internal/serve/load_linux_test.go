package serve

import (
	"bufio"
	"flag"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var measure = flag.Bool("measure", false, "print what many watches cost")

func openWatches(t *testing.T, url string, count int) (bodies []io.ReadCloser) {
	for range count {
		response, err := http.Get(url + configMaps + "?watch=true")
		require.NoError(t, err)
		t.Cleanup(func() { _ = response.Body.Close() })
		bodies = append(bodies, response.Body)
	}
	return bodies
}

func writeConfigMaps(t *testing.T, url string, count, size int) {
	for i := range count {
		body := fmt.Sprintf(`{"metadata":{"name":"a%d"},"data":{"k":%q}}`, i, strings.Repeat("x", size))
		response, err := http.Post(url+configMaps, "application/json", strings.NewReader(body))
		require.NoError(t, err)
		_, err = io.Copy(io.Discard, response.Body)
		require.NoError(t, err)
		require.NoError(t, response.Body.Close())
		require.Equal(t, http.StatusCreated, response.StatusCode)
	}
}

// heapWithStalledWatches is the live heap, in MiB, after 20 MB of writes that no watch reads.
func heapWithStalledWatches(t *testing.T, watches int) (mebibytes float64) {
	during(t, optionsFor(t, job), func(url string) {
		openWatches(t, url, watches)
		writeConfigMaps(t, url, 200, 100_000)
		runtime.GC()
		var memory runtime.MemStats
		runtime.ReadMemStats(&memory)
		mebibytes = float64(memory.HeapAlloc) / (1 << 20)
	})
	return mebibytes
}

func TestStalledWatchesShareTheirEvents(t *testing.T) {
	one, twenty := heapWithStalledWatches(t, 1), heapWithStalledWatches(t, 20)
	t.Logf("live heap: %.0f MiB with one stalled watch, %.0f MiB with 20", one, twenty)
	assert.Less(t, twenty, one+40, "a copy for each would be 380 MB more")
}

func processTime(t *testing.T) time.Duration {
	var usage syscall.Rusage
	require.NoError(t, syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// TestCostOfWatches is a benchmark, in the form of a test because a session needs a *testing.T.
func TestCostOfWatches(t *testing.T) {
	if !*measure {
		t.Skip("needs -measure")
	}
	const writes = 100
	for _, watches := range []int{100, 1000} {
		during(t, optionsFor(t, job), func(url string) {
			start := processTime(t)
			bodies := openWatches(t, url, watches)
			opened := processTime(t)
			writeConfigMaps(t, url, writes, 10)
			for _, body := range bodies {
				lines := bufio.NewScanner(body)
				for range writes {
					require.True(t, lines.Scan())
				}
			}
			t.Logf("%d watches: %v of CPU to open, %v to deliver %d writes", watches, opened-start, processTime(t)-opened, writes)
		})
	}
}

func TestTheKernelAndItsTableNameTheSameSocket(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer func() { _ = listener.Close() }()
	// The second is found by way of the first.
	for range 2 {
		conn, err := net.Dial("tcp", listener.Addr().String())
		require.NoError(t, err)
		t.Cleanup(func() { _ = conn.Close() })
		client, server := conn.LocalAddr().(*net.TCPAddr), conn.RemoteAddr().(*net.TCPAddr)
		listed := listedSocket(client.Port, server.Port)
		assert.Equal(t, os.Getpid(), holderOf(listed).pid)
		if inodeBetween(client, server) == 0 {
			t.Skip("this kernel has no sock_diag")
		}
		assert.Equal(t, listed, socketBetween(client, server))
	}
}
