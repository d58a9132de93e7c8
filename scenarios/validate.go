package scenarios

import (
	"errors"
	"fmt"
	"time"

	"github.com/squall/squall/faults"
)

// itemError is a problem with one item of a scenario's lists, which a file can
// trace to a line.
type itemError struct {
	list  string
	index int
	// key is the item's key at fault, if it is known.
	key string
	err error
}

func (e *itemError) Error() string { return fmt.Sprintf("%s[%d]: %v", e.list, e.index, e.err) }
func (e *itemError) Unwrap() error { return e.err }

// Validate reports the first thing wrong with the scenario, whatever world it is played in.
func (s Scenario) Validate() error {
	if len(s.Steps) > maxSteps {
		return &itemError{list: "steps", index: maxSteps, err: fmt.Errorf("more than the limit of %d steps", maxSteps)}
	}
	if len(s.Faults) > maxFaults {
		return &itemError{list: "faults", index: maxFaults, err: fmt.Errorf("more than the limit of %d faults", maxFaults)}
	}
	named := s.names()
	for i, object := range s.Manifests {
		if object.GetName() == "" {
			return &itemError{list: "manifests", index: i, err: errors.New("metadata.name is needed, for steps to name it by")}
		}
		if named.get(NameOf(object)) != object {
			return &itemError{list: "manifests", index: i, err: fmt.Errorf("%s is given twice; change it with an edit step", NameOf(object))}
		}
	}
	var waiting time.Duration
	for i, step := range s.Steps {
		err := step.validate()
		if err == nil && step.object() != "" {
			err = named.check(step.object())
		}
		waiting += min(step.Wait, 2*maxWaiting) + churnRounds*min(step.Lifetime, maxWaiting)
		if err == nil && waiting > maxWaiting {
			err = errors.New("the steps wait for more than the limit of a year")
		}
		if err != nil {
			return &itemError{list: "steps", index: i, err: err}
		}
	}
	for i, fault := range s.Faults {
		if err := fault.Validate(); err != nil {
			problem := &itemError{list: "faults", index: i, err: err}
			if field, ok := errors.AsType[*faults.FieldError](err); ok {
				problem.key = field.Field
			}
			return problem
		}
	}
	return nil
}
