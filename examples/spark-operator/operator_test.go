package sparkoperator_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/kubeflow/spark-operator/v2/cmd/operator/controller"
	"github.com/kubeflow/spark-operator/v2/cmd/operator/webhook"
	"github.com/spf13/cobra"
	"github.com/stretchr/testify/require"

	"github.com/squall/squall/internal/exact"
	"github.com/squall/squall/properties"
	"github.com/squall/squall/scenarios"
	"github.com/squall/squall/scenarios/catalog"
	"github.com/squall/squall/sim"
)

// operatorMain joins the operator's commands as its main does, which cannot be imported.
func operatorMain() {
	root := &cobra.Command{Use: "spark-operator"}
	root.AddCommand(controller.NewCommand(), webhook.NewCommand())
	if root.Execute() != nil {
		os.Exit(1)
	}
}

func TestPropertySparkApplication(t *testing.T) {
	properties.Check(t, suite(t))
}

func suite(t *testing.T) properties.Suite {
	if !exact.Enabled() {
		t.Skip("only the exact runtime can stand in for spark-submit: use `squall test`")
	}
	t.Setenv("SPARK_HOME", "/opt/spark") // the operator's image sets it
	discardOutput(t)
	source, err := exec.Command("go", "list", "-m", "-f", "{{.Dir}}", "github.com/kubeflow/spark-operator/v2").Output()
	require.NoError(t, err, "find the operator's source, for its manifests")
	config := filepath.Join(strings.TrimSpace(string(source)), "config")
	models, err := catalog.Suite("spark")
	require.NoError(t, err)

	return properties.Suite{
		Deploy:   []string{filepath.Join(config, "default"), filepath.Join(config, "spark-rbac")},
		Workload: scenarios.Manifests("testdata/samples"),
		Operator: sim.Main(operatorMain),
		World: sim.Options{
			Operators:   []sim.Operator{{Name: "webhook", Program: sim.Main(operatorMain)}},
			InstallYAML: []string{webhookSecret(t)},
			Commands:    map[string]func() sim.Command{"spark-submit": func() sim.Command { return sparkSubmit }},
			Containers:  models.World.Containers, // Squall's driver and executors
		},
	}
}

// discardOutput hides the version that the operator prints at each start.
func discardOutput(t *testing.T) {
	discard, err := os.OpenFile(os.DevNull, os.O_WRONLY, 0)
	require.NoError(t, err)
	stdout := os.Stdout
	os.Stdout = discard
	t.Cleanup(func() {
		os.Stdout = stdout
		require.NoError(t, discard.Close())
	})
}
