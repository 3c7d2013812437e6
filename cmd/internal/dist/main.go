// Command dist builds the release archives and their checksums. Run it from the
// root of the repository.
package main

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"errors"
	"flag"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing/fstest"
	"time"
)

const allTargets = "linux/amd64,linux/arm64,darwin/amd64,darwin/arm64,windows/amd64,windows/arm64"

func main() {
	if err := run(os.Args[1:], os.Stdout, os.Stderr); err != nil && !errors.Is(err, flag.ErrHelp) {
		fmt.Fprintln(os.Stderr, "dist:", err)
		os.Exit(1)
	}
}

// release is what the archives of one version share.
type release struct {
	version, out string
	documents    map[string][]byte
	modified     time.Time
}

func run(args []string, stdout, stderr io.Writer) error {
	var r release
	flags := flag.NewFlagSet("dist", flag.ContinueOnError)
	flags.SetOutput(stderr)
	flags.StringVar(&r.version, "version", "devel", "the `version` that the program reports and the archives are named after")
	flags.StringVar(&r.out, "out", "dist", "the `folder` for the archives")
	list := flags.String("targets", allTargets, "what to build, as a comma-separated `list`")
	if err := flags.Parse(args); err != nil {
		return err
	}
	if flags.NArg() > 0 {
		return fmt.Errorf("unexpected argument %q; choose what to build with -targets", flags.Arg(0))
	}
	// The version becomes part of a file name and of the linker's flags.
	if !regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._+-]*$`).MatchString(r.version) {
		return fmt.Errorf("-version %q: use letters, digits and . _ + - only, as in v1.2.0", r.version)
	}
	targets := slices.Compact(slices.Sorted(strings.SplitSeq(*list, ",")))
	for _, target := range targets {
		if !slices.Contains(strings.Split(allTargets, ","), target) {
			return fmt.Errorf("-targets: there is no target %q; choose from %s", target, allTargets)
		}
	}
	if err := r.prepare(); err != nil {
		return err
	}

	// The old checksums are removed first, so that a build that fails midway does not leave
	// them beside new archives.
	sumsFile := filepath.Join(r.out, "mcpsurvey_"+r.version+"_checksums.txt")
	if err := os.RemoveAll(sumsFile); err != nil {
		return err
	}
	var sums strings.Builder
	for _, target := range targets {
		name, archive, err := r.pack(target, stderr)
		if err == nil {
			err = os.WriteFile(filepath.Join(r.out, name), archive, 0o666)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", target, err)
		}
		fmt.Fprintf(&sums, "%x  %s\n", sha256.Sum256(archive), name)
		fmt.Fprintln(stdout, filepath.Join(r.out, name))
	}
	if err := os.WriteFile(sumsFile, []byte(sums.String()), 0o666); err != nil {
		return err
	}
	_, err := fmt.Fprintln(stdout, sumsFile)
	return err
}

// prepare sets the archives' timestamp and reads the documents. It runs before the slow
// builds, so that its errors are reported at once.
func (r *release) prepare() error {
	// The time is fixed so that a rebuild gives the same bytes. This is the earliest time that
	// a zip file can store.
	r.modified = time.Date(1980, time.January, 1, 0, 0, 0, 0, time.UTC)
	if epoch := os.Getenv("SOURCE_DATE_EPOCH"); epoch != "" {
		seconds, err := strconv.ParseInt(epoch, 10, 64)
		if err != nil {
			return fmt.Errorf("SOURCE_DATE_EPOCH is %q; set it to seconds since 1970, or unset it", epoch)
		}
		r.modified = time.Unix(max(seconds, r.modified.Unix()), 0).UTC()
	}
	r.documents = map[string][]byte{}
	for _, name := range []string{"LICENSE", "README.md", "servers.toml"} {
		data, err := os.ReadFile(name)
		if err != nil {
			return fmt.Errorf("%w; run make dist in the root of the repository", err)
		}
		r.documents[name] = data
	}
	return os.MkdirAll(r.out, 0o777)
}

// pack builds one target, and returns its archive.
func (r *release) pack(target string, log io.Writer) (name string, archive []byte, err error) {
	system, arch, _ := strings.Cut(target, "/")
	program, extension, write := "mcpsurvey", ".tar.gz", tarball
	if system == "windows" {
		program, extension, write = "mcpsurvey.exe", ".zip", zipFile
	}
	scratch, err := os.MkdirTemp("", "mcpsurvey-dist-")
	if err != nil {
		return "", nil, err
	}
	defer os.RemoveAll(scratch)
	built := filepath.Join(scratch, program)
	cmd := exec.Command("go", "build", "-trimpath", "-buildvcs=false", "-ldflags", "-s -w -X main.release="+r.version, "-o", built, "./cmd/mcpsurvey")
	// GOAMD64 and GOARM64 are set so that the builder's environment cannot make a release
	// require a newer processor.
	cmd.Env = append(os.Environ(), "CGO_ENABLED=0", "GOOS="+system, "GOARCH="+arch, "GOAMD64=v1", "GOARM64=v8.0")
	cmd.Stderr = log
	if err := cmd.Run(); err != nil {
		return "", nil, fmt.Errorf("go build: %w", err)
	}
	data, err := os.ReadFile(built)
	if err != nil {
		return "", nil, err
	}
	folder := strings.Join([]string{"mcpsurvey", r.version, system, arch}, "_")
	files := fstest.MapFS{
		folder:                 {Mode: fs.ModeDir | 0o755, ModTime: r.modified},
		folder + "/" + program: {Mode: 0o755, ModTime: r.modified, Data: data},
	}
	for name, content := range r.documents {
		files[folder+"/"+name] = &fstest.MapFile{Mode: 0o644, ModTime: r.modified, Data: content}
	}
	var out bytes.Buffer
	err = write(&out, files)
	return folder + extension, out.Bytes(), err
}

func tarball(out io.Writer, files fs.FS) error {
	compressor := gzip.NewWriter(out)
	w := tar.NewWriter(compressor)
	return errors.Join(w.AddFS(files), w.Close(), compressor.Close())
}

func zipFile(out io.Writer, files fs.FS) error {
	w := zip.NewWriter(out)
	return errors.Join(w.AddFS(files), w.Close())
}
