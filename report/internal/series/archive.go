// Package series keeps the issues of a published survey, and finds what changed
// from one to the next.
//
// Each issue's folder has an archive of the public survey that it was made from.
// With that, an issue can be compared with the next, and be written again
// without a server that has come under embargo, after its run has gone.
package series

import (
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"

	"github.com/mcpsurvey/mcpsurvey/grading"
	"github.com/mcpsurvey/mcpsurvey/report/internal/rows"
	"github.com/mcpsurvey/mcpsurvey/scan/manifest"
)

const (
	// ArchiveFile holds lines of JSON: a header, then an entry for each server
	// and version, so that a reader can stop early and need not hold them all.
	ArchiveFile = "issue.jsonl.gz"

	formatVersion = 1
)

// ErrUnreadable marks an archive that is damaged, or too new.
var ErrUnreadable = errors.New("cannot read an earlier issue")

type header struct {
	FormatVersion int          `json:"format_version"`
	Edition       rows.Edition `json:"edition"`
	// Names are the servers that the issue mentions.
	Names []string `json:"names"`
	// Survey lacks its servers.
	Survey grading.Survey `json:"survey"`
}

// entry adds to a server what its JSON leaves out.
type entry struct {
	Server  grading.Server    `json:"server"`
	Capture manifest.Manifest `json:"capture"`
	// Tools are the definitions of Server.Tools, and Fixes the fixes of its
	// findings, in order. They are strings so that they keep their spacing.
	Tools []string `json:"tools"`
	Fixes []string `json:"fixes"`
}

// WriteArchive stores a public survey, of which view is the arrangement.
func WriteArchive(w io.Writer, s *grading.Survey, view *rows.Survey) error {
	head := header{FormatVersion: formatVersion, Edition: view.Edition(), Survey: *s}
	head.Survey.Servers = nil
	for _, server := range view.Servers {
		head.Names = append(head.Names, server.Name)
	}
	packed := gzip.NewWriter(w)
	lines := json.NewEncoder(packed)
	if err := lines.Encode(head); err != nil {
		return err
	}
	for i := range s.Servers {
		server := s.Servers[i].Unpacked()
		e := entry{Server: *server, Capture: *server.Capture}
		for _, tool := range server.Tools {
			e.Tools = append(e.Tools, string(tool.Source.Raw))
		}
		for _, f := range server.AllFindings() {
			e.Fixes = append(e.Fixes, string(f.Fix))
		}
		if err := lines.Encode(e); err != nil {
			return err
		}
	}
	return packed.Close()
}

// readArchive reads the header, and then hands each server to visit unless that is nil.
func readArchive(site fs.FS, folder string, visit func(grading.Server)) (header, error) {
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

func decode(r io.Reader, visit func(grading.Server)) (head header, err error) {
	packed, err := gzip.NewReader(r)
	if err != nil {
		return head, err
	}
	lines := json.NewDecoder(packed)
	if err := lines.Decode(&head); err != nil {
		return head, err
	}
	if head.FormatVersion != formatVersion {
		return head, errors.New("its format is unknown")
	}
	for visit != nil {
		var e entry
		if err := lines.Decode(&e); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return head, err
		}
		if err := e.restore(); err != nil {
			return head, err
		}
		visit(e.Server)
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
