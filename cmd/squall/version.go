package main

import (
	"cmp"
	"runtime"
	"runtime/debug"

	"github.com/spf13/cobra"

	"github.com/squall/squall/internal/exact"
)

type versionInfo struct {
	Version string `json:"version"`
	Go      string `json:"go"`
	Exact   bool   `json:"exact"`
}

func versionCommand() *cobra.Command {
	command := &cobra.Command{Use: "version", Short: "Print the version, and which runtime this binary has", Args: cobra.NoArgs}
	asJSON := addJSONFlag(command)
	command.RunE = func(command *cobra.Command, _ []string) error {
		info := versionInfo{Version: "(devel)", Go: runtime.Version(), Exact: exact.Enabled()}
		if build, ok := debug.ReadBuildInfo(); ok {
			info.Version = cmp.Or(build.Main.Version, info.Version)
		}
		if *asJSON {
			return printJSON(command.OutOrStdout(), info)
		}
		mode := "stock"
		if info.Exact {
			mode = "exact"
		}
		say(command.OutOrStdout(), "squall %s, %s, %s runtime\n", info.Version, info.Go, mode)
		return nil
	}
	return command
}
