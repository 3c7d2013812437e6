// Package scrub cleans a server's text and JSON. It masks secrets, and replaces the paths and
// ports that differ from one launch to the next.
package scrub

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"
	"sync"

	"github.com/tidwall/gjson"

	"github.com/mcpsurvey/mcpsurvey/corpus/text"
)

// Scrubber cleans the output of one server. It is safe for concurrent use.
type Scrubber struct {
	replace  *strings.Replacer
	hasPairs bool

	mu                sync.Mutex
	secrets, settings []string
	// These functions are built from the two lists above. They are nil until they are needed,
	// because a server may set many cookies in a row.
	maskSecrets, maskAll func(string) string
}

// New returns a Scrubber that masks the secrets. pairs holds old and new strings in turn, as
// for strings.NewReplacer.
func New(secrets []string, pairs ...string) *Scrubber {
	s := &Scrubber{replace: strings.NewReplacer(pairs...), hasPairs: len(pairs) > 0}
	s.Add(secrets...)
	return s
}

// Add masks more secrets from now on, such as a token that a capture obtained.
func (s *Scrubber) Add(secrets ...string) { s.add(&s.secrets, secrets) }

// AddSettings masks values that are private but are not credentials. Only Text masks them.
// They stay in a tool's text, because they are often plain words and a tool is graded by its
// words.
func (s *Scrubber) AddSettings(values ...string) { s.add(&s.settings, values) }

// AddCookie masks the value of a cookie that a server set: as a secret if its
// name or its digits make it look like one, and otherwise as a setting.
func (s *Scrubber) AddCookie(name, value string) {
	const minIDLength = 16
	if text.SecretName(name) || strings.Contains(strings.ToLower(name), "sess") || strings.HasSuffix(strings.ToLower(name), "sid") ||
		len(value) >= minIDLength && strings.ContainsAny(value, "0123456789") {
		s.Add(value)
	} else {
		s.AddSettings(value)
	}
}

func (s *Scrubber) add(list *[]string, values []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, value := range values {
		if !slices.Contains(*list, value) {
			*list, s.maskAll = append(*list, value), nil
		}
	}
}

// masks returns the functions for the secrets and settings that are known so far.
func (s *Scrubber) masks() (maskSecrets, maskAll func(string) string, hasSecrets bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.maskAll == nil {
		s.maskSecrets, s.maskAll = text.Redactor(s.secrets), text.Redactor(slices.Concat(s.secrets, s.settings))
	}
	return s.maskSecrets, s.maskAll, len(s.secrets) > 0
}

// Text masks secrets and settings. It is meant for logs and errors.
func (s *Scrubber) Text(in string) string {
	_, mask, _ := s.masks()
	return s.replace.Replace(mask(in))
}

// Published masks secrets but not settings. It is meant for what a server tells every client,
// such as its instructions.
func (s *Scrubber) Published(in string) string {
	mask, _, _ := s.masks()
	return s.replace.Replace(mask(in))
}

// Margin returns how many bytes to drop next to a place where text was cut. Those bytes could
// be part of a secret that can no longer be recognised.
func (s *Scrubber) Margin() (margin int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, value := range slices.Concat(s.secrets, s.settings) {
		margin = max(margin, len(`\\u0000`)*len(value))
	}
	return margin
}

// JSON cleans each key, string and number of a valid document as Published
// does, however it is escaped. The rest stays byte for byte.
func (s *Scrubber) JSON(doc string) string {
	if _, _, hasSecrets := s.masks(); !hasSecrets && !s.hasPairs {
		return doc
	}
	var out strings.Builder
	copied := 0
	var visit func(value gjson.Result)
	visit = func(value gjson.Result) {
		plain := value.Raw
		switch value.Type {
		case gjson.JSON:
			value.ForEach(func(key, child gjson.Result) bool {
				visit(key)
				visit(child)
				return true
			})
			return
		case gjson.String:
			plain = value.Str
		case gjson.True, gjson.False, gjson.Null:
			return
		}
		if cleaned := s.Published(plain); cleaned != plain {
			out.WriteString(doc[copied:value.Index])
			out.Write(encode(cleaned))
			copied = value.Index + len(value.Raw)
		}
	}
	root := gjson.Parse(doc)
	root.Index = strings.Index(doc, root.Raw)
	visit(root)
	if copied == 0 {
		return doc
	}
	return out.String() + doc[copied:]
}

func encode(s string) []byte {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(s) // a string always encodes
	return bytes.TrimSpace(out.Bytes())
}
