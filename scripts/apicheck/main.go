// Apicheck holds a module's exported API to the listing in its api.txt:
//
//	apicheck [-write] FOLDER
//
// The listing is Go source with no bodies, which a reviewer can read and any Go version can
// type-check. The apidiff command keeps its baseline as binary export data, which allows
// neither, so this calls the library behind that command. It is a module of its own so that
// Squall's users do not depend on it.
package main

import (
	"bytes"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

const listingName = "api.txt"

func main() {
	write := flag.Bool("write", false, "rewrite the listing from the code, whatever has changed")
	flag.Parse()
	if flag.NArg() != 1 {
		fmt.Fprintln(os.Stderr, "usage: apicheck [-write] FOLDER")
		os.Exit(2)
	}
	run := check
	if *write {
		run = rewrite
	}
	if err := run(flag.Arg(0)); err != nil {
		fmt.Fprintln(os.Stderr, "apicheck:", err)
		os.Exit(1)
	}
}

func rewrite(dir string) error {
	m, err := load(dir)
	if err != nil {
		return err
	}
	listing, err := list(m)
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(dir, listingName), listing, 0o644)
}

func check(dir string) error {
	saved, err := os.ReadFile(filepath.Join(dir, listingName))
	if err != nil {
		return err
	}
	saved = bytes.ReplaceAll(saved, []byte("\r\n"), []byte("\n"))
	m, err := load(dir)
	if err != nil {
		return err
	}
	breaking, added, err := compare(saved, m)
	if err != nil {
		return err
	}
	if len(breaking) > 0 {
		return errors.New("these changes break code that uses the API in " + listingName + ":" + indent(breaking))
	}
	// What is not listed is not protected. The text also has struct tags and constraints, which apidiff ignores.
	current, err := list(m)
	if err != nil {
		return err
	}
	if len(added) > 0 || !bytes.Equal(saved, current) {
		return errors.New(listingName + " is out of date; run `make api` and read the difference" + indent(added))
	}
	return nil
}

func indent(lines []string) string { return strings.Join(append([]string{""}, lines...), "\n  ") }
