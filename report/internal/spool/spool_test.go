package spool

import (
	"bytes"
	"io"
	"os"
	"path/filepath"
	"testing"
)

func add(s *Spool, data []byte) Span {
	return s.Add(func(w io.Writer) error {
		for _, half := range [][]byte{data[:len(data)/2], data[len(data)/2:]} {
			_, _ = w.Write(half)
		}
		return nil
	})
}

func TestASpoolGivesBackEachPartAndLeavesNoFile(t *testing.T) {
	scratch := Scratch{Dir: t.TempDir()}
	s, parts, whole := scratch.New(), map[Span][]byte{}, []byte{}
	for i, size := range []int{10, maxBuffered - 12, 8, 0, 3 * maxBuffered, 5} {
		data := bytes.Repeat([]byte{byte(i)}, size)
		parts[add(s, data)], whole = data, append(whole, data...)
	}
	for span, want := range parts {
		if got, err := s.AppendTo(nil, span); err != nil || !bytes.Equal(got, want) {
			t.Errorf("%v came back changed (%v)", span, err)
		}
	}
	if got, err := io.ReadAll(s.Reader()); err != nil || !bytes.Equal(got, whole) {
		t.Errorf("the whole came back changed (%v)", err)
	}
	scratch.Close()
	if left, _ := os.ReadDir(scratch.Dir); len(left) > 0 {
		t.Errorf("%v is left", left)
	}
}

func TestAFailedWriteFailsEveryRead(t *testing.T) {
	s := (&Scratch{Dir: filepath.Join(t.TempDir(), "missing")}).New()
	add(s, make([]byte, maxBuffered))
	_, partErr := s.AppendTo(nil, add(s, []byte("later")))
	if _, wholeErr := io.ReadAll(s.Reader()); partErr == nil || wholeErr == nil {
		t.Errorf("a part gave %v, and the whole gave %v", partErr, wholeErr)
	}
}
