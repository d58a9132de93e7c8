package overlay

import (
	"fmt"
	"io/fs"
	"strings"
)

// An edit rewrites the one place in a file where its anchor occurs. Edits add no
// lines, so stack traces and debuggers still agree with the files in GOROOT.
type edit struct {
	file        string // under GOROOT/src, with slashes
	anchor      string
	replacement string
}

func before(file, anchor, text string) edit { return edit{file, anchor, text + anchor} }

func after(file, anchor, text string) edit { return edit{file, anchor, anchor + text} }

// swap replaces one part of the anchor.
func swap(file, anchor, part, text string) edit {
	return edit{file, anchor, strings.Replace(anchor, part, text, 1)}
}

// relink points a package's source of random numbers at another runtime function.
func relink(file, function string) edit {
	return swap(file, "runtime_rand runtime.rand\n", "runtime.rand", "runtime."+function)
}

// apply returns the new text of every file in src that the edits touch.
func apply(src fs.FS, edits []edit) (map[string]string, error) {
	files := map[string]string{}
	for _, e := range edits {
		text, ok := files[e.file]
		if !ok {
			data, err := fs.ReadFile(src, e.file)
			if err != nil {
				return nil, err
			}
			text = string(data)
		}
		if n := strings.Count(text, e.anchor); n != 1 {
			return nil, fmt.Errorf("%s has %q %d times, not once", e.file, e.anchor, n)
		}
		files[e.file] = strings.Replace(text, e.anchor, e.replacement, 1)
	}
	return files, nil
}

// generate returns every file of the overlay, by its name under GOROOT/src.
func generate(src fs.FS, edits []edit) (map[string]string, error) {
	files, err := apply(src, edits)
	if err != nil {
		return nil, err
	}
	for name, embedded := range addedFiles {
		data, err := addedFS.ReadFile(embedded)
		if err != nil {
			return nil, err
		}
		files[name] = string(data)
	}
	return files, nil
}
