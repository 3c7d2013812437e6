// Package importer makes a corpus from the MCP Registry, a catalogue, a site's server cards or
// agent hosts' configuration. It trusts no source, and runs nothing that a source names.
package importer

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/url"
	"os"
	"strings"
	"time"

	"github.com/mcpsurvey/mcpsurvey/corpus"
	"github.com/mcpsurvey/mcpsurvey/corpus/internal/doc"
	"github.com/mcpsurvey/mcpsurvey/corpus/text"
)

const (
	officialRegistry = "https://registry.modelcontextprotocol.io"
	maxNameLength    = 200
	maxSourceBytes   = 256 << 20
	preamble         = "# The \"imported\" line that ends each entry lets a later import tell your edits from its own.\nformat_version = 1\n"
)

// Options narrow an import.
type Options struct {
	// Search keeps the servers whose name contains it, in any case.
	Search string
	// Limit is the most servers to take, or 0 for all.
	Limit int
	// UpdatedSince keeps a registry's servers that changed after it.
	UpdatedSince time.Time
	// Into names a corpus to merge with. It need not exist.
	Into string
	// Save writes the merged corpus to Into, which is otherwise only read.
	Save bool
	// Stdin is read for the source "-".
	Stdin io.Reader
	// Client fetches server cards. The site chooses their addresses, so the client should
	// refuse private ones, as scan.HTTPClient does. If it is nil, no card is fetched.
	Client *http.Client
	// SiteClient, if set, takes Client's place for the source's own origin.
	SiteClient *http.Client
}

// Result is an import's corpus, and what became of each server. Names and
// notes may quote the source, on one line and with nothing invisible.
type Result struct {
	// TOML is the whole corpus. It is empty if there is nothing to write: no
	// server to import, or no change to make to Options.Into.
	TOML string `json:"corpus,omitempty"`
	// Added and Unchanged name entries.
	Added     []string `json:"added"`
	Unchanged []string `json:"unchanged"`
	// Updated lists the entries that took a change from the source. Kept lists those where the
	// user's edit was kept in place of the change. Retired lists those that were commented
	// out.
	Updated []Note `json:"updated"`
	Kept    []Note `json:"kept"`
	Retired []Note `json:"retired"`
	// Skipped are the servers that cannot be run.
	Skipped []Note `json:"skipped"`
	// Warnings are to be read before the corpus is scanned.
	Warnings []Note `json:"warnings"`
}

// Note is a remark on one server, or on the file that is merged with.
type Note struct {
	Name string `json:"name"`
	Text string `json:"text"`
}

// A batch holds the entries that were made from a source, and the notes about them.
type batch struct {
	entries           []*entry
	skipped, warnings []Note
	// deleted names the servers that a registry has withdrawn.
	deleted []string
	// deletedReleases holds the withdrawn releases that no other release replaces. Each has
	// only the fields that identify the release.
	deletedReleases []*entry
}

// Import reads source, which is one of: the word "registry" for the official registry; the URL
// of another registry, of a catalogue or of a site with server cards; a saved copy of any of
// those; a host's config file; a repository's folder; or "-" for Options.Stdin.
func Import(ctx context.Context, source string, o Options) (*Result, error) {
	existing, err := readExisting(o.Into)
	if err != nil {
		return nil, err
	}
	m, err := newMerger(o.Into, existing)
	if err != nil {
		return nil, err
	}
	b, err := read(ctx, source, newListing(o, m.has))
	if err != nil {
		return nil, err
	}
	result, err := mergeBatch(ctx, o, b)
	if err != nil {
		return nil, err
	}
	for _, notes := range []*[]Note{&result.Updated, &result.Kept, &result.Retired, &result.Skipped, &result.Warnings} {
		safe := make([]Note, len(*notes))
		for i, n := range *notes {
			safe[i] = Note{text.Clip(text.Line(n.Name), maxNameLength), text.Line(n.Text)}
		}
		*notes = safe
	}
	return result, nil
}

func readExisting(path string) ([]byte, error) {
	data, err := os.ReadFile(path)
	if path == "" || errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return data, err
}

func read(ctx context.Context, source string, l *listing) (*batch, error) {
	o := l.options
	switch lower := strings.ToLower(source); {
	case source == "registry":
		return fetchAddress(ctx, officialRegistry, l)
	case strings.HasPrefix(lower, "http://"), strings.HasPrefix(lower, "https://"):
		return fetchAddress(ctx, source, l)
	case source == "-" && o.Stdin != nil:
		return readFile(ctx, "standard input", o.Stdin, l)
	}
	info, err := os.Stat(source)
	switch {
	case err != nil:
		return nil, fmt.Errorf(`%w; give a config file, a repository's folder, a registry's or a site's URL, or the word "registry"`, err)
	case info.IsDir():
		return readRepository(source, l)
	}
	file, err := os.Open(source)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return readFile(ctx, source, file, l)
}

func readFile(ctx context.Context, name string, r io.Reader, l *listing) (*batch, error) {
	data, err := io.ReadAll(io.LimitReader(r, maxSourceBytes+1))
	if err != nil {
		return nil, err
	} else if len(data) > maxSourceBytes {
		return nil, fmt.Errorf("%s is larger than %s; import it in parts", name, text.FormatSize(maxSourceBytes))
	}
	if found, err := l.addSaved(name, data); err != nil {
		return nil, err
	} else if found {
		return l.batch(), nil
	}
	if d, err := parseCards(doc.Standard(data)); err == nil {
		return site{&url.URL{}, l.options}.convert(ctx, &url.URL{}, d)
	}
	return readConfig(name, data, l.options)
}

// admit adds e and its warnings to the batch if the corpus loader accepts it. Otherwise it
// returns the cause, so that one bad entry cannot make the whole corpus invalid.
func (b *batch) admit(e *entry) error {
	err := validate("entry", []byte(e.table()))
	if problem, found := errors.AsType[*doc.Problem](err); found {
		// The place and the advice are dropped, because they refer to a file that the user
		// never sees.
		cause, _, _ := strings.Cut(problem.Message, "; ")
		return errors.New(cause)
	} else if err != nil {
		return err
	}
	b.entries = append(b.entries, e)
	for _, warning := range e.warnings {
		b.warnings = append(b.warnings, Note{e.name, warning})
	}
	return nil
}

// validate loads a corpus with no variables set, so that the outcome is the same for everyone.
func validate(path string, data []byte) error {
	_, err := corpus.Parse(path, data, corpus.Options{LookupEnv: func(string) (string, bool) { return "", false }})
	return err
}

func (o Options) matches(name string) bool {
	return strings.Contains(strings.ToLower(name), strings.ToLower(o.Search))
}

func (o Options) enough(count int) bool { return o.Limit > 0 && count >= o.Limit }
