//go:build e2e && linux

package recipes_test

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/tidwall/gjson"
)

// twoNights runs a recipe before and after a server's labels go bad. Given the
// night's number, the recipe returns the run and the folder that it published.
func twoNights(t *testing.T, corpusDir string, recipe func(night string) (run, site string)) {
	t.Helper()
	recipe("1")
	write(t, corpusDir+"/changing.json", read(t, corpusDir, "dishonest.json"))
	run, site := recipe("2")

	const grades = "servers.#.[name,status,grade,score]"
	merged, single := read(t, run, "report.json"), filepath.Join(t.TempDir(), "single")
	start(t, corpusDir, nil, "mcpsurvey", "scan", "--out", single).exits(t, 0)
	if diff := cmp.Diff(gjson.Get(read(t, single, "report.json"), grades).Raw, gjson.Get(merged, grades).Raw); diff != "" {
		t.Errorf("one scan against the merged shards (-single +merged):\n%s", diff)
	}
	regressed := gjson.Get(merged, "changes.#(regression==true)#.server").Array()
	if len(regressed) == 0 || slices.ContainsFunc(regressed, func(r gjson.Result) bool { return r.Str != "changing" }) {
		t.Errorf("regressions since the first night are in %v; want them in changing alone", regressed)
	}
	for _, file := range files(t, run+"/captures/*.json") {
		if level := gjson.Get(read(t, file), "isolation.level").Str; level != "full" {
			t.Errorf("%s was captured with isolation %q", file, level)
		}
	}
	contains(t, "the published page", read(t, site, "index.html"), "dishonest")
	for _, private := range []string{"captures", "run.json", "report.json"} {
		absent(t, site, private)
	}
}

func onlyJSON(t *testing.T, log string) {
	t.Helper()
	for line := range strings.Lines(log) {
		if !gjson.Valid(line) || !gjson.Get(line, "msg").Exists() {
			t.Errorf("a log line is no JSON record: %q", line)
		}
	}
}

// Each job gets a folder of its own, and only artifacts and the cache pass between them.
func TestE2ENightlyWorkflow(t *testing.T) {
	w, corpusDir := documents[workflow](t, nightly)[0], project(t)
	find := func(job, nameOrAction string) step {
		steps := w.Jobs[job].Steps
		return steps[slices.IndexFunc(steps, func(s step) bool { return s.Name == nameOrAction || strings.HasPrefix(s.Uses, nameOrAction+"@") })]
	}
	cached := find("merge", "actions/cache").With["path"]
	var lastNight string
	twoNights(t, corpusDir, func(night string) (run, site string) {
		env := variables{"CORPUS": filepath.Join(corpusDir, w.Env["CORPUS"]), "GITHUB_RUN_ID": night}
		merger, shards := t.TempDir(), w.Jobs["scan"].Strategy.Matrix.Shard
		for _, shard := range shards {
			scanner, context := t.TempDir(), variables{"matrix.shard": strconv.Itoa(shard), "strategy.job-total": strconv.Itoa(len(shards))}
			onlyJSON(t, runStep(t, scanner, find("scan", "Scan"), env, context).exits(t, 0))

			upload := find("scan", "actions/upload-artifact").With
			artifact := filepath.Join(merger, find("merge", "actions/download-artifact").With["path"], expand(t, upload["name"], context))
			must(t, os.MkdirAll(artifact, 0o777))
			for path := range strings.FieldsSeq(expand(t, upload["path"], context)) {
				if err := os.Rename(filepath.Join(scanner, path), filepath.Join(artifact, filepath.Base(path))); !os.IsNotExist(err) {
					must(t, err) // A shard without servers has no captures.
				}
			}
		}
		if lastNight != "" {
			must(t, os.Rename(filepath.Join(lastNight, cached), filepath.Join(merger, cached)))
		}
		onlyJSON(t, runStep(t, merger, find("merge", "Merge"), env, nil).exits(t, 0))
		lastNight = merger
		return filepath.Join(merger, cached, night), filepath.Join(merger, find("merge", "actions/upload-pages-artifact").With["path"])
	})
}

func TestE2EKubernetesPods(t *testing.T) {
	env, pods := podEnv(t)
	corpusDir, data := project(t), filepath.Join(t.TempDir(), "the data")
	env["CORPUS"], env["DATA"], env["KEEP"] = corpusDir+"/servers.toml", data, "1"
	pod := func(night string, index int) *process {
		env["NIGHT"], env["JOB_COMPLETION_INDEX"] = night, strconv.Itoa(index)
		return start(t, t.TempDir(), env, absolute(t, kubernetes+"/nightly.sh"))
	}
	// The merging pod starts first, so that it has to wait.
	job := func(night string, code int) string {
		merger := pod(night, pods-1)
		for index := range pods - 1 {
			onlyJSON(t, pod(night, index).exits(t, 0))
		}
		return merger.exits(t, code)
	}
	longAgo := time.Now().AddDate(0, 0, -8)
	for _, old := range []string{"shards/failed/.mcpsurvey-shards", "shards/mine/notes"} {
		write(t, filepath.Join(data, old), "old\n")
		must(t, os.Chtimes(filepath.Join(data, filepath.Dir(old)), longAgo, longAgo))
	}
	twoNights(t, corpusDir, func(night string) (run, site string) {
		pod(night, 0).exits(t, 0) // As if it were evicted at the last moment, and replaced.
		onlyJSON(t, job(night, 0))
		absent(t, data, "shards", night)
		return filepath.Join(data, "runs", night), filepath.Join(data, "site")
	})
	absent(t, data, "runs", "1")
	absent(t, data, "shards/failed")
	contains(t, "a user's old file", read(t, data, "shards/mine/notes"), "old")

	env["CORPUS"] += ".missing"
	pod("no-corpus", 0).exits(t, 2) // The Job's failure policy reads this code.
	absent(t, data, "shards/no-corpus/0/done")
	env["CORPUS"] = corpusDir + "/servers.toml"

	published := read(t, data, "site/scorecard.md")
	write(t, corpusDir+"/server.sh", "exit 1\n")
	contains(t, "the log of a bad night", job("3", 3), "captured")
	if read(t, data, "site/scorecard.md") != published || read(t, data, "runs/2/report.json") == "" {
		t.Error("a night that captured nothing replaced the last good one")
	}
}
