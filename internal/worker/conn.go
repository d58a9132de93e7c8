package worker

import (
	"encoding/json"
	"fmt"
	"os"
	"runtime"
	"runtime/metrics"
	"sync"
	"time"
)

const (
	guardInterval = 200 * time.Millisecond
	abandoned     = 70 // an exit status that nobody is left to read, or that comes with a message
)

// These are taken at start, before a test can replace them or change the environment.
var (
	stdin, stdout, stderr = os.Stdin, os.Stdout, os.Stderr
	parent                = os.Getppid()
	environment           = os.Getenv(Env)
)

// Conn is a worker's end of the line to its supervisor.
type Conn struct {
	Settings
}

// Connect returns nil unless this process was started by a soak. From its first call
// on, the process ends if it loses its parent or passes its memory cap.
func Connect() *Conn { return connect() }

var connect = sync.OnceValue(func() *Conn {
	var c Conn
	if json.Unmarshal([]byte(environment), &c.Settings) != nil {
		return nil
	}
	go c.guard()
	if runtime.GOOS == "windows" {
		go endWithParent()
	}
	return &c
})

func (c *Conn) guard() {
	for range time.Tick(guardInterval) {
		if os.Getppid() != parent {
			os.Exit(abandoned)
		}
		if c.MemoryBytes > 0 && Memory() > c.MemoryBytes {
			_, _ = fmt.Fprintf(stderr, "\n%s\n", OverMemory)
			os.Exit(abandoned)
		}
	}
}

// endWithParent is for Windows, where an orphan keeps its parent's ID.
func endWithParent() {
	if process, err := os.FindProcess(parent); err == nil {
		if _, err := process.Wait(); err == nil {
			os.Exit(abandoned)
		}
	}
}

// Requests yields the supervisor's requests until it says [Stop] or goes away. It reads
// only between runs, since the exact runtime waits for goroutines in system calls.
func (c *Conn) Requests(yield func(Request) bool) {
	for decoder := json.NewDecoder(stdin); ; {
		var request Request
		if decoder.Decode(&request) != nil {
			os.Exit(abandoned)
		}
		if request.Action == Stop || !yield(request) {
			return
		}
	}
}

// Send writes a reply in one call, which no other print in this process can split.
func (c *Conn) Send(reply Reply) {
	reply.Version = Version
	line, _ := json.Marshal(reply) // plain data always encodes
	if _, err := fmt.Fprintf(stdout, "\n%s%s\n", c.Marker, line); err != nil {
		os.Exit(abandoned)
	}
}

// Memory returns the bytes that the Go runtime holds from the system.
func Memory() uint64 {
	samples := []metrics.Sample{{Name: "/memory/classes/total:bytes"}, {Name: "/memory/classes/heap/released:bytes"}}
	metrics.Read(samples)
	return samples[0].Value.Uint64() - samples[1].Value.Uint64()
}
