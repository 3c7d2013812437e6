package rows

import "testing"

func TestExcerptsReadAsProse(t *testing.T) {
	for s, want := range map[string]string{
		"See [the\ndocs](https://e.org/a_(b) \"Docs\").":           "See the docs (https://e.org/a_(b)).",
		"Takes items[0](optional, or none).":                       "Takes items[0](optional, or none).",
		"Only the variables that are [shared](https://e.org/v/v).": "Only the variables that are shared …",
	} {
		if got := Excerpt(s, 44); got != want {
			t.Errorf("%q gave %q", s, got)
		}
	}
}

func TestShellWordsStayOneWord(t *testing.T) {
	for s, want := range map[string]string{"get_x-1": "get_x-1", "a b": "'a b'", "a'; $(x) b": `'a'\''; $(x) b'`} {
		if got := shellWord(s); got != want {
			t.Errorf("%q gave %s", s, got)
		}
	}
}
