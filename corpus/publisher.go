package corpus

import (
	"net/url"
	"strings"

	"github.com/mcpsurvey/mcpsurvey/corpus/internal/doc"
	"github.com/mcpsurvey/mcpsurvey/corpus/text"
)

var mailAddress = text.LazyRegexp(`^(?:mailto:)?[^\s@:<>"]+@[^\s@:<>"/]+\.[^\s@:<>"/]+$`)

func (l *loader) readPublisher(table *doc.Node) {
	l.subject = "[publisher]"
	for _, field := range table.Fields() {
		switch v := (value{field, l}); field.Key {
		case "title":
			l.corpus.Publisher.Title = strings.TrimSpace(v.label())
		case "name":
			l.corpus.Publisher.Name = strings.TrimSpace(v.label())
		case "contact":
			l.corpus.Publisher.Contact = v.contact()
		default:
			l.unknownKey(field, []string{"title", "name", "contact"})
		}
	}
}

// contact reads a web or mail address. It is published as a link, so it must not hold a script
// or a password.
func (v value) contact() string {
	s := strings.TrimSpace(v.label())
	if s != "" && !isWebPage(s) && !mailAddress().MatchString(s) {
		v.fail("is not a web or mail address; write one such as https://example.org/dispute or disputes@example.org")
	}
	return s
}

// repository reads a web address. It is published as a link, so it must not hold a script or a
// password.
func (v value) repository() string {
	s := strings.TrimSpace(v.label())
	if s != "" && !isWebPage(s) {
		v.fail("is not a web address without a password; write one such as https://github.com/example/ledger")
	}
	return s
}

func isWebPage(address string) bool {
	u, err := url.Parse(address)
	return err == nil && isHTTP(u) && u.User == nil
}
