// Command squall runs Kubernetes operators against a simulated cluster on a virtual
// clock, under faults, and checks invariants. Run "squall help" for its commands.
package main

import (
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/squall/squall/cmd/squall/internal/status"
	"github.com/squall/squall/internal/report"
	"github.com/squall/squall/internal/text/suggest"
)

// main hosts the command in a test, because only a real *testing.T can start a
// synctest bubble. It exits from inside, before the testing package prints anything.
func main() {
	testing.Init()
	_ = flag.CommandLine.Parse(nil) // keeps testing.Main away from our arguments
	host := testing.InternalTest{Name: "Squall", F: func(t *testing.T) {
		os.Exit(int(execute(t, os.Args[1:], os.Stdout, os.Stderr)))
	}}
	testing.Main(func(_, _ string) (bool, error) { return true, nil }, []testing.InternalTest{host}, nil, nil)
}

func execute(t *testing.T, args []string, stdout, stderr io.Writer) status.Code {
	root := &cobra.Command{
		Use:   "squall",
		Short: "Deterministic simulation and chaos testing for Kubernetes operators",
		Long: "Squall looks for bugs in a Kubernetes operator by simulating a cluster that misbehaves.\n" +
			"Each bug that it finds is cut down to a scenario file that you can play again.\n\n" +
			"It exits with 0 for a pass, 1 for a violation, 2 for a mistake in its input, and 3 if it could not tell.",
		SilenceErrors: true, SilenceUsage: true,
	}
	root.AddCommand(
		initCommand(),
		listCommand(),
		reproCommand(t),
		runCommand(t),
		soakCommand(t),
		reportCommand(),
		serveCommand(t),
		testCommand(),
		envCommand(),
		versionCommand(),
	)
	root.SetFlagErrorFunc(explainFlagError)
	root.SetArgs(args)
	root.SetOut(stdout)
	root.SetErr(stderr)
	err := root.Execute()
	if code, said := errors.AsType[status.Code](err); said || err == nil {
		return code
	}
	say(stderr, "squall: %v\n", err)
	return status.BadInput
}

func explainFlagError(command *cobra.Command, err error) error {
	hint := ""
	var names []string
	command.Flags().VisitAll(func(f *pflag.Flag) { names = append(names, "--"+f.Name) })
	if unknown, ok := errors.AsType[*pflag.NotExistError](err); ok {
		hint = suggest.Nearest("--"+unknown.GetSpecifiedName(), names)
	}
	return fmt.Errorf("%w%s; see `%s --help`", err, hint, command.CommandPath())
}

// say drops the error: with the terminal gone there is nowhere to report it.
func say(w io.Writer, format string, args ...any) {
	_, _ = io.WriteString(w, report.PrintableLines(fmt.Sprintf(format, args...)))
}

func addJSONFlag(command *cobra.Command) *bool {
	return command.Flags().Bool("json", false, "print one JSON document")
}

func printJSON[T any](w io.Writer, document T) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(document)
}

// orEmpty keeps a list from being printed as null.
func orEmpty[T any](list []T) []T {
	if list == nil {
		return []T{}
	}
	return list
}
