package importer

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/Masterminds/semver/v3"
	"github.com/tidwall/gjson"

	"github.com/mcpsurvey/mcpsurvey/corpus/internal/doc"
)

// An item is one version of one server in a registry.
type item struct {
	Server registryServer `json:"server"`
	Meta   struct {
		Official struct {
			Status    string `json:"status"`
			IsLatest  *bool  `json:"isLatest"`
			UpdatedAt string `json:"updatedAt"`
		} `json:"io.modelcontextprotocol.registry/official"`
	} `json:"_meta"`
	// malformed names the field that had the wrong type, if there is one.
	malformed string
}

// savedReply returns the items in a saved registry reply: one or more pages, an array of pages
// or items, or a single server.json. The data must have been through doc.Clean.
func savedReply(clean []byte) (items []json.RawMessage, ok bool) {
	var visit func(value gjson.Result, top bool)
	visit = func(value gjson.Result, top bool) {
		servers := value.Get("servers")
		if !servers.Exists() {
			// ToolHive's registry file has this wrapper.
			servers = value.Get("data.servers")
		}
		switch {
		case value.IsArray() && top:
			for _, element := range value.Array() {
				visit(element, false)
			}
		case servers.IsArray():
			ok = true
			for _, element := range servers.Array() {
				items = append(items, json.RawMessage(element.Raw))
			}
		case value.Get("server.name").Exists(), value.Get("name").Exists() && (value.Get("packages").IsArray() || value.Get("remotes").IsArray()):
			ok, items = true, append(items, json.RawMessage(value.Raw))
		}
	}
	for decoder := json.NewDecoder(bytes.NewReader(clean)); ; {
		var value json.RawMessage
		if err := decoder.Decode(&value); errors.Is(err, io.EOF) {
			return items, ok
		} else if err != nil {
			// A reply that was edited by hand may have comments or trailing commas.
			if standard := doc.Standard(clean); standard != nil {
				return savedReply(standard)
			}
			return nil, false
		}
		visit(gjson.ParseBytes(value), true)
	}
}

// A listing collects the latest version of each server. It applies the import's filters
// itself, because a saved reply is unfiltered and a registry may ignore them.
type listing struct {
	options Options
	// imported reports whether the corpus to merge with has a server.
	imported func(name string) bool
	order    []string
	latest   map[string]*item
	count    int
	unread   []Note
	// ready holds the entry, or the reason for skipping, that each server's latest version
	// gives.
	ready map[string]*batch
	taken int

	// These three maps hold only servers that the corpus already has. deleted holds their
	// deleted releases. unchanged holds a latest release that is older than UpdatedSince,
	// which is used only to replace a deleted one. asked marks the servers whose latest
	// release was fetched by name.
	deleted   map[string][]*item
	unchanged map[string]*item
	asked     map[string]bool
}

func newListing(o Options, imported func(name string) bool) *listing {
	return &listing{options: o, imported: imported, latest: map[string]*item{}, ready: map[string]*batch{},
		deleted: map[string][]*item{}, unchanged: map[string]*item{}, asked: map[string]bool{}}
}

func (l *listing) add(items []json.RawMessage) {
	for _, raw := range items {
		l.addItem(parseItem(raw))
	}
}

func (l *listing) addItem(it *item) {
	l.count++
	name := it.Server.Name
	updated, err := time.Parse(time.RFC3339, it.Meta.Official.UpdatedAt)
	tooOld := err == nil && updated.Before(l.options.UpdatedSince)
	switch {
	case name == "":
		l.unread = append(l.unread, Note{fmt.Sprintf("item %d", l.count), "it has no name"})
	case !l.options.matches(name):
	case it.deletedRelease():
		if l.imported(name) {
			l.deleted[name] = append(l.deleted[name], it)
		}
		// An earlier page may have listed this same release before it was deleted.
		if earlier := l.latest[name]; earlier != nil && earlier.Server.Version == it.Server.Version {
			l.taken -= len(l.ready[name].entries)
			l.latest[name], l.ready[name] = nil, &batch{}
		}
	case it.superseded():
	case tooOld && l.imported(name):
		l.unchanged[name] = it
	case !tooOld:
		l.offer(it)
	}
}

func (it *item) status() string {
	return strings.ToLower(cmp.Or(it.Meta.Official.Status, it.Server.Status))
}

func (it *item) superseded() bool {
	return it.Meta.Official.IsLatest != nil && !*it.Meta.Official.IsLatest
}

// deletedRelease reports whether only this release was deleted. When a whole server is
// deleted, the registry shows a deleted release that is still marked as the latest.
func (it *item) deletedRelease() bool {
	return it.status() == "deleted" && (it.superseded() || it.Meta.Official.IsLatest == nil && it.Server.Version != "")
}

// lackingReplacement names the imported servers that had a release deleted, and whose latest
// release is not known.
func (l *listing) lackingReplacement() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(l.deleted)), func(name string) bool {
		return l.latest[name] != nil || l.unchanged[name] != nil
	})
}

// replace finds a server's latest release among a search's results, and adds it to the
// listing.
func (l *listing) replace(name string, items []json.RawMessage) (found bool) {
	for _, raw := range items {
		if it := parseItem(raw); it.Server.Name == name && !it.superseded() && !it.deletedRelease() {
			l.offer(it)
			found = true
		}
	}
	return found
}

func parseItem(raw json.RawMessage) *item {
	it := &item{}
	err := json.Unmarshal(raw, it)
	server := gjson.GetBytes(raw, "server")
	if !server.Exists() {
		server, err = gjson.ParseBytes(raw), json.Unmarshal(raw, &it.Server)
	}
	it.Server.readToolHiveData(server)
	if mismatch, found := errors.AsType[*json.UnmarshalTypeError](err); found {
		it.malformed = cmp.Or(mismatch.Field, "item")
	}
	return it
}

// older reports whether a is an earlier release than b. It compares versions only if neither
// has the registry's isLatest field.
func older(a, b *item) bool {
	if a.Meta.Official.IsLatest != nil || b.Meta.Official.IsLatest != nil {
		return a.Meta.Official.IsLatest == nil
	}
	first, errA := semver.NewVersion(a.Server.Version)
	second, errB := semver.NewVersion(b.Server.Version)
	return errA == nil && errB == nil && first.LessThan(second)
}

// offer keeps an item unless a later version of its server is known.
func (l *listing) offer(it *item) {
	name := it.Server.Name
	if earlier := l.latest[name]; earlier != nil && older(it, earlier) {
		return
	}
	if earlier, listed := l.ready[name]; listed {
		l.taken -= len(earlier.entries)
	} else {
		l.order = append(l.order, name)
	}
	b := &batch{}
	switch {
	case it.status() == "deleted":
		b.deleted = []string{name}
	case it.malformed != "":
		b.skipped = []Note{{name, "its " + it.malformed + " has the wrong type"}}
	case it.status() == "deprecated":
		it.Server.convert(b, "registry", "deprecated")
	default:
		it.Server.convert(b, "registry")
	}
	// The packages and remotes are dropped to save memory, since the item is now needed only
	// to compare versions.
	it.Server.Packages, it.Server.Remotes = nil, nil
	l.latest[name], l.ready[name] = it, b
	l.taken += len(b.entries)
}

func (l *listing) full() bool { return l.options.enough(l.taken) }

func (l *listing) batch() *batch {
	all := &batch{skipped: l.unread}
	for _, name := range slices.Sorted(maps.Keys(l.deleted)) {
		if l.latest[name] == nil && l.unchanged[name] != nil {
			l.offer(l.unchanged[name])
		}
		switch {
		case l.latest[name] == nil && l.asked[name]:
			all.deleted = append(all.deleted, name)
		case l.latest[name] == nil || len(l.ready[name].entries) == 0:
			for _, release := range l.deleted[name] {
				all.deletedReleases = append(all.deletedReleases, release.asImported(l.latest[name] != nil))
			}
		}
	}
	for _, name := range l.order {
		b := l.ready[name]
		all.deleted = append(all.deleted, b.deleted...)
		// A server that had a release deleted is imported even past --limit, so that its entry
		// does not stay on the deleted release.
		if !l.options.enough(len(all.entries)) || len(l.deleted[name]) > 0 {
			all.entries, all.skipped = append(all.entries, b.entries...), append(all.skipped, b.skipped...)
			all.warnings = append(all.warnings, b.warnings...)
		}
	}
	return all
}

// asImported returns the fields by which an existing entry can be recognised as this deleted
// release. A remote's URL usually stays the same across releases, so it is left out if a later
// release may still use it.
func (it *item) asImported(latestKnown bool) *entry {
	b := &batch{}
	if it.Server.convert(b, "registry"); len(b.entries) == 0 {
		e := &entry{name: it.Server.Name}
		e.setText("version", it.Server.Version)
		return e
	}
	e := b.entries[0]
	if e.source() == "url" && !latestKnown && it.superseded() {
		return &entry{name: e.name}
	}
	source := e.source()
	e.fields = slices.DeleteFunc(e.fields, func(f field) bool { return f.key != source && f.key != "version" })
	return e
}
