package main

import (
	"archive/zip"
	"bytes"
	"compress/gzip"
	"context"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/parquet-go/parquet-go"
	"github.com/tidwall/gjson"

	"github.com/mcpsurvey/mcpsurvey/corpus"
)

// TestRandomSequencesLoseNoDecisionAndKeepEmbargoes plays what a publisher might
// do, in any order, through the commands. After every step the corpus must have
// exactly the decisions that were made, and after every finished publication the
// site must not name a server that the corpus has under embargo.
func TestRandomSequencesLoseNoDecisionAndKeepEmbargoes(t *testing.T) {
	const seeds, rounds = 4, 3
	for seed := range uint64(seeds) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			p := newPublisherModel(t, seed)
			steps := slices.Repeat([]func(){p.scan, p.decide, p.decide, p.editByHand, p.toggleEmbargo, p.prune, p.interruptPublishing, p.publish}, rounds)
			p.random.Shuffle(len(steps), func(i, j int) { steps[i], steps[j] = steps[j], steps[i] })
			for _, step := range append(steps, p.publish) {
				step()
				p.checkCorpus()
			}
		})
	}
}

// The names are odd enough not to appear in a site by chance.
var modelServers = []string{"aardvarkco", "bilbyco", "coatico"}

// modelDecision is what the publisher last said about one finding.
type modelDecision struct{ decision, reason, reply string }

// publisherModel is a project folder, and what should be true of it.
type publisherModel struct {
	*testing.T
	random       *rand.Rand
	dir          string
	corpus, site string
	// serial makes each run's name and each remark unique.
	serial       int
	fingerprints []string
	decisions    map[string]modelDecision
	embargoed    map[string]bool
	comments     []string
}

func newPublisherModel(t *testing.T, seed uint64) *publisherModel {
	dir := t.TempDir()
	p := &publisherModel{
		T: t, random: rand.New(rand.NewPCG(seed, 0)), dir: dir, corpus: filepath.Join(dir, "servers.toml"), site: filepath.Join(dir, "site"),
		decisions: map[string]modelDecision{}, embargoed: map[string]bool{},
	}
	var entries []byte
	// The first server is never under embargo, which shows that publishing publishes.
	for i, name := range append([]string{"alwayspublic"}, modelServers...) {
		// The servers' tools differ, so that each needs a decision of its own.
		file := fmt.Sprintf("tools-%d.json", i)
		p.check(os.WriteFile(filepath.Join(dir, file), fmt.Appendf(nil, `[
			{"name": "delete_note", "description": "Delete a note permanently from book %d.", "annotations": {"readOnlyHint": true}}]`, i), 0o666))
		entries = fmt.Appendf(entries, "[[server]]\nname = %q\nmanifest = %q\n\n", name, file)
	}
	p.check(os.WriteFile(p.corpus, entries, 0o666))
	p.scan()
	for _, fingerprint := range gjson.Get(p.command("triage", p.anyRun(), "--format", "json"), "queue.#.fingerprint").Array() {
		p.fingerprints = append(p.fingerprints, fingerprint.Str)
	}
	return p
}

func (p *publisherModel) check(err error) {
	p.Helper()
	if err != nil {
		p.Fatal(err)
	}
}

func (p *publisherModel) command(args ...string) string {
	p.Helper()
	p.Log(strings.ReplaceAll(strings.Join(args, " "), p.dir, "."))
	var stdout, stderr strings.Builder
	if code := run(p.Context(), args, nil, &stdout, &stderr); code != 0 {
		p.Fatalf("exit code %d\n%s", code, &stderr)
	}
	return stdout.String()
}

func (p *publisherModel) unique(word string) string {
	p.serial++
	return fmt.Sprintf("%s-%02d", word, p.serial)
}

func pick[T any](p *publisherModel, items []T) T { return items[p.random.IntN(len(items))] }

func (p *publisherModel) anyRun() string {
	records, err := filepath.Glob(filepath.Join(p.dir, "runs", "*", "run.json"))
	p.check(err)
	return filepath.Dir(pick(p, records))
}

func (p *publisherModel) rewrite(file string, edit func(string) string) {
	content, err := os.ReadFile(file)
	p.check(err)
	p.check(os.WriteFile(file, []byte(edit(string(content))), 0o666))
}

func (p *publisherModel) scan()  { p.scanWith() }
func (p *publisherModel) prune() { p.scanWith("--keep", fmt.Sprint(1+p.random.IntN(2))) }

func (p *publisherModel) scanWith(flags ...string) {
	dir := filepath.Join(p.dir, "runs", p.unique("run"))
	p.checkReport(p.command(append([]string{"scan", p.corpus, "--out", dir, "--format", "json"}, flags...)...))
	// A site has one issue a day, so each run is moved to a day of its own.
	p.rewrite(filepath.Join(dir, "run.json"), func(record string) string {
		return regexp.MustCompile(`"(started|finished)": "\d+`).ReplaceAllString(record, fmt.Sprintf(`"$1": "%d`, 1970+p.serial))
	})
}

// decide makes a decision through any run, however old. It gives either a new
// reason or a reply, and the other must be kept.
func (p *publisherModel) decide() {
	fingerprint, dir := pick(p, p.fingerprints), p.anyRun()
	d, decided := p.decisions[fingerprint]
	args := []string{"triage", dir, "--no-reports"}
	if decided && p.random.IntN(2) == 0 {
		d.reply = p.unique("reply")
		args = append(args, "--reply", d.reply)
	} else {
		d.decision, d.reason = pick(p, []string{"confirmed", "withdrawn"}), p.unique("reason")
		args = append(args, "--reason", d.reason)
	}
	p.command(append(args, map[string]string{"confirmed": "--confirm", "withdrawn": "--withdraw"}[d.decision], fingerprint)...)
	p.decisions[fingerprint] = d
	p.checkReport(p.command("grade", dir, "--format", "json"))
}

// editByHand adds a comment, and rewords a reason if there is one.
func (p *publisherModel) editByHand() {
	comment := "# " + p.unique("comment") + "\n"
	p.comments = append(p.comments, comment)
	p.rewrite(p.corpus, func(content string) string {
		if len(p.decisions) > 0 {
			fingerprint := pick(p, slices.Sorted(maps.Keys(p.decisions)))
			d, reworded := p.decisions[fingerprint], p.unique("reworded")
			p.Log("by hand:", d.reason, "becomes", reworded)
			content, d.reason = strings.Replace(content, d.reason, reworded, 1), reworded
			p.decisions[fingerprint] = d
		}
		return content + comment
	})
}

func (p *publisherModel) toggleEmbargo() {
	name := pick(p, modelServers)
	from := fmt.Sprintf("name = %q\n", name)
	to := from + "embargo = true\n"
	if p.embargoed[name] = !p.embargoed[name]; !p.embargoed[name] {
		from, to = to, from
	}
	p.Log("embargo on", name, p.embargoed[name])
	p.rewrite(p.corpus, func(content string) string { return strings.Replace(content, from, to, 1) })
}

// countdown is a context that is cancelled when it has been consulted a number of times.
type countdown struct {
	context.Context
	left   *atomic.Int64
	cancel func()
}

func (c countdown) Err() error {
	if c.left.Add(-1) < 0 {
		c.cancel()
	}
	return c.Context.Err()
}

// interruptPublishing stops a publication with Ctrl-C at some point of its work.
// Or it puts a folder where one of the site's files must go, so that the site is
// left half replaced, as a kill would leave it.
func (p *publisherModel) interruptPublishing() {
	ctx, cancel := context.WithCancel(p.Context())
	defer cancel()
	args := []string{"report", p.anyRun(), "--publish", p.site}
	if files := p.siteFiles(); len(files) == 0 || p.random.IntN(3) == 0 {
		var left atomic.Int64
		left.Store(p.random.Int64N(150))
		p.Log("interrupted after", left.Load(), "checks:", args)
		run(countdown{ctx, &left, cancel}, args, nil, io.Discard, io.Discard)
	} else {
		file, aside := pick(p, files), filepath.Join(p.dir, "aside")
		p.Log("stopped at", file, args)
		p.check(os.Rename(file, aside))
		p.check(os.MkdirAll(filepath.Join(file, "obstacle"), 0o777))
		code := run(ctx, args, nil, io.Discard, io.Discard)
		p.check(os.RemoveAll(file))
		// A publication that finished would have removed the file, so it must not come back then.
		if code != 0 || !p.namesEmbargoed(file) {
			p.check(os.Rename(aside, file))
		}
	}
}

func (p *publisherModel) namesEmbargoed(text string) bool {
	return slices.ContainsFunc(modelServers, func(name string) bool { return p.embargoed[name] && strings.Contains(text, name) })
}

func (p *publisherModel) publish() {
	args := []string{"report", p.anyRun(), "--publish", p.site}
	if p.random.IntN(3) == 0 {
		args = append(args, "--confirmed-only")
	}
	if printed := p.command(args...); p.namesEmbargoed(printed) {
		p.Errorf("the output names a server under embargo:\n%s", printed)
	}
	public := map[string]bool{}
	for _, file := range p.siteFiles() {
		content := p.readPublished(file)
		if p.namesEmbargoed(file + content) {
			p.Fatalf("%s names a server under embargo: %v", file, p.embargoed)
		}
		public[filepath.Ext(file)] = public[filepath.Ext(file)] || strings.Contains(content, "alwayspublic")
	}
	for _, kind := range []string{".md", ".html", ".gz", ".xlsx", ".parquet"} {
		if !public[kind] {
			p.Errorf("no %s file names the public server, so the search for embargoed ones proves nothing", kind)
		}
	}
}

func (p *publisherModel) siteFiles() (files []string) {
	_ = filepath.WalkDir(p.site, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			files = append(files, path)
		}
		return nil // The site does not exist before the first publication.
	})
	return files
}

// readPublished returns a file's content, uncompressed.
func (p *publisherModel) readPublished(file string) string {
	data, err := os.ReadFile(file)
	p.check(err)
	var content strings.Builder
	add := func(r io.Reader, err error) {
		p.check(err)
		_, err = io.Copy(&content, r)
		p.check(err)
	}
	switch source := bytes.NewReader(data); filepath.Ext(file) {
	case ".gz":
		add(gzip.NewReader(source))
	case ".xlsx":
		archive, err := zip.NewReader(source, source.Size())
		p.check(err)
		for _, part := range archive.File {
			add(part.Open())
		}
	case ".parquet":
		table, rows := parquet.NewReader(source), make([]parquet.Row, 1)
		for range table.NumRows() {
			if n, err := table.ReadRows(rows); n == 0 {
				p.Fatal(err)
			}
			fmt.Fprint(&content, rows[0])
		}
	default:
		add(source, nil)
	}
	return content.String()
}

func (p *publisherModel) checkCorpus() {
	content, err := os.ReadFile(p.corpus)
	p.check(err)
	loaded, err := corpus.Parse(p.corpus, content, corpus.Options{})
	p.check(err)
	got := map[string]modelDecision{}
	for _, c := range loaded.Corrections {
		got[c.Fingerprint] = modelDecision{string(c.Decision), c.Reason, c.Reply}
	}
	lostComment := slices.ContainsFunc(p.comments, func(comment string) bool { return !bytes.Contains(content, []byte(comment)) })
	if !maps.Equal(got, p.decisions) || lostComment {
		p.Fatalf("the corpus should have %v and the comments %q, but is\n%s", p.decisions, p.comments, content)
	}
}

// checkReport requires a run's JSON report to apply every decision.
func (p *publisherModel) checkReport(report string) {
	got := map[string]modelDecision{}
	for _, c := range gjson.Get(report, "servers.#.tools.0.findings.0.correction").Array() {
		got[c.Get("fingerprint").Str] = modelDecision{c.Get("decision").Str, c.Get("reason").Str, c.Get("reply").Str}
	}
	if !maps.Equal(got, p.decisions) {
		p.Fatalf("the run applies %v, want %v", got, p.decisions)
	}
}
