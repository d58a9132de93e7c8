// Package backend reads the flags that choose a backend.
package backend

import (
	"fmt"

	"github.com/squall/squall/sim"
)

// Parse reads a backend's name.
func Parse(name string) (sim.Backend, error) {
	switch name {
	case "sim":
		return sim.Virtual, nil
	case "envtest":
		return sim.Envtest, nil
	}
	return sim.Virtual, fmt.Errorf("unknown backend %q: want sim or envtest", name)
}
