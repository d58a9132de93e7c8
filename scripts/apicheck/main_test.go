package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/tools/txtar"
)

const shop = `
-- go.mod --
module example.com/shop

go 1.26
-- shop.go --
package shop

import (
	"io"

	"example.com/shop/internal/stock"
)

const (
	Limit = 10
	Share = 1.0 / 3
)

type Shelf = stock.Shelf

type Order struct {
	base
	Count int "json:\"count\""
	note  string
}

type base struct{ ID string }

func (o *Order) Print(w io.Writer) error { return nil }

type Buyer interface{ Buy(Order) }

func First[T any](list []T) T { return list[0] }
-- till/till.go --
package till

var Open bool
-- deploy/deploy_test.go --
package deploy
-- internal/stock/stock.go --
package stock

type Shelf struct{ Width int }

func Unreachable() {}
`

func unpack(t *testing.T, dir, archive string) {
	for _, file := range txtar.Parse([]byte(archive)).Files {
		path := filepath.Join(dir, file.Name)
		require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o755))
		require.NoError(t, os.WriteFile(path, file.Data, 0o644))
	}
}

func TestCheck(t *testing.T) {
	const breaks, stale = "(?s)break code.*", "(?s)out of date.*"
	for _, c := range []struct{ name, from, to, want string }{
		{"a body", "return list[0]", "return list[len(list)-1]", ""},
		{"a hidden field", "note  string", "memo int", ""},
		{"an internal function", "Unreachable", "Gone", ""},

		{"a removed function", "First", "first", breaks + "First: removed"},
		{"a parameter", "w io.Writer", "w io.WriteCloser", breaks + "Print: changed"},
		{"a constant", "Limit = 10", "Limit = 11", breaks + "Limit: value changed"},
		{"a promoted field", "ID string", "ID int", breaks + "ID: changed"},
		{"a field behind an alias", "Width int", "Depth int", breaks + "Shelf.Width: removed"},
		{"a method to implement", "Buy(Order)", "Buy(Order); Pay()", breaks + "Buyer.Pay: added"},
		{"no longer comparable", "note  string", "note []string", breaks + "comparable"},
		{"a removed package", "package till", "package main", breaks + "shop/till: removed"},

		{"a new function", "func First", "func Last() {}\nfunc First", stale + "Last: added"},
		{"a new package", "-- shop.go --", "-- bag/bag.go --\npackage bag\n-- shop.go --", stale},
		// These two get past apidiff, and show only in the text.
		{"a constraint", "T any", "T comparable", stale},
		{"a JSON key", `\"count\"`, `\"total\"`, stale},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			dir := t.TempDir()
			unpack(t, dir, shop)
			require.NoError(t, rewrite(dir))

			require.Contains(t, shop, c.from)
			unpack(t, dir, strings.Replace(shop, c.from, c.to, 1))
			if err := check(dir); c.want == "" {
				require.NoError(t, err)
			} else {
				require.Error(t, err)
				require.Regexp(t, c.want, err.Error())
				require.NoError(t, rewrite(dir))
				require.NoError(t, check(dir))
			}
		})
	}
}
