package faults

import (
	"pgregory.net/rapid"

	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/trace"
)

// FieldError is what is wrong with one field of a fault.
type FieldError struct{ Field, Problem string }

func (e *FieldError) Error() string { return e.Field + ": " + e.Problem }

// Kinds is not written yet.
func Kinds() []Kind { panic("not written yet") }

// Validate is not written yet.
func (f Fault) Validate() error { panic("not written yet") }

// Inject is not written yet.
func (f Fault) Inject(w *sim.World) (heal func()) { panic("not written yet") }

// Visible is not written yet.
func (f Fault) Visible() bool { panic("not written yet") }

// String is not written yet.
func (f Fault) String() string { return f.Kind }

// Simpler is not written yet.
func (f Fault) Simpler() []Fault { panic("not written yet") }

// Generator is not written yet.
func Generator(calm *trace.Trace, kinds []string) *rapid.Generator[[]Fault] { panic("not written yet") }

// CrashPoints is not written yet.
func CrashPoints(calm *trace.Trace) []Fault { panic("not written yet") }
