// Package words puts numbers into sentences.
package words

import "fmt"

// Count gives "1 step" or "2 steps".
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
