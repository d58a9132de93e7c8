package callsite

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestAFunctionHasOneNameInEveryBuild(t *testing.T) {
	for name, want := range map[string]string{
		"example.com/op/controllers.(*R).update":                      "controllers.(*R).update",
		"example.com/op/controllers.(*R).update.func2.1":              "controllers.(*R).update",
		"example.com/op/controllers.(*R).Reconcile.(*R).update.func7": "controllers.(*R).update",
		"example.com/op/controllers.(*R).Reconcile.retry.func1":       "controllers.retry",
		"example.com/op/controllers.(*R[...]).each-range1":            "controllers.(*R).each",
		"example.com/op/controllers.R.update":                         "controllers.R.update",
		"example.com/op/controllers.ensure[...].deferwrap1":           "controllers.ensure",
		"main.func2go": "main.func2go",
	} {
		assert.Equal(t, want, shortFunction(name), name)
	}
}
