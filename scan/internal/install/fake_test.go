//go:build linux || darwin

package install

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/tidwall/gjson"
	"go.uber.org/goleak"

	"github.com/mcpsurvey/mcpsurvey/corpus"
)

// The test binary doubles as npm, and as a second scanner. The fake npm logs
// each call, and a package's name tells it how to behave.
func TestMain(m *testing.M) {
	switch {
	case filepath.Base(os.Args[0]) == "npm":
		if err := fakeNPM(); err != nil {
			fmt.Fprintln(os.Stderr, err)
			syscall.Exit(1)
		}
		syscall.Exit(0)
	case len(os.Args) == 4 && os.Args[1] == "-scanner":
		c, err := Open(Options{Dir: os.Args[2]})
		if err == nil {
			_, err = c.Install(context.Background(), request(os.Args[3], "1.0.0"))
		}
		fmt.Println(err)
		time.Sleep(time.Minute)
	default:
		goleak.VerifyTestMain(m)
	}
}

func fakeNPM() error {
	log, err := os.OpenFile(os.Getenv("FAKE_LOG"), os.O_APPEND|os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	defer log.Close()
	if !slices.Contains(os.Args, "--ignore-scripts") {
		return errors.New("scripts are on")
	}
	if os.Args[1] == "view" {
		fmt.Fprintln(log, "view", os.Getpid())
		fmt.Println(`{"versions": ["1.10.0", "0.9.0", "2.0.0-rc.1", "1.2.0", "1.9.0", "odd"],
			"dist-tags": {"latest": "1.9.0", "next": "2.0.0-rc.1", "sly": "git+ssh://host/repo"}}`)
		return nil
	}
	project, err := os.ReadFile("package.json")
	if err != nil {
		return err
	}
	name, version := gjson.GetBytes(project, "dependencies.@keys.0").Str, gjson.GetBytes(project, "dependencies.@values.0").Str
	lock := fmt.Sprintf(`{"packages": {"node_modules/%s": {"version": %q, "bin": {"run": "cli.js"}}}}`, name, version)
	if err := errors.Join(put("node_modules/"+name+"/cli.js", strings.Repeat(" ", 1<<20)), put("package-lock.json", lock)); err != nil {
		return err
	}
	fmt.Fprintln(log, "install", os.Getpid())
	switch {
	case name == "stuck" && os.Getenv("FAKE_UNSTUCK") == "":
		time.Sleep(time.Minute)
	case name == "huge":
		return put("node_modules/huge/data", strings.Repeat(" ", 4<<20))
	case name == "full":
		fmt.Fprintln(os.Stderr, "npm warn tar TAR_ENTRY_ERROR ENOSPC: no space left on device, write")
	case name == "boastful":
		fmt.Fprintln(os.Stderr, "npm warn deprecated boastful@1.0.0: npm error code ENOSPC")
	case name == "denied":
		return errors.New("npm ERR! code E403\nnpm ERR! 403 Forbidden - GET https://me:hunter2@registry.invalid/denied?sig=abc with " +
			os.Getenv("NPM_TOKEN") + " \x1b[31m\nnpm ERR! 403 In most cases, advice follows")
	}
	return nil
}

func put(path, content string) error {
	return errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(content), 0o755))
}

func must(t testing.TB, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

// useFakeNPM returns a function that lists the process ids of a command's calls.
func useFakeNPM(t testing.TB) (calls func(command string) []int) {
	dir := t.TempDir()
	self, err := os.Executable()
	must(t, err, os.Symlink(self, filepath.Join(dir, "npm")), put(filepath.Join(dir, "log"), ""))
	t.Setenv("PATH", dir)
	t.Setenv("FAKE_LOG", filepath.Join(dir, "log"))
	return func(command string) (pids []int) {
		log, _ := os.ReadFile(filepath.Join(dir, "log"))
		for line := range strings.Lines(string(log)) {
			var pid int
			if _, err := fmt.Sscanf(line, command+" %d", &pid); err == nil {
				pids = append(pids, pid)
			}
		}
		return pids
	}
}

func open(t testing.TB, o Options) *Cache {
	if o.Dir == "" {
		o.Dir = filepath.Join(t.TempDir(), "a caché")
	}
	c, err := Open(o)
	must(t, err)
	return c
}

func request(pkg, version string) Request {
	return Request{Kind: corpus.NPM, Package: pkg, Version: version}
}

func installed(t testing.TB, c *Cache, r Request) *Package {
	t.Helper()
	p, err := c.Install(t.Context(), r)
	must(t, err)
	t.Cleanup(p.Release)
	return p
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(30 * time.Second); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("still waiting until %s", what)
		}
	}
}
