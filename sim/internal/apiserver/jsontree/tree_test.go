package jsontree

import (
	"bytes"
	"encoding/json"
	"errors"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"
	jsonpatch "gopkg.in/evanphx/json-patch.v4"
)

func randomValue(random *rand.Rand, depth int) any {
	switch n := random.IntN(4); {
	case depth > 0 && n < 2:
		return randomMap(random, depth-1)
	case depth > 0 && n == 2:
		return []any{randomValue(random, depth-1), randomValue(random, depth-1)}[:random.IntN(3)]
	}
	leaves := []any{nil, nil, true, int64(1), 1.0, 1, []string{"a"}, -2.5, 1e21, "", "plain", `"<\&>`, "é\u2028\n\x7f"}
	return leaves[random.IntN(len(leaves))]
}

func randomMap(random *rand.Rand, depth int) map[string]any {
	m := map[string]any{}
	for range random.IntN(4) {
		m[[]string{"a", "b", "<"}[random.IntN(3)]] = randomValue(random, depth)
	}
	return m
}

func TestAgainstTheLibraries(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	encode := func(value any) []byte {
		want, err := json.Marshal(value)
		require.NoError(t, err)
		got, err := Marshal(value)
		require.NoError(t, err)
		require.Equal(t, string(want), string(got))
		return got
	}
	for i := range 3000 {
		target, patch := randomMap(random, i%4), randomMap(random, i%4)
		before, changes := encode(target), encode(patch)
		require.NoError(t, errors.Join(Settle(target), Settle(patch)))
		require.Equal(t, bytes.Equal(before, changes), Equal(target, patch), "%s and %s", before, changes)
		want, err := jsonpatch.MergePatch(before, changes)
		require.NoError(t, err)
		Merge(target, patch)
		require.JSONEq(t, string(want), string(encode(target)), "%s patched with %s", before, changes)
	}
}
