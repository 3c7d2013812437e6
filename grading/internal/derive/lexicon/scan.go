package lexicon

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// maxWordBytes is the length of the longest word that is looked up. No vocabulary needs longer
// ones.
const maxWordBytes = 48

// Name splits an identifier in any casing into tokens, reusing buf.
func (l *Lexicon) Name(buf []Token, s string) []Token {
	tokens := buf[:0]
	for i := 0; i < len(s); {
		r, size := utf8.DecodeRuneInString(s[i:])
		switch {
		case scriptOf(r) != Latin:
			tokens, i = l.unspaced(tokens, s, i, Token{})
		case isWordRune(r):
			end := namePartEnd(s, i)
			tokens = append(tokens, Token{Start: int32(i), End: int32(end), Symbol: isDigit(s[i])})
			l.lookUp(&tokens[len(tokens)-1], s[i:end])
			i = end
		default:
			i += size
		}
	}
	return joinPhrases(tokens)
}

// namePartEnd ends a word at a separator, between letters and digits, or at a
// change of case as in "getHTTPStatus". The plural of "listURLs" stays whole.
func namePartEnd(s string, start int) int {
	last, size := utf8.DecodeRuneInString(s[start:])
	i := start + size
	for ; i < len(s); i += size {
		var r rune
		r, size = utf8.DecodeRuneInString(s[i:])
		if !isWordRune(r) || scriptOf(r) != Latin || isDigit(s[i]) != isDigit(s[start]) {
			break
		}
		if isUpper(s[i]) {
			if !unicode.IsUpper(last) {
				break
			}
			if i+1 < len(s) && isLower(s[i+1]) && (s[i+1] != 's' || i+2 < len(s) && isLower(s[i+2])) {
				break
			}
		}
		last = r
	}
	return i
}

// prose holds the state of a scan over running text.
type prose struct {
	s string
	// next collects the punctuation that precedes the next token.
	next      Token
	depth     int
	quote     rune
	lineStart bool
}

// Text splits prose into tokens, reusing buf. The first token's Gap is Sentence.
func (l *Lexicon) Text(buf []Token, s string) []Token {
	tokens := buf[:0]
	p := prose{s: s, next: Token{Gap: Sentence}, lineStart: true}
	for i := 0; i < len(s); {
		if s[i] == ' ' {
			i++
			continue
		}
		if end := pathEnd(s, i); end > i {
			path := p.next
			path.Start, path.End, path.Symbol, path.Class, path.Aside = int32(i), int32(end), true, File|Durable, p.depth > 0 || p.quote != 0
			tokens, i, p.next, p.lineStart = append(tokens, path), end, Token{}, false
			continue
		}
		r, size := utf8.DecodeRuneInString(s[i:])
		if !isWordRune(r) {
			i = p.punctuation(r, i, i+size)
			continue
		}
		if p.lineStart {
			if end := listNumberEnd(s, i); end > i {
				p.end(Bullet)
				i = end
				continue
			}
			if !isLower(s[i]) || p.next.Gap == Colon || startsEntry(s[i:]) {
				p.end(Sentence)
			}
		}
		p.next.Aside = p.depth > 0 || p.quote != 0
		if scriptOf(r) != Latin {
			tokens, i = l.unspaced(tokens, s, i, p.next)
		} else {
			tokens = append(tokens, p.next)
			i = l.spaced(&tokens[len(tokens)-1], s, i)
		}
		p.next, p.lineStart = Token{}, false
	}
	return joinPhrases(tokens)
}

// pathEnd returns the end of a relative or home path, such as ./out/a.md, that starts
// at i. It returns i if there is none. The dots in a path must not end the sentence.
func pathEnd(s string, i int) int {
	if s[i] != '.' && s[i] != '~' || !strings.HasPrefix(strings.TrimPrefix(s[i+1:], "."), "/") {
		return i
	}
	path := s[i:]
	if end := strings.IndexAny(path, " \t\r\n\"'`),"); end >= 0 {
		path = path[:end]
	}
	return i + max(1, len(strings.TrimRight(path, ".;:")))
}

func (p *prose) gap(g Gap) { p.next.Gap = max(p.next.Gap, g) }

// end closes a sentence, and with it any bracket or quote left open.
func (p *prose) end(g Gap) {
	p.gap(g)
	p.depth, p.quote = 0, 0
}

// punctuation records the punctuation mark r, which occupies s[i:after], and returns the
// offset at which the scan continues.
func (p *prose) punctuation(r rune, i, after int) int {
	spaceBefore := i == 0 || p.s[i-1] <= ' '
	spaceAfter := after == len(p.s) || p.s[after] <= ' '
	switch r {
	case '\n':
		if p.lineStart {
			p.end(Sentence)
		}
		p.lineStart = true
	case '.', '!', '?', ';', '。', '！', '？', '；':
		if p.depth > 0 || p.quote != 0 {
			p.gap(Comma)
		} else if spaceAfter || r != '.' || !spaceBefore {
			p.gap(Sentence)
		}
	case ',', '，', '、':
		p.gap(Comma)
	case ':', '：', '—', '–', '→', '=':
		p.gap(Colon)
	case '/', '|', '&', '+':
		p.gap(Slash)
	case '-', '*', '•':
		switch {
		case p.lineStart && spaceAfter:
			p.end(Bullet)
		case r == '-' && spaceBefore && spaceAfter:
			p.gap(Colon)
		case r == '-' && !spaceBefore:
			p.gap(Hyphen)
		}
	case '(', '[', '{', '（', '【', '「':
		p.depth++
	case ')', ']', '}', '）', '】', '」':
		p.depth = max(0, p.depth-1)
	case '<':
		// A tag such as <usecase> is skipped. It ends the sentence if it starts a line or is a
		// closing tag.
		if n := strings.IndexAny(p.s[after:min(len(p.s), after+32)], "> "); n > 0 && p.s[after+n] == '>' {
			if spaceBefore && p.lineStart || p.s[after] == '/' {
				p.end(Sentence)
			}
			return after + n + 1
		}
	case '"', '`', '\'', '“', '”':
		if r == '”' || r == p.quote {
			p.quote = 0
		} else if p.quote == 0 && (r != '\'' || spaceBefore || !isLower(p.s[i-1])) {
			p.quote = r
		}
	}
	return after
}

// startsEntry recognises a line such as "limit: ..." or "limit (int): ...".
func startsEntry(line string) bool {
	rest := strings.TrimLeftFunc(line[:min(len(line), maxWordBytes)], func(r rune) bool { return r == '_' || isWordRune(r) })
	return strings.HasPrefix(rest, ":") || strings.HasPrefix(rest, " (") && strings.Contains(rest, "):")
}

// listNumberEnd returns the offset just after a list number, such as "1." or "2)", that starts
// at i. It returns i if there is none.
func listNumberEnd(s string, i int) int {
	end := i
	for end < len(s) && isDigit(s[end]) {
		end++
	}
	if end > i && end+1 < len(s) && (s[end] == '.' || s[end] == ')') && s[end+1] == ' ' {
		return end + 1
	}
	return i
}

// spaced reads the word at start into t and returns the offset of its end. It is for scripts
// that put spaces between words. An identifier such as delete_user becomes one symbol token
// and not a verb, because in prose it usually names another tool.
func (l *Lexicon) spaced(t *Token, s string, start int) int {
	i := start
	t.Symbol = isDigit(s[start])
	for i < len(s) {
		c := s[i]
		if isLower(c) || isDigit(c) {
			i++
			continue
		}
		r, size := utf8.DecodeRuneInString(s[i:])
		if isWordRune(r) && scriptOf(r) == Latin {
			i += size
			continue
		}
		inside := i+1 < len(s) && (isLower(s[i+1]) || isDigit(s[i+1]))
		if strings.HasPrefix(s[i:], "://") {
			for t.Symbol, t.Class = true, URL; i < len(s) && s[i] > ' ' && s[i] < utf8.RuneSelf && !strings.ContainsRune(`)"',`+"`", rune(s[i])); {
				i++
			}
		}
		if c != '_' && (c != '.' || !inside) {
			break
		}
		t.Symbol = true
		i++
	}
	t.Start, t.End = int32(start), int32(i)
	switch word := s[start:i]; {
	case strings.EqualFold(word, "e.g") || word == "i.e":
		t.Symbol, t.Class = false, Subordinator
		return min(i+1, len(s))
	case !t.Symbol:
		l.lookUp(t, word)
	}
	for _, ending := range [...]string{"'s", "'t", "’s", "’t"} {
		if end := i + len(ending); i < len(s) && s[i] == ending[0] && strings.HasPrefix(s[i:], ending) && (end == len(s) || !isLower(s[end])) {
			return end
		}
	}
	return i
}

// unspaced reads one token at i, in a script that puts no spaces between words. It takes the
// longest known word there. If none is known it takes one character, which is merged with the
// previous token if that is unknown too.
func (l *Lexicon) unspaced(tokens []Token, s string, i int, t Token) ([]Token, int) {
	first, size := utf8.DecodeRuneInString(s[i:])
	t.Start, t.End, t.Script, t.Foreign = int32(i), int32(i+size), scriptOf(first), true
	for n, end := l.maxWordRunes[first], i; n > 0 && end < len(s); n-- {
		_, size := utf8.DecodeRuneInString(s[end:])
		end += size
		if e := l.foreign[s[i:end]]; e != nil {
			t.base, t.End = e, int32(end)
		}
	}
	if t.base != nil {
		t.translate(t.base)
	} else if n := len(tokens) - 1; n >= 0 && tokens[n].base == nil && tokens[n].Script == t.Script && tokens[n].End == t.Start {
		tokens[n].End = t.End
		return tokens, int(t.End)
	}
	return append(tokens, t), int(t.End)
}

func isLower(c byte) bool { return 'a' <= c && c <= 'z' }
func isUpper(c byte) bool { return 'A' <= c && c <= 'Z' }
func isDigit(c byte) bool { return '0' <= c && c <= '9' }

func isWordRune(r rune) bool {
	if r < utf8.RuneSelf {
		return isLower(byte(r)) || isUpper(byte(r)) || isDigit(byte(r))
	}
	return scriptOf(r) != Latin || unicode.IsLetter(r) || 0x300 <= r && r <= 0x36f
}

func scriptOf(r rune) Script {
	switch {
	case r < 0x3041:
		return Latin
	case r <= 0x30ff, 0xac00 <= r && r <= 0xd7a3:
		return VerbLast
	case 0x3400 <= r && r <= 0x9fff:
		return Han
	}
	return Latin
}

// fold appends word to a buffer, in lower case and without western European accents, since
// authors often leave those out.
func fold(to []byte, word string) []byte {
	const plain = "aaaaaaaceeeeiiiidnooooo/ouuuuy" // U+00E0 onwards
	for _, r := range word {
		if r < utf8.RuneSelf {
			if isUpper(byte(r)) {
				r += 'a' - 'A'
			}
			to = append(to, byte(r))
		} else if r = unicode.ToLower(r); 0xe0 <= r && int(r) < 0xe0+len(plain) {
			to = append(to, plain[r-0xe0])
		} else if r < 0x300 || r > 0x36f {
			to = utf8.AppendRune(to, r)
		}
	}
	return to
}

func foldString(term string) string {
	for _, r := range term {
		if 'A' <= r && r <= 'Z' || r >= utf8.RuneSelf && scriptOf(r) == Latin {
			return string(fold(nil, term))
		}
	}
	return term
}
