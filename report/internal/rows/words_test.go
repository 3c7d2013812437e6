package rows

import "testing"

func TestRoundingNeverOverstates(t *testing.T) {
	for want, got := range map[string]string{
		"0%":   Figure{Count: 0, Of: 1000}.Percent(),
		"<1%":  Figure{Count: 1, Of: 1000}.Percent(),
		"67%":  Figure{Count: 2, Of: 3}.Percent(),
		">99%": Figure{Count: 999, Of: 1000}.Percent(),
		"100%": Figure{Count: 7, Of: 7}.Percent(),
		"–":    Figure{}.Percent(),
		"0.94": Score(new(0.9499)),
		"0.57": Score(new(0.57)),
	} {
		if got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

// Analysts join on these across runs, so they must never change.
func TestKeysAreStableAndUnique(t *testing.T) {
	keys := Keys{}
	first, repeat, shifted := keys.Next("ab", "c"), keys.Next("ab", "c"), keys.Next("a", "bc")
	if first != "39e7addbb66df029" || repeat == first || shifted == first {
		t.Errorf("got %s, %s and %s", first, repeat, shifted)
	}
}
