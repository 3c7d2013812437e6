//go:build !unix

package scan

import "math"

func openFileLimit() int { return math.MaxInt32 }
