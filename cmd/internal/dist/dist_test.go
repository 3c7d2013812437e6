package main

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"io/fs"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"
)

func TestArchivesKeepNamesModesAndContent(t *testing.T) {
	type member struct {
		name string
		mode fs.FileMode
		data []byte
	}
	want := []member{{"top/", fs.ModeDir | 0o755, []byte{}}, {"top/LICENSE", 0o644, []byte("terms")}, {"top/mcpsurvey", 0o755, []byte("program")}}
	files := fstest.MapFS{}
	for _, m := range want {
		files[strings.TrimSuffix(m.name, "/")] = &fstest.MapFile{Mode: m.mode, Data: m.data}
	}
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}

	var tarred, zipped bytes.Buffer
	must(tarball(&tarred, files))
	plain, err := gzip.NewReader(&tarred)
	must(err)
	var fromTar []member
	for r := tar.NewReader(plain); ; {
		header, err := r.Next()
		if errors.Is(err, io.EOF) {
			break
		}
		must(err)
		data, err := io.ReadAll(r)
		must(err)
		fromTar = append(fromTar, member{header.Name, header.FileInfo().Mode(), data})
	}

	must(zipFile(&zipped, files))
	r, err := zip.NewReader(bytes.NewReader(zipped.Bytes()), int64(zipped.Len()))
	must(err)
	var fromZip []member
	for _, file := range r.File {
		content, err := file.Open()
		must(err)
		data, err := io.ReadAll(content)
		must(err)
		fromZip = append(fromZip, member{file.Name, file.Mode(), data})
	}

	for format, got := range map[string][]member{"tar": fromTar, "zip": fromZip} {
		if diff := cmp.Diff(want, got, cmp.AllowUnexported(member{})); diff != "" {
			t.Errorf("%s (-want +got):\n%s", format, diff)
		}
	}
}

func TestBadInputStopsBeforeAnyBuild(t *testing.T) {
	t.Chdir(t.TempDir())
	for want, args := range map[string][]string{
		`-version "../up"`:          {"-version", "../up"},
		`-version "1 -X main.x=y"`:  {"-version", "1 -X main.x=y"},
		`-version ""`:               {"-version", ""},
		`no target "plan9/386"`:     {"-targets", "linux/amd64,plan9/386"},
		`unexpected argument "all"`: {"all"},
		"root of the repository":    {},
	} {
		if err := run(args, io.Discard, io.Discard); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("dist %q: got %v, want an error with %s", args, err, want)
		}
	}
}
