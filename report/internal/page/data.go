package page

import (
	"bufio"
	"encoding/json"
	"io"
	"slices"
	"strings"

	"github.com/mcpsurvey/mcpsurvey/corpus/text"
	"github.com/mcpsurvey/mcpsurvey/grading"
	"github.com/mcpsurvey/mcpsurvey/report/internal/rows"
	"github.com/mcpsurvey/mcpsurvey/report/internal/spool"
)

// These types mirror the typedefs in script/data.js. Tools and findings make up most
// of a large page, so each is written as a row of numbers, in which a text is a phrase.

// A phrase stands for a text. It is an index into the Phrases of all the servers, joined in order.
type phrase = int

type server struct {
	ID    string     `json:"id"`
	Name  string     `json:"name"`
	Group rows.Group `json:"group"`
	// Keywords holds the package's name and the tags, for searches.
	Keywords string `json:"keywords"`
	Vendor   string `json:"vendor"`
	// Versions are newest first.
	Versions    []version `json:"versions"`
	Earlier     []earlier `json:"earlier"`
	Steps       []step    `json:"steps"`
	Regressions int       `json:"regressions"`
	// Phrases holds the texts that no earlier server has used.
	Phrases []string `json:"phrases"`
}

type version struct {
	Version     string `json:"version"`
	Grade       string `json:"grade"`
	Outcome     string `json:"outcome"`
	Score       string `json:"score"`
	Coverage    string `json:"coverage"`
	CoverageKey string `json:"coverageKey"`
	Byline      string `json:"byline"`
	PerHundred  string `json:"perHundred"`
	// Counts gives the numbers of tools, tools with each verdict, tools with a suspected hint,
	// and tools that claim to be read-only. Counts is empty if the version was not captured.
	Counts    []int    `json:"counts"`
	Standing  string   `json:"standing"`
	Caveats   []string `json:"caveats"`
	Facts     []phrase `json:"facts"`
	Technical []phrase `json:"technical"`
	Launch    []phrase `json:"launch"`
	Tools     [][9]int `json:"tools"`
	Findings  [][]int  `json:"findings"`
	Reproduce string   `json:"reproduce"`
}

// earlier is a false hint that the newest version no longer has.
type earlier struct {
	Version     string `json:"version"`
	Tool        string `json:"tool"`
	Rule        string `json:"rule"`
	Fingerprint string `json:"fingerprint"`
	Brought     string `json:"brought"`
	Ended       string `json:"ended"`
}

type step struct {
	Title string     `json:"title"`
	Rows  [][]string `json:"rows"`
}

// glossary holds what is known only after the last server, and the wording that
// the script shares with the other formats.
type glossary struct {
	Ranking       []place           `json:"ranking"`
	Descriptions  []string          `json:"descriptions"`
	Ended         []ended           `json:"ended"`
	Verdicts      []verdict         `json:"verdicts"`
	Classes       [][2]string       `json:"classes"`
	Groups        [][2]string       `json:"groups"`
	Rules         map[string]string `json:"rules"`
	ChangeTitles  []string          `json:"changeTitles"`
	Caveat        string            `json:"caveat"`
	VendorNote    string            `json:"vendorNote"`
	BadgeLabel    string            `json:"badgeLabel"`
	GradeNote     string            `json:"gradeNote"`
	ToolsNote     string            `json:"toolsNote"`
	LaunchNote    string            `json:"launchNote"`
	ReplayNote    string            `json:"replayNote"`
	ReproduceNote string            `json:"reproduceNote"`
}

// ended is a false hint that only earlier published surveys have.
type ended struct {
	Fingerprint string `json:"fingerprint"`
	Tool        string `json:"tool"`
	Story       string `json:"story"`
	// Issue is the address of the last published survey that had it, or is empty if that
	// survey was removed.
	Issue string `json:"issue"`
}

type verdict struct {
	Key     string `json:"key"`
	Label   string `json:"label"`
	Meaning string `json:"meaning"`
}

// place is where a server stands in the ranking.
type place struct {
	// Server is the server's index in the page's JSON array.
	Server   int    `json:"server"`
	Rank     int    `json:"rank"`
	Standing string `json:"standing"`
}

// maxDescribed is the number of tools above which the page leaves out every description. From
// that tool on, it also leaves out the evidence for minor and advisory findings. Either would
// nearly double its size.
const maxDescribed = 50_000

// evidenceLeftOut is shown in place of that evidence.
const evidenceLeftOut = "See “This page as Markdown” below."

// Page collects the data of index.html, which is one JSON array. The array holds the
// servers in order of name and ends with the glossary, which has their ranking.
type Page struct {
	head    *rows.Survey
	servers *spool.Spool
	// positions gives each server's place in the array, by its file name.
	positions map[string]int
	// tools counts the tools of the newest versions that have been added.
	tools                 int
	phrases, descriptions phrasebook
}

// New returns an empty page. It reads only the run's details from head, which may lack its servers.
func New(head *rows.Survey, scratch *spool.Scratch) *Page {
	return &Page{head: head, servers: scratch.New(), positions: map[string]int{}}
}

// Add appends a server. The encoder escapes "<", so no text can end the script element.
func (p *Page) Add(s *rows.Server) {
	p.positions[strings.Clone(s.File)] = len(p.positions)
	if p.tools += len(s.Tools); p.tools > maxDescribed {
		p.descriptions = phrasebook{}
	}
	p.servers.Add(func(w io.Writer) error {
		err := json.NewEncoder(w).Encode(p.server(s))
		_, _ = io.WriteString(w, ",")
		return err
	})
}

func (p *Page) writeData(out *bufio.Writer, s *rows.Survey) error {
	_, _ = out.WriteString(`<script type="application/json" id="data">[`)
	if _, err := io.Copy(out, p.servers.Reader()); err != nil {
		return err
	}
	words := glossaryOf(s)
	words.Descriptions, words.Ranking = append([]string{}, p.descriptions.unwritten...), []place{}
	for _, each := range s.Servers {
		words.Ranking = append(words.Ranking, place{p.positions[each.File], each.Rank, line(s.Standing(each.Version))})
	}
	if err := json.NewEncoder(out).Encode(words); err != nil {
		return err
	}
	_, err := out.WriteString("]</script>")
	return err
}

func glossaryOf(s *rows.Survey) glossary {
	words := glossary{
		Rules: map[string]string{}, ChangeTitles: rows.ChangeTitles(), Caveat: rows.Caveat, BadgeLabel: rows.BadgeLabel, GradeNote: rows.GradeNote,
		Ended: endedHints(s.Issue), VendorNote: rows.VendorNote,
		ToolsNote: rows.ToolsNote, LaunchNote: rows.LaunchNote, ReplayNote: rows.ReplayNote, ReproduceNote: rows.ReproduceNote,
	}
	for _, each := range rows.Verdicts(s.Totals.Counts) {
		words.Verdicts = append(words.Verdicts, verdict{each.Key, each.Label, each.Meaning})
	}
	for class := rows.Serious; class <= rows.Withdrawn; class++ {
		heading, note := class.Heading()
		words.Classes = append(words.Classes, [2]string{heading, note})
	}
	for group := rows.Ranked; group <= rows.NotCaptured; group++ {
		heading, note := group.Heading()
		words.Groups = append(words.Groups, [2]string{heading, note})
	}
	for _, rule := range s.Rules {
		words.Rules[rule.ID] = rule.Title
	}
	return words
}

func endedHints(issue *rows.Issue) []ended {
	all := []ended{}
	if issue == nil || issue.News == nil {
		return all
	}
	for _, e := range issue.News.Ended {
		shown := ended{Fingerprint: e.Fingerprint, Tool: line(e.Tool), Story: line(e.Story())}
		if i := slices.IndexFunc(issue.Series, func(edition rows.Edition) bool { return edition.Started.Equal(e.LastSeen) }); i >= 0 {
			shown.Issue = issue.Link(issue.Series[i]) + "index.html"
		}
		all = append(all, shown)
	}
	return all
}

// A phrasebook gives each text a number, so that a text that recurs is written only once.
type phrasebook struct {
	index map[string]phrase
	next  phrase
	// unwritten are the texts that have a number but are not on the page yet.
	unwritten []string
}

func (b *phrasebook) phrase(s string) phrase {
	// Most texts never recur, so the index is emptied when it is full. That bounds its memory.
	const maxRemembered = 20_000
	if p, known := b.index[s]; known {
		return p
	}
	if b.index == nil || len(b.index) == maxRemembered {
		b.index = map[string]phrase{}
	}
	s = strings.Clone(s) // The original may point into a capture's file, and would keep it in memory.
	b.index[s], b.unwritten = b.next, append(b.unwritten, line(s))
	b.next++
	return b.next - 1
}

// facts returns the phrases of each label and its value in turn.
func (b *phrasebook) facts(facts []rows.Fact) []phrase {
	pairs := make([]phrase, 0, 2*len(facts))
	for _, fact := range facts {
		pairs = append(pairs, b.phrase(fact.Label), b.phrase(fact.Value))
	}
	return pairs
}

func line(s string) string { return text.Clip(text.Line(s), rows.MaxTextLength) }

func (p *Page) server(s *rows.Server) server {
	p.phrases.unwritten = []string{}
	out := server{
		ID: s.File, Name: rows.Name(s.Name), Group: s.Group(), Keywords: line(s.Capture.Origin.Package + " " + strings.Join(s.Tags, " ")),
		Vendor: line(s.KnownVendor()), Versions: []version{p.version(s.Version)}, Earlier: []earlier{}, Steps: []step{},
	}
	for _, v := range slices.Backward(s.History) {
		if v != s.Version {
			out.Versions = append(out.Versions, p.version(v))
		}
	}
	for _, f := range s.EarlierFindings() {
		life, _ := f.Life()
		out.Earlier = append(out.Earlier, earlier{rows.VersionName(f.Version.Version), rows.Name(f.Tool.Name), f.Rule, f.Fingerprint, life.Brought, life.Ended})
	}
	for _, each := range s.Steps() {
		shown := step{Title: each.Title}
		for _, c := range each.Changes {
			shown.Rows = append(shown.Rows, rows.ChangeCells(c, line, text.Line))
			out.Regressions += flag(c.Regression)
		}
		out.Steps = append(out.Steps, shown)
	}
	out.Phrases = p.phrases.unwritten
	return out
}

func (p *Page) version(v *rows.Version) version {
	b := &p.phrases
	out := version{
		Version: rows.VersionName(v.Version), Grade: string(v.Grade), Outcome: line(v.Outcome()), Score: rows.Score(v.Score),
		Coverage: v.HintsGiven(), CoverageKey: v.Coverage, Byline: line(v.Byline()), Technical: b.facts(v.Technical()),
		PerHundred: v.PerHundred(), Counts: []int{}, Caveats: []string{},
		Facts: b.facts(slices.Concat(v.Failure(), v.Facts())), Launch: b.facts(v.Launch()), Reproduce: p.head.Reproduce(v),
		Tools: make([][9]int, len(v.Tools)), Findings: [][]int{},
	}
	if !v.Newest {
		out.Standing = line(p.head.Standing(v))
	}
	for _, caveat := range v.Caveats() {
		out.Caveats = append(out.Caveats, line(caveat))
	}
	if v.Captured() {
		out.Counts = append(out.Counts, v.Counts.Tools)
		for _, verdict := range rows.Verdicts(v.Counts) {
			out.Counts = append(out.Counts, verdict.Count)
		}
		out.Counts = append(out.Counts, v.Counts.Leads, v.Counts.Unasked)
	}
	for i := range v.Tools {
		t := &v.Tools[i]
		out.Tools[i] = p.tool(t)
		for j := range t.Findings {
			out.Findings = append(out.Findings, p.finding(rows.Finding{Finding: &t.Findings[j], Version: v, Tool: t}, i))
		}
	}
	for i := range v.Findings {
		out.Findings = append(out.Findings, p.finding(rows.Finding{Finding: &v.Findings[i], Version: v}, -1))
	}
	return out
}

func (p *Page) tool(t *grading.Tool) [9]int {
	b, description, evidence := &p.phrases, 0, evidenceLeftOut
	if p.tools <= maxDescribed {
		description = p.descriptions.phrase(rows.Excerpt(t.Source.Description, 200))
		evidence = rows.Evidence(t, rows.Strongest(t), text.Line, rows.Quote)
	}
	return [9]int{
		b.phrase(rows.Name(t.Name)), b.phrase(string(t.Verdict)), b.phrase(t.Effect), b.phrase(t.Reach), flag(t.Declared.Effective().ReadOnly),
		b.phrase(rows.Claimed(t.Declared)), b.phrase(rows.Derived(t)), b.phrase(evidence), description,
	}
}

// finding returns the row that findingOf reads in script/data.js. tool is the index of the
// finding's tool, or -1 for a finding on the whole server.
func (p *Page) finding(f rows.Finding, tool int) []int {
	grounds := []rows.Fact{{Label: "Evidence", Value: evidenceLeftOut}}
	if p.tools <= maxDescribed || f.Class().InFull() {
		grounds = f.Grounds(text.Line, rows.Quote)
	}
	b, hash := &p.phrases, ""
	if f.Tool != nil {
		hash = f.Tool.Hash
	}
	// The tool's name is stored apart, because many messages then share one phrase.
	message, named := f.Predicate()
	life, _ := f.Life()
	return append([]int{
		int(f.Class()), tool, b.phrase(f.Rule), b.phrase(strings.Join(f.Marks(), ",")), flag(f.Correction != nil), flag(f.Proved()), flag(named), b.phrase(message),
		b.phrase(f.Fingerprint), b.phrase(hash), b.phrase(strings.Join(f.Basis, ", ")), b.phrase(life.Ending()), b.phrase(f.Suggestion()), b.phrase(f.Replay()),
	}, b.facts(slices.Concat(f.Decision(), grounds))...)
}

func flag(set bool) int {
	if set {
		return 1
	}
	return 0
}
