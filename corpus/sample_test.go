package corpus

import (
	"fmt"
	"maps"
	"slices"
	"testing"
)

func TestSampleKeepsItsServersAsTheCorpusGrows(t *testing.T) {
	var entries []Entry
	for i := range 1100 {
		entries = append(entries, Entry{Name: fmt.Sprint("server-", i)})
	}
	shared := func(a, b map[string]bool) (n int) {
		for name := range a {
			if b[name] {
				n++
			}
		}
		return n
	}
	first := Sample(entries[:1000], 100, "1")
	if n := shared(first, Sample(entries, 100, "1")); len(first) != 100 || n < 80 {
		t.Errorf("a corpus that grew by a tenth kept %d of %d", n, len(first))
	}
	if n := shared(first, Sample(entries[:1000], 100, "2")); n > 25 {
		t.Errorf("another seed took %d of the same servers", n)
	}
	slices.Reverse(entries[:1000])
	if !maps.Equal(first, Sample(entries[:1000], 100, "1")) {
		t.Error("the order of the corpus changed the sample")
	}
}
