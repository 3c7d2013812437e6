package corpus

import (
	"net/url"
	"strings"

	"github.com/mcpsurvey/mcpsurvey/corpus/internal/doc"
)

var mailAddress = lazyRegexp(`^(?:mailto:)?[^\s@:<>"]+@[^\s@:<>"/]+\.[^\s@:<>"/]+$`)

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

// contact is published as a link, so it may hold neither a script nor a password.
func (v value) contact() string {
	s := strings.TrimSpace(v.label())
	u, err := url.Parse(s)
	isPage := err == nil && isHTTP(u) && u.User == nil
	if s != "" && !isPage && !mailAddress().MatchString(s) {
		v.fail("is not a web or mail address; write one such as https://example.org/dispute or disputes@example.org")
	}
	return s
}
