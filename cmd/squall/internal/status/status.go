// Package status has the squall command's exit statuses.
package status

import (
	"strconv"

	"github.com/squall/squall/properties"
)

// Code is an exit status. As an error, it ends a command that has already said why.
type Code int

// The statuses. Any error that is not a Code is [BadInput].
const (
	Held         Code = 0
	Violation    Code = 1
	BadInput     Code = 2
	Inconclusive Code = 3
)

func (c Code) Error() string { return "exit status " + strconv.Itoa(int(c)) }

// Of returns the error that ends a command with a verdict, or nil for a pass.
func Of(verdict properties.Verdict) error {
	switch verdict {
	case properties.Fail:
		return Violation
	case properties.Inconclusive:
		return Inconclusive
	default:
		return nil
	}
}
