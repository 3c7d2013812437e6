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
	replace *strings.Replacer

	mu                sync.Mutex
	secrets, settings []string
	// These functions are built from the two lists above. Each is nil while it would mask
	// nothing.
	maskSecrets, maskAll func(string) string
}

// New returns a Scrubber that masks the secrets. pairs holds old and new strings in turn, as
// for strings.NewReplacer.
func New(secrets []string, pairs ...string) *Scrubber {
	s := &Scrubber{}
	if len(pairs) > 0 {
		s.replace = strings.NewReplacer(pairs...)
	}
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
	before := len(*list)
	for _, value := range values {
		if !slices.Contains(*list, value) {
			*list = append(*list, value)
		}
	}
	if len(*list) > before {
		s.maskSecrets, s.maskAll = nil, nil
	}
}

// cleaner returns a function that cleans a string, or nil if nothing would change.
func (s *Scrubber) cleaner(settingsToo bool) func(string) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.maskAll == nil && len(s.secrets)+len(s.settings) > 0 {
		s.maskAll = text.Redactor(slices.Concat(s.secrets, s.settings))
		if len(s.secrets) > 0 {
			s.maskSecrets = text.Redactor(s.secrets)
		}
	}
	mask := s.maskSecrets
	if settingsToo {
		mask = s.maskAll
	}
	switch {
	case s.replace == nil:
		return mask
	case mask == nil:
		return s.replace.Replace
	}
	return func(in string) string { return s.replace.Replace(mask(in)) }
}

// Text masks secrets and settings. It is meant for logs and errors.
func (s *Scrubber) Text(in string) string {
	if clean := s.cleaner(true); clean != nil {
		return clean(in)
	}
	return in
}

// Published masks secrets but not settings. It is meant for what a server tells every client,
// such as its instructions.
func (s *Scrubber) Published(in string) string {
	if clean := s.cleaner(false); clean != nil {
		return clean(in)
	}
	return in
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
	clean := s.cleaner(false)
	if clean == nil {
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
		if cleaned := clean(plain); cleaned != plain {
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
