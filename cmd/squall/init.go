package main

import (
	"path"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/squall/squall/cmd/squall/internal/project"
	"github.com/squall/squall/internal/text/shell"
)

func initCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "init [DIR]",
		Short: "Write a first test for the operator in a folder",
		Long: "Init finds the main package, the manifests and the samples of a kubebuilder or Operator SDK project,\n" +
			"and writes squall_test.go beside its main. It asks nothing and overwrites nothing.",
		Args: cobra.MaximumNArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			found, err := project.Find(append(args, ".")[0])
			if err != nil {
				return err
			}
			file, err := found.WriteTest()
			if err != nil {
				return err
			}
			out := command.OutOrStdout()
			say(out, "wrote %s, which deploys %s and applies %s. Now run:\n\n", file, found.Deploy, found.Samples)
			if filepath.Clean(found.Root) != "." {
				say(out, "  cd %s\n", shell.Quote(found.Root))
			}
			pkg := "."
			if found.Main != "." {
				pkg = "./" + path.Clean(found.Main)
			}
			say(out, "  go mod tidy\n  go test %s -run Property\n", shell.Quote(pkg))
			return nil
		},
	}
}
