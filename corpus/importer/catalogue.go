package importer

import (
	"bytes"
	"cmp"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mcpsurvey/mcpsurvey/corpus/internal/doc"
)

// This file recognises the catalogues of Docker and ToolHive. Their servers are
// turned into the registry's form, so that one set of rules decides what is imported.

// addSaved adds the servers of a saved registry reply or a catalogue to the
// listing. It reports false for any other file.
func (l *listing) addSaved(name string, data []byte) (bool, error) {
	clean := doc.Clean(data)
	if items, ok := savedReply(clean); ok {
		l.add(items)
		return true, nil
	}
	parse := doc.YAML
	if start := bytes.TrimSpace(clean); bytes.HasPrefix(start, []byte("{")) || bytes.HasPrefix(start, []byte("/")) {
		parse = doc.JSON
	}
	root, syntax := parse(data)
	extension := strings.ToLower(filepath.Ext(name))
	switch {
	case syntax != nil && (extension == ".yaml" || extension == ".yml"):
		return false, &doc.Problem{File: name, Line: syntax.Line, Message: syntax.Message}
	case syntax != nil:
		// The file may be a host's config, whose reader reports its own errors.
		return false, nil
	case len(data) > 0 && root.Exceeds(maxValuesPerByte*len(data)):
		return false, fmt.Errorf("%s: its YAML aliases repeat far more than the file holds; write the values out", name)
	}
	servers := slices.Concat(dockerServers(root), toolHiveServers(root))
	for _, s := range servers {
		l.addItem(&item{Server: s})
	}
	return len(servers) > 0, nil
}

// maxValuesPerByte bounds what YAML aliases may expand to. A file without aliases has at most one.
const maxValuesPerByte = 10

// readCatalogueFolder reads a checkout of a catalogue, which has a folder for
// each server. The batch is nil if root is not one.
func readCatalogueFolder(root *os.Root, l *listing) *batch {
	var files []string
	for _, folders := range []string{"*", "servers/*", "registries/*/servers/*"} {
		for _, base := range []string{"server.yaml", "server.json"} {
			matches, _ := fs.Glob(root.FS(), folders+"/"+base) // The patterns are valid.
			files = append(files, matches...)
		}
	}
	for _, file := range files {
		// One bad file is skipped, so that it does not stop the import of hundreds.
		if err := l.addCatalogueFile(root, file); err != nil {
			l.unread = append(l.unread, Note{file, err.Error()})
		}
	}
	if len(files) == 0 {
		return nil
	}
	return l.batch()
}

func (l *listing) addCatalogueFile(root *os.Root, name string) error {
	if info, err := root.Stat(name); err != nil || !info.Mode().IsRegular() || info.Size() > maxSourceBytes {
		return cmp.Or(err, fmt.Errorf("%s is not an ordinary file, or is too large", name))
	}
	data, err := root.ReadFile(name)
	if err != nil {
		return err
	}
	if found, err := l.addSaved(name, data); !found {
		return cmp.Or(err, fmt.Errorf("%s does not describe a server", name))
	}
	return nil
}

// fixed is an input whose value the catalogue gives.
func fixed(name, value string) input { return input{Name: name, Value: &value, Required: true} }

func scalars(list *doc.Node) []scalar {
	var values []scalar
	for _, n := range list.Items() {
		values = append(values, scalar(n.Text))
	}
	return values
}

// isTrue also accepts a string, because doc.YAML reads every scalar as one.
func isTrue(n *doc.Node) bool { return strings.EqualFold(n.Scalar(), "true") }

// remoteType translates a catalogue's name for a transport into the registry's.
func remoteType(written string) string {
	if written == "" || written == "http" || strings.HasPrefix(written, "streamable") {
		return streamableHTTP
	}
	return written
}
