// Package patterns has a small operator for each reported kind of operator bug.
package patterns

import "github.com/squall/squall/scenarios/catalog/internal/target"

// Targets returns one target for each pattern, named after its one defect.
func Targets() []target.Target { return nil }
