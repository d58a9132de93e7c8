// Package manual has only tests. They run the commands and snippets in README.md and
// docs/, and fail for any that nothing runs. docs/contributing.md gives the rules.
package manual
