// Package test holds black-box tests: they run the gangsaw binary as its users do.
package test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// binary is the gangsaw under test. GANGSAW_TEST_BINARY names one that is built already.
var binary = os.Getenv("GANGSAW_TEST_BINARY")

func TestMain(m *testing.M) {
	os.Exit(buildAndRun(m))
}

func buildAndRun(m *testing.M) int {
	if binary != "" {
		return m.Run()
	}
	dir, err := os.MkdirTemp("", "gangsaw-test-")
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		return 1
	}
	defer os.RemoveAll(dir)
	binary = filepath.Join(dir, "gangsaw")
	if out, err := exec.Command("go", "build", "-ldflags=-s -w", "-o", binary, "../cmd/gangsaw").CombinedOutput(); err != nil {
		fmt.Fprintf(os.Stderr, "building gangsaw: %v\n%s", err, out)
		return 1
	}
	return m.Run()
}
