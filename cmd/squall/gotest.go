package main

import (
	"bytes"
	"errors"
	"io"
	"os"
	"os/exec"
	"strings"
	"sync/atomic"

	"github.com/spf13/cobra"

	"github.com/squall/squall/cmd/squall/internal/status"
	"github.com/squall/squall/internal/exact/overlay"
	"github.com/squall/squall/internal/text/shell"
)

func testCommand() *cobra.Command {
	return &cobra.Command{
		Use:                "test [go test arguments]",
		Short:              "Run go test on the exact runtime, where a seed repeats",
		Example:            "  squall test -run Property ./...",
		DisableFlagParsing: true,
		RunE: func(command *cobra.Command, args []string) error {
			if len(args) == 1 && (args[0] == "--help" || args[0] == "-h") {
				return command.Help()
			}
			settings, err := exactOrStock(command)
			if err != nil {
				return err
			}
			goTest := settings.Command(command.Context(), append([]string{"test"}, args...)...)
			output := &bubbleWatcher{Writer: command.OutOrStdout()}
			goTest.Stdin, goTest.Stdout, goTest.Stderr = os.Stdin, output, command.ErrOrStderr()
			err = goTest.Run()
			if output.crossed.Load() {
				say(command.ErrOrStderr(), "squall: a global channel or timer made in one run was used in another; add -squall.isolate to give each run its own process\n")
			}
			if exit, ok := errors.AsType[*exec.ExitError](err); ok {
				return status.Code(max(exit.ExitCode(), 1))
			}
			return err
		},
	}
}

// bubbleWatcher looks out for the runtime's fatal error about state shared between
// bubbles, which kills the test before it can say anything itself.
type bubbleWatcher struct {
	io.Writer
	crossed atomic.Bool
}

func (b *bubbleWatcher) Write(p []byte) (int, error) {
	if bytes.Contains(p, []byte("from outside bubble")) || bytes.Contains(p, []byte("multiple synctest bubbles")) {
		b.crossed.Store(true)
	}
	return b.Writer.Write(p)
}

func envCommand() *cobra.Command {
	command := &cobra.Command{
		Use:     "env",
		Short:   "Print the settings that put go test, editors and Delve on the exact runtime",
		Example: "  eval \"$(squall env)\"",
		Args:    cobra.NoArgs,
	}
	asJSON := addJSONFlag(command)
	command.RunE = func(command *cobra.Command, _ []string) error {
		settings, err := exactOrStock(command)
		if err != nil {
			return err
		}
		variables := map[string]string{}
		for _, pair := range settings.Env() {
			name, value, _ := strings.Cut(pair, "=")
			if variables[name] = value; !*asJSON {
				say(command.OutOrStdout(), "export %s=%s\n", name, shell.Quote(value))
			}
		}
		if *asJSON {
			return printJSON(command.OutOrStdout(), variables)
		}
		return nil
	}
	return command
}

// exactOrStock says so when it has to fall back.
func exactOrStock(command *cobra.Command) (overlay.Settings, error) {
	settings, err := overlay.Prepare(command.Context())
	if unsupported, ok := errors.AsType[*overlay.UnsupportedError](err); ok {
		say(command.ErrOrStderr(), "squall: %v; using the stock runtime\n", unsupported)
		return overlay.Settings{}, nil
	}
	return settings, err
}
