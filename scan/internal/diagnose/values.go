package diagnose

import (
	"cmp"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/mcpsurvey/mcpsurvey/corpus/text"
)

// A Setting is a variable, a flag or a positional argument, with the value that
// the server was given for it. The name of a positional argument is empty.
type Setting struct{ Name, Value string }

const filler = "placeholder"

var faultsValue = lazy(`(?i)\b(must|should|expected|expects|needs?|requires?|required|valid|malformed|unknown|unsupported|does not exist|doesn't exist)\b`)

func findsFault(line string) bool {
	matches := func(pattern func() *regexp.Regexp) bool { return pattern().MatchString(line) }
	if isAsideOnly(line) || IsUsage(line) {
		return false
	}
	return matches(thrown) || matches(complaint) || matches(faultsValue) || matches(request)
}

// Blamed returns, by index, the settings that an error finds fault with, each with
// the passage that concerns it. An error that names none of them blames those whose
// values it quotes.
func Blamed(output string, settings []Setting) map[int]string {
	const passageLines = 8
	lines := meaningful(output)
	blamed := map[int]string{}
	for _, concerns := range []func(Setting, string) bool{Setting.namedIn, Setting.quotedIn} {
		for i, s := range settings {
			for at, line := range lines {
				// Validation libraries name a field on one line, and say what is wrong with it
				// on the next.
				faulted := findsFault(line) || fieldName().MatchString(line) && at+1 < len(lines) && findsFault(lines[at+1])
				if !faulted || !concerns(s, line) {
					continue
				}
				passage := lines[at:min(len(lines), at+passageLines)]
				if next := slices.IndexFunc(passage[1:], func(line string) bool { return namesAnother(line, s, settings) }); next >= 0 {
					passage = passage[:next+1]
				}
				blamed[i] += strings.Join(passage, "\n") + "\n"
			}
		}
		if len(blamed) > 0 {
			break
		}
	}
	return blamed
}

func namesAnother(line string, s Setting, settings []Setting) bool {
	return !s.namedIn(line) && slices.ContainsFunc(settings, func(other Setting) bool { return other.namedIn(line) })
}

// namedIn reports whether line names the setting, in any spelling. A name of several words may
// also lack its first, which is often a prefix that only the variable has.
func (s Setting) namedIn(line string) bool {
	name, said := asVariable(s.Name), "_"+asVariable(line)+"_"
	_, rest, _ := strings.Cut(name, "_")
	if strings.HasPrefix(s.Name, "-") && rest == "" {
		return strings.Contains(line, s.Name) || len(name) > 2 && strings.Contains(said, "_"+name+"_")
	}
	whole := name != "" && strings.Contains(said, "_"+name+"_")
	withoutPrefix := rest != "" && said == "_"+rest+"_" || strings.Contains(rest, "_") && strings.Contains(said, "_"+rest+"_")
	return whole || withoutPrefix
}

func (s Setting) quotedIn(line string) bool {
	if _, host, isURL := strings.Cut(s.Value, "://"); isURL {
		return strings.Contains(line, host)
	}
	// A message about an invalid URL often quotes nothing.
	return len(s.Value) > 3 && strings.Contains(line, s.Value) || wantsURL().MatchString(line) && !text.SecretName(s.Name)
}

// Values returns values of the shapes that a passage from Blamed asks for, the likeliest first.
func Values(passage string, s Setting) (values []string) {
	for _, shape := range []func(string, Setting) string{choice, dsn, exampleURL, joinedParts, existingPath, typedValue, sizedToken} {
		if value := shape(passage, s); value != "" && value != s.Value && !slices.Contains(values, value) {
			values = append(values, value)
		}
	}
	return values
}

const (
	quoteMark   = "[\"'`]"
	listedValue = quoteMark + `?(\w[\w.-]*)` + quoteMark + `?`
)

var (
	listOfChoices = lazy(`(?i)(?:one of(?: the following| these)?(?: \w+s)?|(?:must|should|can only) be(?: set to)?(?: either)?|expected(?: either)?|\buse|choose from|` +
		`(?:choices|options|values|(?:valid|allowed|supported|possible|accepted|available)(?: \w+s)?)(?: are| is)?"?)` +
		`[\s:=\[({<*•-]+` + listedValue + `(?:\s*[,|]\s*|,? or |\n[*•-] )` + listedValue + `|[(<{](\w[\w.-]*) ?\| ?\w`)
	notAChoice = "set provided defined specified configured given present string number url a an the"
)

// choice takes the first of a list of choices. A positional argument gets none,
// because its choices are often subcommands such as init or delete.
func choice(passage string, s Setting) string {
	for _, match := range listOfChoices().FindAllStringSubmatch(passage, -1) {
		first := match[1] + match[3]
		switch {
		case s.Name == "", text.OneOf(strings.ToLower(first), notAChoice), first == s.Name:
		case strings.Contains(passage, "stdio"):
			return "stdio"
		default:
			return first
		}
	}
	return ""
}

var dsnScheme = lazy(`\b(postgres(?:ql)?|mysql|mariadb|mongodb|rediss?|sqlserver|mssql|clickhouse|amqps?|bolt|neo4j)://`)

// dsn returns a database connection string. It prefers an in-memory database, since only that
// needs no service.
func dsn(passage string, _ Setting) string {
	if strings.Contains(passage, "sqlite:/") {
		return "sqlite:///:memory:"
	}
	if example := dsnScheme().FindStringSubmatch(passage); example != nil {
		return example[1] + "://localhost/" + filler
	}
	return ""
}

var (
	webAddress   = lazy(`(?:https?|wss?)://[\w<{\[*][\w<>{}\[\]*$./:@~-]*`)
	blank        = lazy(`<[^>]*>|\$?\{[^}]*\}|\[[^\]]*\]|\*`)
	exampleCue   = lazy(`(?i)\b(e\.?g|example|like|format|form|pattern|such as|expected|must|should)\b|=\W?$`)
	referenceCue = lazy(`(?i)\b(see|visit|docs?|documentation|information|at|from|got|received)\W*$`)
	domainSuffix = lazy(`(?i)\b(?:end(?:s|ing)? (?:with|in)|contain|include|suffix|domain)\W+\*?\.?((?:[a-z0-9-]+\.)+[a-z]{2,})\b`)
	wantsURL     = lazy(`(?i)\b(invalid|valid|malformed|absolute) ur[il]\b|\bur[il] scheme\b|\bmissing (protocol|scheme)\b|(start|begin) with\W+https?\b`)
)

// exampleURL returns the URL that an error gives as an example, with its blanks filled in. It
// skips links to documentation.
func exampleURL(passage string, s Setting) string {
	for _, at := range webAddress().FindAllStringIndex(passage, -1) {
		before, address := passage[:at[0]], strings.TrimRight(passage[at[0]:at[1]], ".:")
		isExample := blank().MatchString(address) || exampleCue().MatchString(before) && !referenceCue().MatchString(before)
		if isExample && !strings.Contains(address, filler) {
			return blank().ReplaceAllString(address, filler)
		}
	}
	switch suffix := domainSuffix().FindStringSubmatch(passage); {
	case suffix != nil && text.OneOf(lastWord(asVariable(s.Name)), "HOST HOSTNAME DOMAIN"):
		return filler + "." + suffix[1]
	case suffix != nil:
		return "https://" + filler + "." + suffix[1]
	case wantsURL().MatchString(passage):
		return Placeholder("URL")
	}
	return ""
}

var (
	partsFormat = lazy(`(?i)(?:\b(?:format|form|as|like|be|e\.g\.|example|expected)\b(?: is| of)?\W{1,4}|=\W?|["'<])((?:[<{\[]?[a-z][\w-]*[>}\]]?[/@])*[<{\[]?[a-z][\w-]*[>}\]]?(?::[<{\[]?[a-z][\w-]*[>}\]]?)+)`)
	partName    = lazy(`[^:/@]+`)
)

// joinedParts makes up a value in a format that the error shows, such as name:secret.
func joinedParts(passage string, _ Setting) string {
	if match := partsFormat().FindStringSubmatch(passage); match != nil {
		return partName().ReplaceAllString(match[1], filler)
	}
	return ""
}

var (
	pathIsMissing = lazy(`(?i)\b(ENOENT|ENOTDIR|EISDIR|no such file|(does not|doesn't|must) exist|existing (file|dir|folder|path)|(is )?not an? (valid )?(file|dir|folder)|is a directory|absolute path|` +
		`(file|directory|folder|path)\b.{0,80}\bnot found|FileNotFound|(cannot|could not|unable to|failed to) (find|open|read|access))`)
	wantsFolder   = lazy(`(?i)\b(dir|directory|folder|root|workspace|vault|repo|repository|ENOTDIR|scandir)\b`)
	fileExtension = lazy(`(?i)\b(json|ya?ml|toml|pem|csv|sqlite|db)\b`)
	pathInHome    = lazy(`(?:/throwaway/home|~)/(\.?\w[\w./-]*)`)
)

// existingPath returns a path that FilesFor will have created.
func existingPath(passage string, s Setting) string {
	if !pathIsMissing().MatchString(passage) {
		return ""
	}
	about := strings.Join(text.Words(s.Name), " ") + " " + strings.NewReplacer("file or directory", "", "s a directory", "").Replace(passage)
	if wantsFolder().MatchString(about) {
		return home + filler + "-folder/"
	}
	return home + filler + "." + cmp.Or(strings.ToLower(fileExtension().FindString(about)), "json")
}

const home = "/throwaway/home/"

// FilesFor returns the file to create, relative to the server's home, if a value from Values needs one.
func FilesFor(value string) []string {
	if name, inHome := strings.CutPrefix(value, home); inHome {
		return []string{name}
	}
	return nil
}

// MissingFiles returns the paths in the server's own home that an error says must
// exist, relative to that home. The name of a folder ends in a slash.
func MissingFiles(output string) (names []string) {
	const maxFiles = 4
	for _, line := range meaningful(output) {
		if !pathIsMissing().MatchString(line) || isAsideOnly(line) {
			continue
		}
		for _, match := range pathInHome().FindAllStringSubmatch(line, maxFiles) {
			name := path.Clean(strings.TrimRight(match[1], "."))
			if !fs.ValidPath(name) {
				continue
			}
			if !strings.Contains(path.Base(name)[1:], ".") && wantsFolder().MatchString(strings.ReplaceAll(line, "file or directory", "")) {
				name += "/"
			}
			if len(names) < maxFiles && !slices.Contains(names, name) {
				names = append(names, name)
			}
		}
	}
	return names
}

var typedValues = []struct {
	asked func() *regexp.Regexp
	value string
}{
	{lazy(`(?i)\b[ug]uid\b`), "00000000-0000-4000-8000-000000000000"},
	{lazy(`(?i)\b(valid|a) boolean\b`), "false"},
	{lazy(`(?i)\b(an?|valid|positive|expected) (integer|number|port)\b|\bnumeric\b|\bfor int\(\)|\bto float\b|\binvalid int\b`), "1024"},
	{lazy(`(?i)valid e-?mail`), Placeholder("EMAIL")},
	{lazy(`(?i)valid json\b|\bJSONDecodeError|\bJSON (object|string)`), "{}"},
}

func typedValue(passage string, _ Setting) string {
	for _, typed := range typedValues {
		if typed.asked().MatchString(passage) {
			return typed.value
		}
	}
	return ""
}

var (
	wantsPrefix = lazy(`(?i)\b(?:(?:start|begin)(?:s|n?ing)? with|prefix(?:ed with)?)\W+([\w.-]*[\w-])`)
	wantsLength = lazy(`(?i)\b(\d{1,3})[ -](?:hex\w* )?(char|digit|byte)`)
)

// sizedToken makes up a credential with the prefix and the length that are asked for.
func sizedToken(passage string, _ Setting) string {
	var prefix string
	if match := wantsPrefix().FindStringSubmatch(passage); match != nil && !strings.HasPrefix(match[1], "http") {
		prefix = match[1]
	}
	hexadecimal := prefix == "0x" || strings.Contains(strings.ToLower(passage), "hex")
	length := 0
	if match := wantsLength().FindStringSubmatch(passage); match != nil {
		if length, _ = strconv.Atoi(match[1]); hexadecimal && strings.EqualFold(match[2], "byte") {
			length *= 2
		}
	}
	switch {
	case hexadecimal:
		return prefix + strings.Repeat("1", cmp.Or(length, 64))
	case length > 0:
		return (prefix + strings.Repeat(filler, length))[:length]
	case prefix != "":
		return prefix + filler
	}
	return ""
}
