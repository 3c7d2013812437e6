package corpus

import (
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"

	"golang.org/x/text/unicode/norm"

	"github.com/mcpsurvey/mcpsurvey/corpus/text"
)

// Selection narrows a corpus. The zero value selects everything.
type Selection struct {
	// If Only is not empty, an entry must have one of its names. If Tags is not empty, an
	// entry must have one of its tags.
	Only, Tags []string
	// Shard counts from 0. If Shards is 0, the selection is not split.
	Shard, Shards int
}

// Select returns the chosen entries in the corpus's order. A name or tag that
// no entry has is an error; a shard with no entries is not.
func (c *Corpus) Select(s Selection) ([]Entry, error) {
	if s.Shard < 0 || s.Shards < 0 || s.Shard >= max(s.Shards, 1) {
		return nil, fmt.Errorf("there is no shard %d of %d; shards count from 0", s.Shard, s.Shards)
	}
	// The loader keeps names and tags in Unicode's composed form.
	s.Only, s.Tags = convertAll(s.Only, norm.NFC.String), convertAll(s.Tags, norm.NFC.String)
	var names, tags []string
	var chosen []Entry
	for _, e := range c.Entries {
		names, tags = append(names, e.Name), append(tags, e.Tags...)
		named := len(s.Only) == 0 || slices.Contains(s.Only, e.Name)
		tagged := len(s.Tags) == 0 || slices.ContainsFunc(e.Tags, func(tag string) bool { return slices.Contains(s.Tags, tag) })
		if named && tagged {
			chosen = append(chosen, e)
		}
	}
	if err := errors.Join(unknown("is named", s.Only, names), unknown("has the tag", s.Tags, distinct(tags))); err != nil {
		return nil, err
	}
	if len(chosen) == 0 {
		return nil, errors.New("none of the named servers has one of those tags; select by name or by tag alone")
	}
	return slices.DeleteFunc(chosen, func(e Entry) bool { return s.Shards > 0 && shardOf(e.Name, s.Shards) != s.Shard }), nil
}

func unknown(relation string, asked, known []string) error {
	var problems []error
	for _, word := range asked {
		if !slices.Contains(known, word) {
			problems = append(problems, fmt.Errorf(`no server in the corpus %s "%s"%s`, relation, text.Line(word), didYouMean(word, known)))
		}
	}
	return errors.Join(problems...)
}

// shardOf assigns an entry to a shard by its name. The result must never change, because
// shards that different releases scanned are merged.
func shardOf(name string, shards int) int {
	sum := sha256.Sum256([]byte(name))
	return int(binary.BigEndian.Uint64(sum[:]) % uint64(shards))
}
