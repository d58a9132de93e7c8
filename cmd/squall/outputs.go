package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/squall/squall/internal/manifest"
)

// refuseOverwrite keeps the file that a flag names from replacing an input.
func refuseOverwrite(flag, output string, inputs []string) error {
	for _, input := range inputs {
		if sameFile(output, input) {
			return fmt.Errorf("%s %s would overwrite the input %s; name another file", flag, output, input)
		}
	}
	return nil
}

// refuseOverwrites checks --trace and --report against each other, and against a file or folder of input.
func refuseOverwrites(input, trace, report string) error {
	if sameFile(trace, report) {
		return fmt.Errorf("--trace and --report both name %s; give each its own file", report)
	}
	var inputs []string
	if input != "" {
		inputs, _ = manifest.Files(input) // loading it reports the error
	}
	return errors.Join(refuseOverwrite("--trace", trace, inputs), refuseOverwrite("--report", report, inputs))
}

// sameFile passes over devices such as /dev/null, where nothing is overwritten.
func sameFile(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	if errA == nil && errB == nil {
		return infoA.Mode().IsRegular() && os.SameFile(infoA, infoB)
	}
	absoluteA, _ := filepath.Abs(a)
	absoluteB, _ := filepath.Abs(b)
	return a != "" && b != "" && absoluteA != "" && absoluteA == absoluteB
}

// checkWritable finds out early, and with nothing changed, whether an output could be saved.
func checkWritable(flag, path string) error {
	if path == "" {
		return nil
	}
	err := tryWriting(path)
	if pathError, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathError.Err
	}
	if err != nil {
		return fmt.Errorf("%s: cannot write %s: %w", flag, path, err)
	}
	return nil
}

func tryWriting(path string) error {
	if info, err := os.Lstat(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	} else if err == nil && !info.Mode().IsRegular() {
		// Opening a pipe would wait for its reader, and closing it would send that away.
		if target, err := os.Stat(path); err != nil || !target.IsDir() && !target.Mode().IsRegular() {
			return err
		}
		file, err := os.OpenFile(path, os.O_WRONLY, 0)
		if err != nil {
			return err
		}
		return file.Close()
	}
	for dir := filepath.Dir(path); ; dir = filepath.Dir(dir) {
		file, err := os.CreateTemp(dir, ".squall-*")
		if err == nil {
			return errors.Join(file.Close(), os.Remove(file.Name()))
		}
		if _, absent := os.Lstat(dir); absent == nil || dir == filepath.Dir(dir) {
			return err
		}
	}
}
