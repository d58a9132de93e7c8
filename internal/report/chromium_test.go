package report

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// browser drives one tab of a headless Chromium by the DevTools protocol, over a pipe.
type browser struct {
	testing.TB
	commands *os.File
	answers  *os.File
	reader   *bufio.Reader
	session  string
	lastID   int
	// complaints has the page's exceptions, console errors and network requests.
	complaints []string
}

type object = map[string]any

func findChromium(t testing.TB) string {
	if os.Getenv("SQUALL_REQUIRE_BROWSER") == "" {
		t.Skip("drives Chromium, which is slow: set SQUALL_REQUIRE_BROWSER=1 to run it")
	}
	for _, name := range []string{os.Getenv("CHROMIUM"), "chromium", "chromium-browser", "google-chrome"} {
		if path, err := exec.LookPath(name); err == nil && runtime.GOOS != "windows" {
			return path
		} else if name != "" && name == os.Getenv("CHROMIUM") {
			t.Fatalf("CHROMIUM=%s cannot be driven here: %v", name, err)
		}
	}
	t.Fatal("no chromium on PATH: install it, or set CHROMIUM to its path")
	return ""
}

func startBrowser(t testing.TB) *browser {
	path := findChromium(t)
	profile, err := os.MkdirTemp("", "squall-chromium")
	require.NoError(t, err)
	command := exec.Command(path, "--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
		"--disable-component-update", "--disable-sync", "--disable-dev-shm-usage", "--remote-debugging-pipe", "--user-data-dir="+profile)
	if os.Geteuid() == 0 {
		command.Args = append(command.Args, "--no-sandbox") // It will not start as root otherwise.
	}
	itsCommands, commands, err := os.Pipe()
	require.NoError(t, err)
	answers, itsAnswers, err := os.Pipe()
	require.NoError(t, err)
	command.ExtraFiles = []*os.File{itsCommands, itsAnswers}
	require.NoError(t, command.Start())
	_, _ = itsCommands.Close(), itsAnswers.Close()
	t.Cleanup(func() {
		_, _ = commands.Close(), answers.Close() // It quits when its pipe closes.
		defer time.AfterFunc(10*time.Second, func() { _ = command.Process.Kill() }).Stop()
		_, _ = command.Wait(), os.RemoveAll(profile)
	})

	b := &browser{TB: t, commands: commands, answers: answers, reader: bufio.NewReader(answers)}
	var ids struct{ TargetID, SessionID string }
	b.call("Target.createTarget", object{"url": "about:blank"}, &ids)
	b.call("Target.attachToTarget", object{"targetId": ids.TargetID, "flatten": true}, &ids)
	b.session = ids.SessionID
	for _, domain := range []string{"Page", "Runtime", "Log", "Network"} {
		b.call(domain+".enable", object{}, nil)
	}
	return b
}

type message struct {
	ID                    int
	Method                string
	Params, Result, Error json.RawMessage
}

func (b *browser) receive() message {
	b.Helper()
	require.NoError(b, b.answers.SetReadDeadline(time.Now().Add(2*time.Minute)))
	data, err := b.reader.ReadBytes(0)
	require.NoError(b, err, "Chromium stopped answering; the page had complained of %q", b.complaints)
	var m message
	require.NoError(b, json.Unmarshal(data[:len(data)-1], &m))
	params := string(m.Params)
	if m.Method == "Runtime.exceptionThrown" || m.Method == "Page.javascriptDialogOpening" || m.Method == "Log.entryAdded" && strings.Contains(params, `"level":"error"`) ||
		m.Method == "Network.requestWillBeSent" && !strings.Contains(params, `"type":"Document"`) {
		b.complaints = append(b.complaints, params)
	}
	return m
}

func (b *browser) call(method string, params object, result any) {
	b.Helper()
	b.lastID++
	request := object{"id": b.lastID, "method": method, "params": params}
	if b.session != "" {
		request["sessionId"] = b.session
	}
	data, err := json.Marshal(request)
	require.NoError(b, err)
	_, err = b.commands.Write(append(data, 0))
	require.NoError(b, err)
	m := b.receive()
	for m.ID != b.lastID {
		m = b.receive()
	}
	require.Empty(b, string(m.Error), method)
	if result != nil {
		require.NoError(b, json.Unmarshal(m.Result, result))
	}
}

func (b *browser) resize(width, height int) {
	b.call("Emulation.setDeviceMetricsOverride", object{"width": width, "height": height, "deviceScaleFactor": 1, "mobile": false}, nil)
}

func (b *browser) prefer(scheme string) {
	b.call("Emulation.setEmulatedMedia", object{"features": []object{{"name": "prefers-color-scheme", "value": scheme}}}, nil)
}

// save writes a page to a file, and returns its address.
func (b *browser) save(write func(io.Writer) error) string {
	var page strings.Builder
	require.NoError(b, write(&page))
	path := filepath.Join(b.TempDir(), "report.html")
	require.NoError(b, os.WriteFile(path, []byte(page.String()), 0o600))
	return (&url.URL{Scheme: "file", Path: path}).String()
}

func (b *browser) visit(address string) {
	b.Helper()
	b.call("Page.navigate", object{"url": address}, nil)
	b.awaitLoad()
}

func (b *browser) awaitLoad() {
	b.Helper()
	for m := b.receive(); m.Method != "Page.loadEventFired"; {
		m = b.receive()
	}
}

// eval returns the value of an expression, as text, once the page has been painted.
func (b *browser) eval(format string, args ...any) string {
	b.Helper()
	var answer struct {
		Result           struct{ Value string }
		ExceptionDetails json.RawMessage
	}
	expression := `(async ($) => { await new Promise((done) => requestAnimationFrame(() => setTimeout(done))); return String(await (` + fmt.Sprintf(format, args...) + `)) })((s) => document.querySelector(s))`
	b.call("Runtime.evaluate", object{"expression": expression, "awaitPromise": true}, &answer)
	require.Empty(b, string(answer.ExceptionDetails))
	return answer.Result.Value
}

func (b *browser) awaitRun() {
	b.Helper()
	b.eval(`new Promise(function poll(done) { $("body.ready") || !$("#trouble").hidden ? done() : setTimeout(poll, 10, done) })`)
	require.Empty(b, b.text("#trouble"))
}

func (b *browser) text(selector string) string {
	b.Helper()
	return b.eval("$(%q).innerText", selector)
}

// point scrolls an element into sight, and finds a point x, y inside it.
func (b *browser) point(selector string, x, y float64) object {
	b.Helper()
	var box struct{ X, Y float64 }
	require.NoError(b, json.Unmarshal([]byte(b.eval(`($(%[1]q).scrollIntoView({block: "nearest"}), JSON.stringify($(%[1]q).getBoundingClientRect()))`, selector)), &box))
	return object{"x": box.X + x, "y": box.Y + y}
}

func (b *browser) mouse(typ string, at object) {
	b.call("Input.dispatchMouseEvent", object{"type": typ, "x": at["x"], "y": at["y"], "button": "left", "clickCount": 1}, nil)
}

func (b *browser) clickAt(selector string, x, y float64) {
	b.Helper()
	at := b.point(selector, x, y)
	b.mouse("mousePressed", at)
	b.mouse("mouseReleased", at)
}

func (b *browser) click(selector string) {
	b.Helper()
	b.clickAt(selector, 6, 6)
}

// press takes characters, and names such as Enter.
func (b *browser) press(keys ...string) {
	for _, key := range keys {
		text := map[string]string{"Enter": "\r"}[key]
		if len(key) == 1 {
			text = key
		}
		code := map[string]int{"Enter": 13, "Escape": 27, "Tab": 9, "ArrowDown": 40}[key]
		b.call("Input.dispatchKeyEvent", object{"type": "keyDown", "key": key, "text": text, "windowsVirtualKeyCode": code}, nil)
		b.call("Input.dispatchKeyEvent", object{"type": "keyUp", "key": key, "windowsVirtualKeyCode": code}, nil)
	}
}

// screenshot saves a picture in the folder that SQUALL_SCREENSHOTS names, if it is set.
func (b *browser) screenshot(name string) {
	folder := os.Getenv("SQUALL_SCREENSHOTS")
	if folder == "" {
		return
	}
	b.eval("0")
	var picture struct{ Data []byte }
	b.call("Page.captureScreenshot", object{}, &picture)
	require.NoError(b, os.WriteFile(filepath.Join(folder, name+".png"), picture.Data, 0o600))
}
