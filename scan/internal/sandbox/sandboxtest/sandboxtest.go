// Package sandboxtest keeps tests of the sandbox from being skipped unnoticed.
package sandboxtest

import (
	"os"
	"runtime"
	"testing"
)

// Need ends the test if there is an obstacle, such as sandbox.Obstacle gives.
// It skips, except on Linux with CI=true, where it fails.
func Need(tb testing.TB, obstacle string) {
	tb.Helper()
	switch {
	case obstacle == "":
	case os.Getenv("CI") == "true" && runtime.GOOS == "linux":
		tb.Fatal("CI must run the sandbox tests, and cannot: " + obstacle)
	default:
		tb.Skip("the sandbox tests cannot run here: " + obstacle)
	}
}
