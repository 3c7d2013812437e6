package manifest

import (
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestStringsFindsKeysAndValuesWithTheirPlaces(t *testing.T) {
	doc := JSON(`{"title":"a\",\u200b", "n":1, "out":{"enum":["skip",[2,"b"],{"c":"d"}]}, "skip":"e"}`)
	var got [][2]string
	for place, text := range doc.Strings(func(s string) bool { return len(s) == 1 || s[0] == 'a' }) {
		got = append(got, [2]string{place, text})
	}
	want := [][2]string{{"title", "a\",\u200b"}, {"n", "n"}, {"out.enum[1][1]", "b"}, {"out.enum[2].c", "c"}, {"out.enum[2].c", "d"}, {"skip", "e"}}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}
