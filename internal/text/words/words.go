// Package words puts numbers and lists into sentences.
package words

import (
	"fmt"
	"strconv"
	"strings"
)

// Count gives "1 step" or "2 steps".
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// Some lists the first few of many.
func Some(items []string, most int) string {
	if len(items) <= most {
		return strings.Join(items, ", ")
	}
	return strings.Join(items[:most], ", ") + " and " + strconv.Itoa(len(items)-most) + " more"
}

// Brief cuts the middle out of a long message, whose two ends say what failed and why.
func Brief(message string) string {
	const head, tail = 160, 100
	letters := []rune(message)
	if len(letters) <= head+tail+len(" ... ") {
		return message
	}
	return string(letters[:head]) + " ... " + string(letters[len(letters)-tail:])
}
