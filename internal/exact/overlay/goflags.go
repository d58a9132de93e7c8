package overlay

import (
	"fmt"
	"strings"
)

const spaces = " \t\r\n"

// splitFlags follows the go command: spaces separate flags, a whole flag may be
// in single or double quotes, and nothing can be escaped.
func splitFlags(goflags string) ([]string, error) {
	var flags []string
	for rest := goflags; ; {
		if rest = strings.TrimLeft(rest, spaces); rest == "" {
			return flags, nil
		}
		var flag string
		if quote := rest[:1]; quote == `"` || quote == "'" {
			var closed bool
			if flag, rest, closed = strings.Cut(rest[1:], quote); !closed {
				return nil, fmt.Errorf("GOFLAGS has an unclosed %s: %s", quote, goflags)
			}
		} else if end := strings.IndexAny(rest, spaces); end >= 0 {
			flag, rest = rest[:end], rest[end:]
		} else {
			flag, rest = rest, ""
		}
		flags = append(flags, flag)
	}
}

// joinFlags is the inverse of splitFlags.
func joinFlags(flags []string) (string, error) {
	quoted := make([]string, len(flags))
	for i, flag := range flags {
		switch {
		case !strings.ContainsAny(flag, spaces):
			quoted[i] = flag
		case !strings.Contains(flag, `"`):
			quoted[i] = `"` + flag + `"`
		case !strings.Contains(flag, "'"):
			quoted[i] = "'" + flag + "'"
		default:
			return "", fmt.Errorf("GOFLAGS cannot hold %s, which has a space and both kinds of quote", flag)
		}
	}
	return strings.Join(quoted, " "), nil
}

// cutOverlay removes -overlay from flags and returns its last value.
func cutOverlay(flags []string) (rest []string, path string) {
	for _, flag := range flags {
		if name, value, _ := strings.Cut(flag, "="); name == "-overlay" || name == "--overlay" {
			path = value
		} else {
			rest = append(rest, flag)
		}
	}
	return rest, path
}
