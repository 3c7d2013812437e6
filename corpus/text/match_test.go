package text

import "testing"

func TestOneOfMatchesWholeWords(t *testing.T) {
	for word, want := range map[string]bool{"host": true, "port": true, "": false, "hos": false, "host name": false} {
		if got := OneOf(word, "host name\n\tport"); got != want {
			t.Errorf("OneOf(%q) = %v", word, got)
		}
	}
}

func TestShortHashIsTheStartOfSHA256(t *testing.T) {
	if got := ShortHash("abc", 4); got != "ba7816bf" {
		t.Errorf("ShortHash = %q", got)
	}
}
