package redact

import "io"

// Verbatim marks a writer that a trace is saved to with its Secrets intact, for another
// of Squall's own processes to judge. Placeholders differ from one trace to the next.
type Verbatim struct{ io.Writer }
