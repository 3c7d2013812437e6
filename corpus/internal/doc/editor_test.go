package doc

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestEditorChangesOnlyItsOwnBytes(t *testing.T) {
	for name, enc := range map[string]encoding.Encoding{
		"UTF-8": unicode.UTF8, "UTF-8 with a mark": unicode.UTF8BOM, "Windows-1251": charmap.Windows1251,
		"UTF-16LE": unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), "UTF-16BE with no mark": unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM),
		"UTF-32LE": utf32.UTF32(utf32.LittleEndian, utf32.UseBOM), "UTF-32BE": utf32.UTF32(utf32.BigEndian, utf32.UseBOM),
	} {
		comment, written := "Привет Ѓ 🙂", `\u00E9`
		if strings.HasPrefix(name, "UTF-8") {
			written = "é"
		} else if enc == charmap.Windows1251 {
			comment = "Привет Ѓ"
		}
		for _, eol := range []string{"\n", "\r\n", "\r"} {
			// The last table keeps a line ending of its own, and the file has none at its end.
			save := func(table string) []byte {
				return must(enc.NewEncoder().Bytes([]byte(strings.ReplaceAll("# "+comment+"\n"+table, "\n", eol) + "[b]\r\nx = 1\ny = 2")))
			}
			e, syntax := NewEditor(save("[a]\nkept = 1\nchanged = 2 # " + comment + "\nremoved = 3 # " + comment + "\n"))
			if syntax != nil {
				t.Fatal(name, syntax)
			}
			a := e.Root.Get("a")
			e.Set(a, "removed", "", nil)
			e.Set(a, "changed", "20", nil)
			e.Set(a, "added", Quote("é"), a.Get("kept"))
			want := save("[a]\nkept = 1\nadded = \"" + written + "\"\nchanged = 20 # " + comment + "\n# " + comment + "\n")
			if got := e.Bytes(); !bytes.Equal(got, want) {
				t.Errorf("%s, %q: got\n%q\nwant\n%q", name, eol, got, want)
			}
		}
	}
}

func TestCommentOutLeavesOtherTablesAlone(t *testing.T) {
	e, _ := NewEditor([]byte("[[s]]\na.b = [\n  1,\n]\n# note\n[other]\nx = 1\n[s.env]\nA = '''\n\nz'''\n[[s]]\nc = 1\n"))
	e.CommentOut(e.Root.Get("s").Items()[0], "Gone.")
	want := "# Gone.\n# [[s]]\n# a.b = [\n#   1,\n# ]\n# note\n[other]\nx = 1\n# [s.env]\n# A = '''\n\n# z'''\n[[s]]\nc = 1\n"
	if got := string(e.Bytes()); got != want {
		t.Errorf("got\n%s", got)
	}
}

func appendLine(t *testing.T, path, line string) error {
	return EditFile(t.Context(), path, func(saved []byte) ([]byte, error) { return fmt.Appendln(bytes.Clone(saved), line), nil })
}

func TestEditsAtOnceAreAllKept(t *testing.T) {
	const writers = 8
	path := filepath.Join(t.TempDir(), "c.toml")
	var group sync.WaitGroup
	for range writers {
		group.Go(func() {
			if err := appendLine(t, path, "# a"); err != nil {
				t.Error(err)
			}
		})
	}
	group.Wait()
	if got := string(must(os.ReadFile(path))); got != strings.Repeat("# a\n", writers) {
		t.Errorf("got %q", got)
	}
}

func TestEditIsMadeAgainAfterASaveByHand(t *testing.T) {
	path := filepath.Join(t.TempDir(), "c.toml")
	err := EditFile(t.Context(), path, func(saved []byte) ([]byte, error) {
		return append(bytes.Clone(saved), "# ours\n"...), os.WriteFile(path, []byte("# by hand\n"), 0o666)
	})
	if got := string(must(os.ReadFile(path))); err != nil || got != "# by hand\n# ours\n" {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestReadOnlyFileIsNotReplaced(t *testing.T) {
	path := filepath.Join(t.TempDir(), "c.toml")
	if err := os.WriteFile(path, []byte("# mine\n"), 0o444); err != nil {
		t.Fatal(err)
	}
	if err := appendLine(t, path, "# a"); err == nil || !strings.Contains(err.Error(), "read-only") || string(must(os.ReadFile(path))) != "# mine\n" {
		t.Errorf("got %v", err)
	}
}
