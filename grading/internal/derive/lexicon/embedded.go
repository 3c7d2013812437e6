package lexicon

import (
	_ "embed"
	"encoding/json"
)

// builtInJSON holds the files in vocabulary/, converted to JSON, in the order of their names.
// Decoding the TOML at start would more than double the time that every run spends loading.
// "make vocabulary" rewrites this file, and a test checks that it is up to date.
//
//go:embed vocabulary.json
var builtInJSON []byte

func (b *builder) builtIn() error {
	var documents []map[string]any
	if err := json.Unmarshal(builtInJSON, &documents); err != nil {
		return err
	}
	b.name = "the built-in vocabulary"
	for _, document := range documents {
		b.document(document)
	}
	return nil
}
