package shell

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAShellReadsTheWordsBack(t *testing.T) {
	if _, err := exec.LookPath("sh"); err != nil {
		t.Skip("no sh")
	}
	words := []string{"plain/a-1.yaml", "", "two words", "it's", "$HOME", "`echo x`", "a;b", "^Test$", "*", "~"}
	out, err := exec.Command("sh", "-c", Command(append([]string{"printf", `%s|`}, words...)...)).Output()
	require.NoError(t, err)
	assert.Equal(t, strings.Join(words, "|")+"|", string(out))
	assert.Equal(t, words[0], Quote(words[0]))
}
