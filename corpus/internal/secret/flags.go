package secret

import (
	"path"
	"strings"

	"github.com/mcpsurvey/mcpsurvey/corpus/text"
)

// passwordFlags reads a command word by word to find passwords that follow one-letter flags. A
// flag such as -p more often takes a port, a package or a profile. It is taken for a password
// only if the program is known to use it so, or other signs such as a user name suggest it.
type passwordFlags struct {
	// flag is the program's password flag, or "" if the program is not known.
	flag string
	// joinedOnly is true if the password must be joined to the flag, as in mysql's -pSECRET.
	// The flag on its own then makes the program prompt.
	joinedOnly bool
	// container is true for docker and podman, where "-u a:b" gives a user and a group, and no
	// password.
	container bool
	sawUser   bool
	previous  string
}

// next takes the next word of the command. It returns the index in that word at which a
// password starts, or -1.
func (f *passwordFlags) next(word string) int {
	previous := f.previous
	f.previous = word
	isFlag := strings.HasPrefix(word, "-")
	afterUser := previous == "-u" || previous == "-U" || previous == "--user" || previous == "--username" || previous == "--proxy-user"
	switch {
	case f.flag != "" && previous == f.flag && !f.joinedOnly && !isFlag:
		return 0
	case f.flag != "" && len(word) > 2 && strings.HasPrefix(word, f.flag) && (f.joinedOnly || !plainWord(word[1:])):
		return 2
	case afterUser && !isFlag:
		user, _, hasPassword := strings.Cut(word, ":")
		if hasPassword && !f.container && !strings.Contains(word, "://") && !strings.ContainsAny(user, "${ ") && len(user) > 1 {
			return len(user) + 1
		}
		// In "python -u server.py", the word after -u is a script and not a user name.
		f.sawUser = !f.container && !strings.ContainsAny(word, `/\`) && path.Ext(word) != ".py"
	case strings.HasPrefix(word, "--user=") || strings.HasPrefix(word, "--username="):
		if at := strings.IndexByte(word, ':'); at >= 0 && !f.container && !strings.Contains(word, "$") {
			return at + 1
		}
		f.sawUser = !f.container
	case strings.HasPrefix(word, "-u") && len(word) > 2 && !strings.HasPrefix(word, "-ur") || word == "-uroot":
		f.sawUser = !f.container
	case f.flag == "" && previous == "-p" && f.sawUser && !isFlag && !portOrPath(word):
		return 0
	case f.flag == "" && len(word) > 2 && strings.HasPrefix(word, "-p") && !portOrPath(word[2:]):
		name, _, assigns := strings.Cut(word[1:], "=")
		known := text.OneOf(name, "port path profile project proxy protocol plugin prefix pretty print0 pass passwd password pwd")
		// A word such as -pageSize is a long flag, and not -p with a password. A password of
		// letters alone more often starts with a capital.
		camelCase := len(name) > 1 && plainWord(name[:2]) && plainWord(strings.ToLower(name))
		if longFlag := known || camelCase && (assigns || !f.sawUser); !longFlag {
			return 2
		}
	case !isFlag:
		f.program(strings.TrimSuffix(strings.ToLower(word[strings.LastIndexAny(word, `/\`)+1:]), ".exe"))
	}
	return -1
}

func (f *passwordFlags) program(name string) {
	switch {
	case text.OneOf(name, "mysql mysqldump mysqladmin mysqlsh mysqlimport mysqlcheck mariadb mariadb-dump mariadb-admin"):
		f.flag, f.joinedOnly = "-p", true
	case text.OneOf(name, "mongo mongosh mongodump mongorestore mongoexport mongoimport sshpass cypher-shell cqlsh"):
		f.flag, f.joinedOnly = "-p", false
	case text.OneOf(name, "redis-cli valkey-cli"):
		f.flag, f.joinedOnly = "-a", false
	case text.OneOf(name, "sqlcmd bcp mosquitto_pub mosquitto_sub"):
		f.flag, f.joinedOnly = "-P", false
	case text.OneOf(name, "docker podman"):
		f.container = true
	case name == "login", name == "curl":
		f.container = false
	}
}

func plainWord(s string) bool { return strings.Trim(s, "abcdefghijklmnopqrstuvwxyz-_") == "" }

func portOrPath(s string) bool {
	return strings.Trim(strings.TrimSuffix(strings.TrimSuffix(s, "/tcp"), "/udp"), "0123456789.:=") == "" ||
		strings.Contains(s, "{port}") || strings.HasPrefix(s, "/") || strings.HasPrefix(s, "./") || strings.HasPrefix(s, "~/")
}

// shellWord matches a separator between commands, a plain word, or a quoted word that contains
// no command substitution. A one-letter flag may be joined to a quoted word.
var shellWord = text.LazyRegexp(`[;&|()\n` + "`" + `]|(-[A-Za-z])?(?:'([^'\n]*)'|"((?:[^"\n$` + "`" + `]|\$[^("])*)")|[^\s;&|()<>"'` + "`" + `]+`)

// flagPasswords applies passwordFlags to each command of a shell line.
func flagPasswords(s string) (spans []span) {
	if !strings.Contains(s, " -") {
		return nil
	}
	var flags passwordFlags
	var visit func(offset int, line string)
	visit = func(offset int, line string) {
		for _, m := range shellWord().FindAllStringSubmatchIndex(line, -1) {
			start, end, flag := m[0], m[1], ""
			if m[2] >= 0 {
				flag = line[m[2]:m[3]]
			}
			inQuotes := m[4] >= 0 || m[6] >= 0
			if inQuotes {
				start, end = max(m[4], m[6]), max(m[5], m[7])
			} else if strings.ContainsAny(line[start:end], ";&|()\n`") {
				flags = passwordFlags{}
				continue
			}
			if at := flags.next(flag + line[start:end]); at >= len(flag) && start+at-len(flag) < end {
				spans = append(spans, span{offset + start + at - len(flag), offset + end, password})
			} else if inQuotes && strings.Contains(line[start:end], " -") {
				// The quoted text may be a command of its own, as in sh -c "mysql -pPW".
				visit(offset+start, line[start:end])
			}
		}
	}
	visit(0, s)
	return spans
}
