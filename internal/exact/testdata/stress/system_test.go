package stress

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/squall/squall/internal/exact"
)

var errSimulated = errors.New("simulated")

// recorder is a system that notes what it is asked.
type recorder struct {
	root  string
	asked []string
}

func (r *recorder) note(words ...any) error {
	r.asked = append(r.asked, strings.TrimSpace(fmt.Sprintln(words...)))
	return errSimulated
}

func (r *recorder) Exit(code int)                            { _ = r.note("exit", code); runtime.Goexit() }
func (r *recorder) LookupEnv(key string) (string, bool)      { return "own", key == "OWN" }
func (r *recorder) Hostname() string                         { return "pod" }
func (r *recorder) Notify(_ chan<- os.Signal, s []os.Signal) { _ = r.note("notify", s) }
func (r *recorder) StopNotify(chan<- os.Signal)              { _ = r.note("stop") }
func (r *recorder) ListenOn(at string) (net.Listener, error) { return nil, r.note("listen", at) }
func (r *recorder) Lookup(name string) error                 { return r.note("lookup", name) }

func (r *recorder) Path(name string) string {
	return filepath.Join(r.root, strings.TrimPrefix(name, r.root))
}

func (r *recorder) Dial(_ context.Context, _, address string) (net.Conn, error) {
	return nil, r.note("dial", address)
}

func (r *recorder) Run(_ context.Context, args, _ []string, _ io.Reader, stdout, _ io.Writer) int {
	_, _ = fmt.Fprint(stdout, args)
	return len(args)
}

func TestTheSystemIsRouted(t *testing.T) {
	system := &recorder{root: t.TempDir()}
	if err := os.WriteFile(filepath.Join(system.root, "mounted"), []byte("content"), 0o600); err != nil {
		t.Fatal(err)
	}
	// Should the routing fail, these are all that is reached.
	own, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer func(resolver *net.Resolver) { net.DefaultResolver, _ = resolver, own.Close() }(net.DefaultResolver)
	net.DefaultResolver = &net.Resolver{PreferGo: true, Dial: func(context.Context, string, string) (net.Conn, error) { return nil, errSimulated }}
	restore := exact.Route(func() exact.System { return system })
	var done sync.WaitGroup
	done.Go(func() {
		_, stop := signal.NotifyContext(t.Context(), os.Interrupt)
		stop()
		_, _ = net.Dial("tcp", own.Addr().String())
		_, _ = net.Listen("tcp", "127.0.0.1:0")
		_, _ = net.LookupIP("a.invalid")
		_, _ = net.LookupTXT("b.invalid")
		host, _ := os.Hostname()
		content, _ := os.ReadFile("/mounted")
		output, err := exec.Command("absent-program", "a", "b").Output()
		_ = system.note(os.Getenv("OWN"), host, string(content), string(output), err)
		os.Exit(0)
	})
	done.Wait()
	restore()
	want := []string{
		"notify [interrupt]", "stop", "dial " + own.Addr().String(), "listen 127.0.0.1:0", "lookup a.invalid", "lookup b.invalid",
		"own pod content [absent-program a b] exit status 3", "exit 0",
	}
	if !slices.Equal(system.asked, want) {
		t.Errorf("got %q\nwant %q", system.asked, want)
	}
	if os.Getenv("OWN") != "" {
		t.Error("the system is still routed")
	}
}

func TestFilesAreChangedWhereTheyAreMapped(t *testing.T) {
	// Should the routing fail, the unmapped folder is all that is reached.
	system, unmapped := &recorder{root: t.TempDir()}, t.TempDir()
	at := func(name string) string { return filepath.Join(unmapped, name) }
	restore := exact.Route(func() exact.System { return system })
	err := errors.Join(
		os.MkdirAll(at("gone/below"), 0o700), os.RemoveAll(at("gone")),
		os.WriteFile(at("first"), []byte("content"), 0o600), os.Rename(at("first"), at("second")),
		os.Link(at("second"), at("third")), os.Remove(at("second")), os.Symlink(at("third"), at("link")),
		os.Truncate(at("link"), 3), os.Chmod(at("third"), 0o400), os.Chtimes(at("third"), time.Unix(1, 0), time.Unix(1, 0)),
		os.Chown(at("third"), -1, -1), os.Lchown(at("link"), -1, -1),
	)
	_, readErr := os.Readlink(at("link"))
	file, openErr := os.OpenInRoot(unmapped, "third")
	restore()
	if err := errors.Join(err, readErr, openErr, file.Close()); err != nil {
		t.Fatal(err)
	}
	stray, _ := fs.Glob(os.DirFS(unmapped), "*")
	left, _ := fs.Glob(os.DirFS(system.Path(unmapped)), "*")
	content, _ := os.ReadFile(system.Path(at("link")))
	if len(stray) > 0 || !slices.Equal(left, []string{"link", "third"}) || string(content) != "con" {
		t.Errorf("%q are unmapped and %q are mapped, with the content %q", stray, left, content)
	}
}

func TestLockWaitersAreListed(t *testing.T) {
	inBubble(t, 1, func(t *testing.T) {
		var mu sync.Mutex
		mu.Lock()
		go mu.Lock()
		synctest.Wait()
		before := exact.LockWaiters()
		mu.Unlock()
		synctest.Wait()
		if after := exact.LockWaiters(); len(before) != 1 || len(after) != 0 {
			t.Errorf("%v waited, and then %v", before, after)
		}
	})
}
