// Package activity watches a launched server from outside: whether it has read its input,
// whether it is computing, and how long it waited for a processor. Only Linux provides these
// facts. On other systems every answer is the zero value.
package activity

import "time"

// Sample is what a server's processes did since the previous sample.
type Sample struct {
	// Idle is true only if the processes are known to have used almost no processor time.
	Idle bool
	// Starved is the longest time that one of the processes spent waiting for a processor.
	Starved time.Duration
}
