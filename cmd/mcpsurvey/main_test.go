package main

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/tidwall/gjson"
)

var update = flag.Bool("update", false, "rewrite the expected output in scripts")

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"mcpsurvey": main, "listtools": listTools})
}

// TestScripts drives the real program. Besides testscript's own commands:
//
//	status CODE PROGRAM ARGS...   run a program and require that exit code
//	json FILE PATH WANT           require a value in a JSON file or stdout (a gjson path)
//	await FILE                    wait for a file to appear
//	lacks DIR TEXT                require that no file in a folder holds a text
//
// $EXAMPLES is testdata/examples, and "listtools FILE" is a server that lists a manifest's tools.
func TestScripts(t *testing.T) {
	examples, err := filepath.Abs("testdata/examples")
	if err != nil {
		t.Fatal(err)
	}
	testscript.Run(t, testscript.Params{
		Dir: "testdata/script", UpdateScripts: *update, RequireExplicitExec: true,
		Setup: func(env *testscript.Env) error {
			env.Setenv("EXAMPLES", examples)
			env.Setenv("TESTDATA", filepath.Dir(examples))
			env.Setenv("XDG_CACHE_HOME", filepath.Join(env.WorkDir, ".cache"))
			// By default the race detector sleeps for a second at every exit.
			env.Setenv("GORACE", "atexit_sleep_ms=0")
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"status": cmdStatus, "json": cmdJSON, "await": cmdAwait, "lacks": cmdLacks},
	})
}

func cmdStatus(ts *testscript.TestScript, _ bool, args []string) {
	code := 0
	if err := ts.Exec(args[1], args[2:]...); err != nil {
		exit, ok := err.(*exec.ExitError) //nolint:errorlint // testscript returns it unwrapped.
		if !ok {
			ts.Fatalf("%v", err)
		}
		code = exit.ExitCode()
	}
	if strconv.Itoa(code) != args[0] {
		ts.Fatalf("exit code %d, want %s", code, args[0])
	}
}

func cmdJSON(ts *testscript.TestScript, negated bool, args []string) {
	document := ts.ReadFile(args[0])
	if !gjson.Valid(document) {
		ts.Fatalf("%s is not JSON", args[0])
	}
	value := gjson.Get(document, args[1])
	got := value.Get("@ugly").Raw
	if value.Type == gjson.String {
		got = value.Str
	}
	if (got == args[2]) == negated {
		ts.Fatalf("%s is %s", args[1], got)
	}
}

func cmdAwait(ts *testscript.TestScript, _ bool, args []string) {
	for giveUp := time.Now().Add(time.Minute); time.Now().Before(giveUp); time.Sleep(10 * time.Millisecond) {
		if _, err := os.Stat(ts.MkAbs(args[0])); err == nil {
			return
		}
	}
	ts.Fatalf("%s never appeared", args[0])
}

func cmdLacks(ts *testscript.TestScript, _ bool, args []string) {
	ts.Check(filepath.WalkDir(ts.MkAbs(args[0]), func(name string, entry os.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && strings.Contains(ts.ReadFile(name), args[1]) {
			ts.Fatalf("%s holds %q", name, args[1])
		}
		return err
	}))
}

// listTools serves the manifest that its argument names, over stdio.
func listTools() {
	data, err := os.ReadFile(os.Args[1])
	if err != nil {
		fmt.Fprintln(os.Stderr, "Error: the tool list is gone")
		os.Exit(1)
	}
	serveManifest(gjson.ParseBytes(data))
}
