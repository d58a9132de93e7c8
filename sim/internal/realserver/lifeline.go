package realserver

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// lifeline ties child processes to this one, which envtest does not: after a
// panic, a test timeout or SIGKILL its servers would run on. Each child has a
// watcher that reads a named pipe whose only writer is this process.
type lifeline struct {
	folder string
	pipe   *os.File
	// output collects what the children print.
	output *os.File
}

// launcher starts the watcher and then becomes the program. envtest also runs
// programs for their help text, and those need no watcher.
const launcher = `#!/bin/sh
folder=%s
if [ "$1" != --help ]; then
	exec 3<"$folder/lifeline"
	(trap '' INT HUP; read -r _ <&3; kill -KILL $$ && sleep 1 && rm -rf "$folder") >/dev/null 2>&1 &
fi
exec %s "$@" 3<&-
`

func newLifeline() (*lifeline, error) {
	folder, err := os.MkdirTemp("", "squall-real-")
	if err != nil {
		return nil, err
	}
	line := &lifeline{folder: folder}
	if err := line.open(); err != nil {
		return nil, errors.Join(err, os.RemoveAll(folder))
	}
	return line, nil
}

func (l *lifeline) open() (err error) {
	path := filepath.Join(l.folder, "lifeline")
	if output, err := exec.Command("mkfifo", path).CombinedOutput(); err != nil {
		return fmt.Errorf("a real API server needs a Unix system: mkfifo: %w %s", err, output)
	}
	// Opening both ends does not wait for a reader.
	if l.pipe, err = os.OpenFile(path, os.O_RDWR, 0); err != nil {
		return err
	}
	l.output, err = os.OpenFile(filepath.Join(l.folder, "output"), os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
	return err
}

// tie returns a program that runs the given one until the lifeline is cut.
func (l *lifeline) tie(program string) (string, error) {
	path := filepath.Join(l.folder, filepath.Base(program))
	return path, os.WriteFile(path, fmt.Appendf(nil, launcher, shellQuote(l.folder), shellQuote(program)), 0o700)
}

func shellQuote(text string) string { return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'" }

// cut kills the children that are left and removes the folder.
func (l *lifeline) cut() error {
	if l.pipe == nil {
		return nil
	}
	err := errors.Join(l.pipe.Close(), l.output.Close(), os.RemoveAll(l.folder))
	l.pipe = nil
	return err
}

// lastOutput is the end of what the children printed, for an error message.
func (l *lifeline) lastOutput() string {
	const limit = 1500
	output, err := os.ReadFile(l.output.Name())
	if err != nil || len(output) == 0 {
		return ""
	}
	return "\nits last output:\n" + string(output[max(0, len(output)-limit):])
}
