// Exactgo runs the go command on the exact runtime:
//
//	go run ./internal/exact/cmd/exactgo build -o bin/squall ./cmd/squall
//
// It needs only the standard library, so it is quick to build before anything else.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"

	"github.com/squall/squall/internal/exact/overlay"
)

func main() {
	if len(os.Args) < 2 {
		fmt.Fprintln(os.Stderr, "usage: exactgo <arguments of the go command>")
		os.Exit(2)
	}
	err := run(context.Background(), os.Args[1:])
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.ExitCode() > 0 {
		os.Exit(exit.ExitCode())
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "exactgo:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, args []string) error {
	settings, err := overlay.Prepare(ctx)
	if _, unsupported := errors.AsType[*overlay.UnsupportedError](err); unsupported {
		fmt.Fprintf(os.Stderr, "exactgo: %v\nexactgo: using the stock runtime, on which runs do not repeat exactly\n", err)
	} else if err != nil {
		return err
	} else {
		fmt.Fprintln(os.Stderr, "exactgo: using the exact runtime for", settings.GoVersion)
	}
	cmd := settings.Command(ctx, args...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	return cmd.Run()
}
