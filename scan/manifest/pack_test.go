package manifest

import (
	"reflect"
	"testing"
)

func TestPackingLosesNothing(t *testing.T) {
	const list = `[{"name":"a","description":"plain","inputSchema":{ "type": "object" }}, {"name":"b","description":"two\nlines"}, {}]`
	whole, _ := Parse("x.json", []byte(list))
	packed, _ := Parse("x.json", []byte(list))
	packed.Pack()
	packed.Pack()
	if packed.Tools[0].Raw != "" || !reflect.DeepEqual(packed.Unpacked(), whole) {
		t.Errorf("got %+v", packed.Unpacked())
	}
	want, _ := whole.Encode()
	if got, err := packed.Encode(); err != nil || string(got) != string(want) {
		t.Errorf("it is encoded as %s (%v)", got, err)
	}
}
