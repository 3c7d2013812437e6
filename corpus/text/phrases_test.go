package text

import "testing"

func TestPhrases(t *testing.T) {
	letters := []string{"a", "b", "c", "d"}
	for _, c := range [][2]string{
		{Number(999), "999"}, {Number(1234567), "1,234,567"}, {Number(-123456), "-123,456"},
		{Plural(0, "tool"), "0 tools"}, {Plural(1, "tool"), "1 tool"}, {Plural(1200, "tool"), "1,200 tools"},
		{List(nil, 3), ""}, {List(letters[:1], 3), "a"}, {List(letters[:3], 3), "a, b and c"},
		{List(letters, 2), "a, b and 2 more"}, {List(letters, 0), "a, b, c and d"},
		{FormatSize(512), "512 bytes"}, {FormatSize(1024), "1 KB"}, {FormatSize(32 << 20), "32 MB"}, {FormatSize(3 << 29), "1.5 GB"},
		{Inert("::error::a\n  ::b c::d ##[e] ##vso[f]"), `\::error::a` + "\n" + `  \::b c::d ##\[e] ##vso\[f]`},
	} {
		if c[0] != c[1] {
			t.Errorf("got %q, want %q", c[0], c[1])
		}
	}
}
