package corpus

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/mcpsurvey/mcpsurvey/corpus/internal/doc"
	"github.com/mcpsurvey/mcpsurvey/corpus/text"
)

const formatVersion = 1

// Options say how to load a corpus.
type Options struct {
	// LookupEnv is like os.LookupEnv, which is used if it is nil.
	LookupEnv func(string) (string, bool)
	// DecisionsOnly is for a caller that wants only the decisions, the embargoes and
	// the publisher. Each entry then has only its name, and the corpus has no hash.
	// A large corpus loads in half the time.
	DecisionsOnly bool
}

func (o Options) lookup(name string) (string, bool) {
	if o.LookupEnv == nil {
		return os.LookupEnv(name)
	}
	return o.LookupEnv(name)
}

// Load reads and validates a corpus file. Its error lists every problem on a line of its own,
// and quotes no value that could be a secret.
func Load(path string, o Options) (*Corpus, error) {
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%w; name a corpus file, or make one with `mcpsurvey import`", err)
	} else if err != nil {
		return nil, err
	}
	return Parse(path, data, o)
}

// Parse is Load for content that is, or is about to be, in the file at path.
func Parse(path string, data []byte, o Options) (*Corpus, error) {
	c, _, err := parse(path, data, o)
	return c, err
}

// parse also returns an editor of the content, so that editing need not parse it again.
func parse(path string, data []byte, o Options) (*Corpus, *doc.Editor, error) {
	dir, err := filepath.Abs(filepath.Dir(path))
	if err != nil {
		return nil, nil, err
	}
	l := loader{Options: o, file: path, dir: dir}
	editor, syntax := doc.NewEditor(data)
	switch {
	case syntax == nil:
		l.readRoot(editor.Root)
	case strings.HasPrefix(strings.TrimSpace(string(text.Decode(data))), "{"):
		l.fail(&doc.Node{Line: 1}, "this is JSON and a corpus is TOML; `mcpsurvey import` converts a host config, and `mcpsurvey grade` reads a tool list")
	default:
		l.fail(&doc.Node{Line: syntax.Line}, "%s", syntax.Message)
	}
	slices.SortStableFunc(l.problems, func(a, b *doc.Problem) int { return a.Line - b.Line })
	if err := errors.Join(convertAll(l.problems, func(p *doc.Problem) error { return p })...); err != nil {
		return nil, nil, err
	}
	if !l.DecisionsOnly {
		slices.Sort(l.digests)
		l.corpus.Hash = text.ShortHash(strings.Join(l.digests, "\n"), sha256.Size)
	}
	return &l.corpus, editor, nil
}

type loader struct {
	Options
	file, dir string
	// subject names the entry or table that is being read, for use in error messages.
	subject  string
	problems []*doc.Problem
	defaults *doc.Node
	// names holds the line on which each name was first used.
	names   map[string]int
	digests []string
	corpus  Corpus
}

// fail records a problem with a value, which is named by its key if it has one.
func (l *loader) fail(at *doc.Node, format string, args ...any) {
	message := fmt.Sprintf(format, args...)
	if at.Key != "" {
		message = text.Clip(at.Key, 60) + ": " + message
	}
	l.problems = append(l.problems, &doc.Problem{File: text.Line(l.file), Line: at.Line, Subject: text.Line(l.subject), Message: text.Line(message)})
}

func (l *loader) readRoot(root *doc.Node) {
	if version := root.Get("format_version"); version != nil {
		switch n, _ := strconv.Atoi(version.Text); {
		case !version.Is(doc.Integer) || n < 1:
			l.fail(version, "is not a version of the format; write format_version = %d", formatVersion)
		case n > formatVersion:
			// The rest may follow rules that this version does not know.
			l.fail(version, "is %d and this mcpsurvey reads up to %d; upgrade mcpsurvey", n, formatVersion)
			return
		}
	}
	for _, field := range root.Fields() {
		l.checkTopLevel(field)
	}
	servers := root.Get("server").Items()
	if len(servers) == 0 && len(l.problems) == 0 {
		l.fail(root, "the corpus has no servers; add a [[server]] table with a name and one of %s", sourceList)
	}
	l.readPublisher(root.Get("publisher"))
	l.readDefaults(root.Get("defaults"))
	l.names, l.corpus.Entries = map[string]int{}, make([]Entry, 0, len(servers))
	for i, server := range servers {
		l.subject = fmt.Sprintf("server %d", i+1)
		if name := server.Get("name").Scalar(); name != "" {
			l.subject = `server "` + text.Clip(name, 80) + `"`
		}
		l.readServer(server)
	}
}

func (l *loader) checkTopLevel(field *doc.Node) {
	_, isSetting := findKey(field.Key)
	switch {
	case field.Key == "format_version":
	case field.Key == "defaults" || field.Key == "publisher":
		if !field.Is(doc.Table) {
			l.fail(field, "is %s; write it as one [%s] table", field.Kind, field.Key)
		}
	case field.Key == "server":
		if !field.Is(doc.List) {
			l.fail(field, `is %s; start each entry with [[server]], in double brackets, and give it name = "..."`, field.Kind)
		}
	case field.Key == "mcp_servers" || field.Key == "mcpServers":
		l.fail(field, "this is an agent host's config; convert it with `mcpsurvey import`")
	case text.Suggest(field.Key, []string{"server"}) != "":
		l.fail(field, "unknown table; start each entry with [[server]], singular and in lower case")
	case isSetting:
		l.fail(field, "stands outside any table; put it under [defaults] or a [[server]]")
	default:
		l.unknownKey(field, []string{"defaults", "server", "publisher", "format_version"})
	}
}

func (l *loader) unknownKey(field *doc.Node, known []string) {
	switch near := text.Suggest(field.Key, known); {
	case near != "" && strings.EqualFold(near, field.Key):
		l.fail(field, "keys are in lower case; write %s", near)
	case near != "":
		l.fail(field, "unknown key; did you mean %s?", near)
	default:
		l.fail(field, "unknown key; the keys here are %s", strings.Join(known, ", "))
	}
}

func (l *loader) readDefaults(table *doc.Node) {
	l.subject = "[defaults]"
	l.defaults = &doc.Node{Kind: doc.Table}
	for _, field := range table.Fields() {
		if slices.Contains([]string{"name", "correction", "sha256", "examples"}, field.Key) {
			l.fail(field, "belongs to one server; move it under a [[server]]")
		} else if l.set(&draft{}, field) {
			l.defaults.Children = append(l.defaults.Children, field)
		}
	}
	l.checkOneVersionKey(l.defaults)
}

func (l *loader) readServer(table *doc.Node) {
	if !table.Is(doc.Table) {
		l.fail(table, "is %s; start each entry with [[server]]", table.Kind)
		return
	}
	before := len(l.problems)
	d := l.draft(table)
	if name := table.Get("name"); name == nil {
		l.fail(table, `name: missing; add name = "..."`)
	} else if first, used := l.names[d.Name]; used && d.Name != "" {
		l.fail(name, "is already used on line %d; choose another, or list several releases with versions = [...]", first)
	} else {
		l.names[d.Name] = name.Line
	}
	l.readCorrections(d.Name, table.Get("correction"))
	if d.embargo != nil {
		d.embargo.Server = d.Name
		l.corpus.Embargoes = append(l.corpus.Embargoes, *d.embargo)
	}
	if l.DecisionsOnly {
		l.corpus.Entries = append(l.corpus.Entries, Entry{Name: d.Name})
		return
	}
	if d.Kind == "" || d.broken {
		return
	}
	entry := d.resolve(l.dir, l.Options, func(key, message string) {
		l.fail(cmp.Or(table.Get(key), l.defaults.Get(key), table), "%s", message)
	})
	if len(l.problems) > before {
		return
	}
	l.corpus.Entries = append(l.corpus.Entries, entry)
	l.digests = append(l.digests, d.digest())
}
