package kinds

import (
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/squall/squall/sim/internal/memo"
)

// These formats are regular expressions, and a search checks the same few names in every run.
var (
	isDNSLabel      = remembered(validation.IsDNS1123Label)
	isDNSSubdomain  = remembered(validation.IsDNS1123Subdomain)
	isLabelValue    = remembered(validation.IsValidLabelValue)
	isQualifiedName = remembered(validation.IsQualifiedName)
)

func remembered(check func(string) []string) func(string) []string {
	var valid memo.Cache[string, bool]
	return func(text string) []string {
		if valid.Get(text, func() bool { return len(check(text)) == 0 }) {
			return nil
		}
		return check(text)
	}
}
