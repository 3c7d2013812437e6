// Package series keeps the runs that were published to a site, called issues, and finds what
// changed from one to the next.
//
// Each issue's folder has an archive of the public survey that it was made from. So even after
// its run is deleted, an issue can be compared with the next, and be written again without a
// server that has come under embargo.
package series

import (
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"path"

	"github.com/mcpsurvey/mcpsurvey/grading"
	"github.com/mcpsurvey/mcpsurvey/report/internal/estimate"
	"github.com/mcpsurvey/mcpsurvey/report/internal/jsondoc"
	"github.com/mcpsurvey/mcpsurvey/report/internal/rows"
	"github.com/mcpsurvey/mcpsurvey/report/internal/spool"
	"github.com/mcpsurvey/mcpsurvey/scan/manifest"
)

const (
	// ArchiveFile holds lines of JSON: a header, then an entry for each server
	// and version, so that a reader can stop early and need not hold them all.
	ArchiveFile = "issue.jsonl.gz"

	formatVersion = 1
)

// ErrUnreadable marks an archive that is damaged or has a newer format.
var ErrUnreadable = errors.New("cannot read an earlier issue")

type header struct {
	FormatVersion int          `json:"format_version"`
	Edition       rows.Edition `json:"edition"`
	// Names are the servers that the issue mentions.
	Names []string `json:"names"`
	// Checked holds the figures from the publisher's random sample.
	Checked []estimate.Share `json:"checked,omitempty"`
	// Ended lists the false hints that earlier issues had and this one does not.
	Ended []rows.Ended `json:"ended,omitempty"`
	// Survey has no servers, since they follow as entries.
	Survey grading.Survey `json:"survey"`
}

// entry holds one version of a server, with the parts that the server's own JSON leaves out.
type entry struct {
	Server  grading.Server    `json:"server"`
	Capture manifest.Manifest `json:"capture"`
	// Tools are the definitions of Server.Tools, in the same order. Fixes holds the Fix of
	// each of the server's findings, in the order of AllFindings. Both are strings so that the
	// JSON keeps its spacing.
	Tools []string `json:"tools"`
	Fixes []string `json:"fixes"`
}

// Archive collects the entries of a public survey.
type Archive struct{ entries *jsondoc.Servers }

// NewArchive returns an archive with no servers.
func NewArchive(scratch *spool.Scratch) Archive { return Archive{jsondoc.NewServers(scratch)} }

// Add appends each of a server's versions.
func (a Archive) Add(server *rows.Server) {
	for _, v := range server.History {
		e := entry{Server: v.Unranked(), Capture: *v.Capture}
		for _, tool := range v.Tools {
			e.Tools = append(e.Tools, string(tool.Source.Raw))
		}
		for f := range v.AllFindings() {
			e.Fixes = append(e.Fixes, string(f.Fix))
		}
		a.entries.Add(e)
	}
}

// Write stores the survey s, once its servers have been added. view must have been made from s.
func (a Archive) Write(w io.Writer, s *grading.Survey, view *rows.Survey) error {
	head := header{FormatVersion: formatVersion, Edition: view.Edition(), Checked: view.Figures.Checked, Survey: *s}
	head.Survey.Servers = nil
	if news := view.Issue.News; news != nil {
		head.Ended = news.Ended
	}
	for _, server := range view.Servers {
		head.Names = append(head.Names, server.Name)
	}
	lines := gzip.NewWriter(w)
	if err := json.NewEncoder(lines).Encode(head); err != nil {
		return err
	}
	for i := range s.Servers {
		line, err := a.entries.Ranked(nil, i, s.Servers[i].Rank)
		if err != nil {
			return err
		}
		_, _ = lines.Write(append(line, '\n')) // Close reports any error.
	}
	return lines.Close()
}

// readArchive reads the header of the archive in folder. Unless visit is nil, it then
// hands over each version of each server, for as long as visit returns true.
func readArchive(site fs.FS, folder string, visit func(*header, grading.Server) bool) (header, error) {
	name := path.Join(folder, ArchiveFile)
	file, err := site.Open(name)
	if err != nil {
		return header{}, err
	}
	defer file.Close()
	head, err := decode(file, visit)
	if head.FormatVersion > formatVersion {
		return head, fmt.Errorf("%w: %s has format %d, which is newer than this mcpsurvey reads; upgrade it", ErrUnreadable, name, head.FormatVersion)
	}
	if err != nil {
		return head, fmt.Errorf("%w: %s is damaged (%w); restore it, or remove its folder and publish that issue's run again", ErrUnreadable, name, err)
	}
	head.Edition.Folder = folder
	return head, nil
}

// archivedParts yields an earlier issue one server at a time, with that server's changes.
func archivedParts(site fs.FS, folder string) iter.Seq2[*grading.Survey, error] {
	return func(yield func(*grading.Survey, error) bool) {
		var changes map[string][]grading.Change
		var versions []grading.Server
		_, err := readArchive(site, folder, func(head *header, server grading.Server) bool {
			if changes == nil {
				changes = map[string][]grading.Change{}
				for _, c := range head.Survey.Changes {
					changes[c.Server] = append(changes[c.Server], c)
				}
			}
			// A server's newest version is its last.
			if versions = append(versions, server); !server.Newest {
				return true
			}
			part := &grading.Survey{ConfirmedOnly: head.Survey.ConfirmedOnly, Servers: versions, Changes: changes[server.Name]}
			versions = nil
			return yield(part, nil)
		})
		if err != nil {
			yield(nil, err)
		}
	}
}

func decode(r io.Reader, visit func(*header, grading.Server) bool) (head header, err error) {
	unzipped, err := gzip.NewReader(r)
	if err != nil {
		return head, err
	}
	lines := json.NewDecoder(unzipped)
	if err := lines.Decode(&head); err != nil {
		return head, err
	}
	if head.FormatVersion != formatVersion {
		return head, errors.New("its format is unknown")
	}
	for more := visit != nil; more; {
		var e entry
		if err := lines.Decode(&e); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return head, err
		}
		if err := e.restore(); err != nil {
			return head, err
		}
		more = visit(&head, e.Server)
	}
	return head, nil
}

// restore links the server to its capture, and each tool to its definition.
func (e *entry) restore() error {
	if len(e.Tools) != len(e.Server.Tools) {
		return fmt.Errorf("%q lacks definitions of its tools", e.Server.Name)
	}
	e.Server.Capture = &e.Capture
	e.Capture.Tools = make([]manifest.Tool, len(e.Tools))
	for i, raw := range e.Tools {
		parsed, _ := manifest.ParseTools("["+raw+"]", 0)
		if len(parsed) != 1 {
			return fmt.Errorf("a tool of %q cannot be read", e.Server.Name)
		}
		e.Capture.Tools[i] = parsed[0]
		e.Server.Tools[i].Source = &e.Capture.Tools[i]
	}
	for _, f := range e.Server.AllFindings() {
		if len(e.Fixes) > 0 {
			f.Fix, e.Fixes = manifest.JSON(e.Fixes[0]), e.Fixes[1:]
		}
	}
	return nil
}
