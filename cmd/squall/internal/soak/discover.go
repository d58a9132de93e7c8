package soak

import (
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"os"
	"regexp"
	"slices"
	"strings"
)

var failedTest = regexp.MustCompile(`(?m)^--- FAIL: (\S+)`)

// discover runs each program once to learn its suites.
func discover(ctx context.Context, o *Options) ([]*lane, error) {
	var lanes []*lane
	for _, program := range o.Programs {
		suites, err := suitesOf(ctx, o, program)
		if err != nil && program.Package != "" {
			err = fmt.Errorf("%s: %w", program.Package, err)
		}
		if err != nil {
			return nil, err
		}
		slices.SortFunc(suites, func(a, b *Suite) int { return strings.Compare(a.ID, b.ID) })
		for _, suite := range suites {
			lanes = append(lanes, &lane{Suite: suite, index: len(lanes), program: program, waiting: map[int]outcome{}})
		}
	}
	if len(lanes) == 0 {
		return nil, fmt.Errorf("no test of %s that matches %q calls properties.Check or properties.Verify", o.Plan.Subject(), o.Tests)
	}
	return lanes, nil
}

func suitesOf(ctx context.Context, o *Options, program Program) ([]*Suite, error) {
	p, err := start(o, program, o.Tests, "")
	if err != nil {
		return nil, err
	}
	var suites []*Suite
	reply, err := p.await(ctx)
	for ; err == nil; reply, err = p.await(ctx) {
		suites = append(suites, &Suite{Suite: *reply.Suite, Package: program.Package})
	}
	p.kill()
	d, ended := errors.AsType[*death](err)
	switch {
	case !ended:
		return nil, err
	case p.command.ProcessState.Success(), d.cause == testFailed && onlySuitesFailed(p.stdout.String(), suites):
		return suites, nil
	case d.cause == testFailed:
		return nil, fmt.Errorf("a test failed before it came to a suite; fix it, or choose others with --run:\n\n%s", d.detail())
	}
	return nil, fmt.Errorf("while listing the suites, %s", d.Error())
}

// onlySuitesFailed excuses a test that expects its suite to find something, which it does not when it is only listed.
func onlySuitesFailed(output string, suites []*Suite) bool {
	for _, failed := range failedTest.FindAllStringSubmatch(output, -1) {
		pattern := "^" + regexp.QuoteMeta(failed[1]) + "$"
		if !slices.ContainsFunc(suites, func(s *Suite) bool { return strings.HasPrefix(s.Test, pattern) }) {
			return false
		}
	}
	return true
}

// checksum changes with the code under test, so that runs of two builds are never added up.
func checksum(programs []Program) (string, error) {
	sum := crc32.NewIEEE()
	for _, program := range programs {
		file, err := os.Open(program.Path)
		if err != nil {
			return "", err
		}
		_, err = io.Copy(sum, file)
		if err = errors.Join(err, file.Close()); err != nil {
			return "", err
		}
	}
	return fmt.Sprintf("%08x", sum.Sum32()), nil
}
