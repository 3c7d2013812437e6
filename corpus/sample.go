package corpus

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"slices"
)

// Sample returns the names of size entries taken at random, or of all if there are no more.
//
// Each entry's name is hashed with the seed, and the entries with the lowest hashes are taken.
// So the order of the entries does not matter, and when the corpus changes, an entry leaves
// the sample only if it is removed or a new entry with a lower hash takes its place.
func Sample(entries []Entry, size int, seed string) map[string]bool {
	type candidate struct {
		name string
		lot  [sha256.Size]byte
	}
	candidates := make([]candidate, len(entries))
	for i := range entries {
		candidates[i] = candidate{entries[i].Name, sha256.Sum256(fmt.Appendf(nil, "%d:%s%s", len(seed), seed, entries[i].Name))}
	}
	slices.SortFunc(candidates, func(a, b candidate) int { return bytes.Compare(a.lot[:], b.lot[:]) })
	taken := map[string]bool{}
	for _, c := range candidates[:max(0, min(size, len(candidates)))] {
		taken[c.name] = true
	}
	return taken
}
