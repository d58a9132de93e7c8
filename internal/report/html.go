package report

import (
	"errors"
	"io"
)

var errPending = errors.New("this report is not written yet")

// HTML writes one self-contained page for the runs.
func HTML(w io.Writer, runs ...Run) error { return errPending }

// SoakHTML writes one self-contained page for a soak.
func SoakHTML(w io.Writer, s Soak) error { return errPending }

// JUnit writes JUnit XML.
func JUnit(w io.Writer, soaks []Soak, runs []Run) error { return errPending }
