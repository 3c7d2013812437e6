//go:build e2e && linux

package recipes_test

import (
	"encoding/hex"
	"io/fs"
	"maps"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/tidwall/gjson"
)

// outcome is what the action leaves for the runner.
type outcome struct {
	outputs      variables
	summary, log string
}

// runAction runs the action's last step, and wants this exit code from it.
func runAction(t *testing.T, dir string, with variables, code int) outcome {
	t.Helper()
	o := tryAction(t, dir, with)
	if o.outputs["exit-code"] != strconv.Itoa(code) {
		t.Fatalf("with %q: exit code %s, want %d\n%s", with, o.outputs["exit-code"], code, o.log)
	}
	return o
}

func tryAction(t *testing.T, dir string, with variables) outcome {
	t.Helper()
	a, context := readAction(t), variables{}
	for name, input := range a.Inputs {
		context["inputs."+name] = input.Default
	}
	for name, value := range with {
		context["inputs."+name] = value
	}
	temp := t.TempDir()
	env := variables{"GITHUB_ACTION_PATH": absolute(t, actionDir), "GITHUB_OUTPUT": temp + "/output", "GITHUB_STEP_SUMMARY": temp + "/summary"}
	write(t, env["GITHUB_STEP_SUMMARY"], "")
	p := runStep(t, dir, a.Runs.Steps[len(a.Runs.Steps)-1], env, context)
	err := p.cmd.Wait()
	o := outcome{variables{}, read(t, temp, "summary"), p.output.String()}
	for line := range strings.Lines(read(t, temp, "output")) {
		name, value, _ := strings.Cut(strings.TrimSuffix(line, "\n"), "=")
		if _, declared := a.Outputs[name]; !declared {
			t.Errorf("with %q: a stray output: %q", with, line)
		}
		o.outputs[name] = value
	}
	if o.outputs["exit-code"] != strconv.Itoa(p.cmd.ProcessState.ExitCode()) {
		t.Errorf("with %q: the step ended with %v, and exit-code is %q", with, err, o.outputs["exit-code"])
	}
	return o
}

func TestE2EActionGates(t *testing.T) {
	dir := project(t)
	passed := runAction(t, dir, variables{"command": "sh server.sh honest.json", "sandbox": "require"}, 0)
	contains(t, "the summary", passed.summary, "notes")

	failed := runAction(t, filepath.Dir(dir), variables{"command": "sh server.sh dishonest.json", "working-directory": filepath.Base(dir)}, 1)
	result := gjson.Get(read(t, failed.outputs["sarif"]), `runs.0.results.#(ruleId=="write-as-readonly")`)
	if got := result.Get("locations.0.physicalLocation.artifactLocation.uri").Str; got != "my%20project/mcpsurvey-results/capture.json" {
		t.Errorf("the finding is at %q; code scanning needs a path from the repository's root", got)
	}

	broken := runAction(t, dir, variables{"command": "sh -c 'exit 9'", "fail-on": "never"}, 3)
	if broken.outputs["sarif"] != "" || gjson.Get(read(t, broken.outputs["capture"]), "status").Str != "exited" {
		t.Errorf("a failed capture should leave its cause and no SARIF; got %q", broken.outputs)
	}
	absent(t, failed.outputs["sarif"])
}

// This follows docs/deploy/github/capture-then-gate.yml.
func TestE2EActionCapturesThenGatesOffline(t *testing.T) {
	// The pull request changes the server, and not the command that starts it.
	head := project(t)
	write(t, head+"/honest.json", read(t, head+"/dishonest.json"))
	captured := runAction(t, head, variables{"command": "sh server.sh honest.json", "fail-on": "never"}, 0)

	base := project(t)
	start(t, base, nil, "mcpsurvey", "check", "--capture", "mcp-tools.json", "--write-baseline", "mcp-baseline.json", "--", "sh", "server.sh", "honest.json").exits(t, 0)
	write(t, base+"/captured/capture.json", read(t, captured.outputs["capture"]))
	steps := documents[workflow](t, root+"/docs/deploy/github/capture-then-gate.yml")[0].Jobs["gate"].Steps
	with := steps[slices.IndexFunc(steps, func(s step) bool { return s.ID == "mcpsurvey" })].With

	gated := runAction(t, base, with, 1)
	contains(t, "the comment", read(t, gated.outputs["changes"]), "delete", "regression")
	contains(t, "the summary", gated.summary, read(t, gated.outputs["changes"]), read(t, gated.outputs["scorecard"]))

	start(t, base, nil, "mcpsurvey", "grade", "captured/capture.json", "--write-baseline", "mcp-baseline.json").exits(t, 0)
	runAction(t, base, with, 1) // The finding is accepted, and is a regression still.
	with["fail-on-regression"] = "false"
	accepted := runAction(t, base, with, 0)
	if sarif := read(t, accepted.outputs["sarif"]); strings.Contains(sarif, `"ruleId"`) {
		t.Errorf("the SARIF would raise an alert for an accepted finding:\n%s", sarif)
	}
}

func TestE2EActionPassesWordsUnchanged(t *testing.T) {
	dir := project(t)
	o := runAction(t, dir, variables{
		"command": "sh server.sh honest.json $(touch pwned) `id`; * 'two  words'\n  \"$HOME\" --sandbox=off > out",
		"name":    `--fail-on=never "; touch pwned`,
		"env":     "\nOTHER=1\r\n  NOTE=$(touch pwned) 'x' \\n\n",
	}, 0)
	capture := gjson.Parse(read(t, o.outputs["capture"]))
	seen, err := hex.DecodeString(capture.Get("info.instructions").Str)
	must(t, err)
	want := []string{"$(touch", "pwned)", "`id`;", "*", "two  words", "$HOME", "--sandbox=off", ">", "out", `$(touch pwned) 'x' \n`, ""}
	if diff := cmp.Diff(want, strings.Split(string(seen), "\x00")); diff != "" {
		t.Errorf("what the server was given (-want +got):\n%s", diff)
	}
	if got := capture.Get("server").Str; got != `--fail-on=never "; touch pwned` {
		t.Errorf("the server's name is %q", got)
	}
}

func TestE2EActionSendsHeadersAndKeepsThemSecret(t *testing.T) {
	const secret = "Bearer s3cret-$(touch pwned)"
	var got atomic.Value
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		got.Store(r.Header.Get("Authorization") + "," + r.Header.Get("X-Team"))
		w.WriteHeader(http.StatusUnauthorized)
	}))
	defer server.Close()
	o := runAction(t, project(t), variables{"url": server.URL, "headers": "Authorization: " + secret + "\nX-Team: a b\n"}, 3)
	if got.Load() != secret+",a b" {
		t.Errorf("the server got %q", got.Load())
	}
	if left := o.log + o.summary + read(t, o.outputs["capture"]); strings.Contains(left, "s3cret") {
		t.Errorf("the secret was printed or stored:\n%s", left)
	}
}

func TestE2EActionRunsNoInputAsCode(t *testing.T) {
	hostile := []string{
		"$(touch pwned)`touch pwned`",
		`"; touch pwned; ' ; touch pwned; echo '"`,
		"a[$(touch pwned)]",
		"--write-baseline=pwned",
		"x\nforged=1\n::warning::forged\ntouch pwned",
	}
	for _, name := range slices.Sorted(maps.Keys(readAction(t).Inputs)) {
		t.Run(name, func(t *testing.T) {
			dir := project(t)
			for _, value := range hostile {
				// Without the sandbox, a command that did get run could leave its mark.
				with := variables{"command": "sh server.sh honest.json", "sandbox": "off", "previous": "honest.json"}
				if name == "manifest" {
					delete(with, "command")
				}
				with[name] = value
				for line := range strings.Lines(tryAction(t, dir, with).log) {
					if strings.HasPrefix(strings.TrimSpace(line), "::warning") {
						t.Errorf("%q put a workflow command in the log", value)
					}
				}
			}
			must(t, filepath.WalkDir(filepath.Dir(dir), func(path string, entry fs.DirEntry, err error) error {
				if err == nil && entry.Name() == "pwned" {
					t.Errorf("an input made %s", path)
				}
				return err
			}))
		})
	}
}

func TestE2EActionExplainsBadInputs(t *testing.T) {
	dir := project(t)
	const command = "sh server.sh honest.json"
	saved := runAction(t, dir, variables{"command": command}, 0).outputs["capture"]
	before := read(t, saved)
	contains(t, "the log", runAction(t, dir, variables{"command": command, "previous": saved}, 2).log, "Keep previous outside")
	if read(t, saved) != before {
		t.Error("the earlier capture was replaced")
	}
	for want, with := range map[string]variables{
		"Name a server":                {},
		"Give manifest alone":          {"command": command, "manifest": "honest.json"},
		"Close the open quote":         {"command": "sh 'server.sh"},
		"Set network to true or false": {"command": command, "network": "yes"},
		"Set working-directory":        {"command": command, "working-directory": "nowhere"},
		"Set results":                  {"command": command, "results": "honest.json"},
		"--fail-on":                    {"command": command, "fail-on": "severe"},
		"missing.json":                 {"command": command, "previous": "missing.json"},
	} {
		contains(t, "the log", runAction(t, dir, with, 2).log, want)
	}
}
