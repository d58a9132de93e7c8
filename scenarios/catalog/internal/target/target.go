// Package target is the shape of a built-in operator and its switchable defects.
package target

import "github.com/squall/squall/properties"

// Target is an operator to test, correct unless defects are switched on.
type Target struct {
	Name    string
	Defects []Defect
	// Suite is given only names from Defects. They may change the programs under test,
	// and nothing about the workload, the faults or the invariants.
	Suite func(defects []string) properties.Suite
}

// Defect is a reported bug that a target can be made to have.
type Defect struct {
	Name    string
	Summary string
}
