package estimate

import (
	"slices"
	"strings"

	"github.com/cespare/xxhash/v2"

	"github.com/mcpsurvey/mcpsurvey/grading"
)

const (
	// minSimilarity is the Jaccard similarity at which two tool lists are nearly identical.
	minSimilarity = 0.7
	// maxWords bounds how much of a description counts, so that one long text cannot outweigh the other tools.
	maxWords   = 24
	sketchSize = 128
	// A family's first tool list is indexed under its keysPerSketch smallest hashes. Two lists
	// at minSimilarity share none of these about once in 15,000 times.
	keysPerSketch = 8
	// maxPerKey keeps the cost linear when thousands of lists have a tool in common.
	maxPerKey = 16
)

// families groups nearly identical tool lists, one list at a time. A family's first list is
// its founder. A list joins the family whose founder it is most like, or else starts one. It
// is compared only with founders, so a chain of small differences cannot join lists that have
// little in common.
type families struct {
	founders []founder
	// byHash and byKey lead to places in founders, from a manifest's hash and from a sketch's first hashes.
	byHash map[string]int
	byKey  map[uint32][]int
}

type founder struct {
	manifestHash string
	sketch       sketch
}

// assign returns the number and name of a server's family. The name is its founder's
// manifest hash, and is empty if the server lists no tools.
func (f *families) assign(s *grading.Server) (number int, name string) {
	if len(s.Tools) == 0 {
		return 0, ""
	}
	if f.byHash == nil {
		f.byHash, f.byKey = map[string]int{}, map[uint32][]int{}
	}
	number, known := f.byHash[s.ManifestHash]
	if !known {
		number = f.joinOrFound(founder{s.ManifestHash, sketchOf(s.Tools)})
		f.byHash[s.ManifestHash] = number
	}
	return number, f.founders[number].manifestHash
}

func (f *families) joinOrFound(list founder) int {
	keys := list.sketch[:min(len(list.sketch), keysPerSketch)]
	var candidates []int
	for _, key := range keys {
		candidates = append(candidates, f.byKey[key]...)
	}
	slices.Sort(candidates)
	best, highest := -1, 0.0
	for _, candidate := range slices.Compact(candidates) {
		if similarity := list.sketch.similarity(f.founders[candidate].sketch); similarity > highest {
			best, highest = candidate, similarity
		}
	}
	if highest >= minSimilarity {
		return best
	}
	for _, key := range keys {
		if len(f.byKey[key]) < maxPerKey {
			f.byKey[key] = append(f.byKey[key], len(f.founders))
		}
	}
	f.founders = append(f.founders, list)
	return len(f.founders) - 1
}

// A sketch holds the smallest hashes of a tool list's features, in order. These are
// a random sample of the features, and the same sample for every list.
type sketch []uint32

// sketchOf takes as features each tool's name, and that name paired with each word of
// its description. Hints are left out, so a copy that corrects one stays in its family.
func sketchOf(tools []grading.Tool) sketch {
	var hashes []uint32
	for i := range tools {
		name, words := xxhash.Sum64String(tools[i].Name), 0
		hashes = append(hashes, uint32(name))
		for word := range strings.FieldsSeq(tools[i].Source.Description) {
			if words++; words > maxWords {
				break
			}
			// The multiplier is odd, and mixes every bit of the pair into the upper half.
			hashes = append(hashes, uint32((name+xxhash.Sum64String(word))*0x9E3779B97F4A7C15>>32))
		}
	}
	slices.Sort(hashes)
	hashes = slices.Compact(hashes)
	return slices.Clone(hashes[:min(len(hashes), sketchSize)])
}

// similarity estimates the share of two lists' features that both have. It is exact for short lists.
func (a sketch) similarity(b sketch) float64 {
	either, both := 0, 0
	for ; either < sketchSize && len(a)+len(b) > 0; either++ {
		switch {
		case len(b) == 0 || len(a) > 0 && a[0] < b[0]:
			a = a[1:]
		case len(a) == 0 || b[0] < a[0]:
			b = b[1:]
		default:
			a, b, both = a[1:], b[1:], both+1
		}
	}
	return float64(both) / float64(either)
}
