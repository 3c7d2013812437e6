package markdown

import (
	"io"
	"strings"

	"github.com/mcpsurvey/mcpsurvey/corpus/text"
	"github.com/mcpsurvey/mcpsurvey/report/internal/md"
	"github.com/mcpsurvey/mcpsurvey/report/internal/rows"
)

// Notice writes a letter to one server's maintainers. It links to no other file,
// and gives no rank, since that would tell of other servers.
func Notice(w io.Writer, s *rows.Survey, server *rows.Server) error {
	d := serverPage{newDocument(w, s), server}
	d.paragraph("# Before we publish: the safety hints of ", d.nameAndVersion())
	d.paragraph("We are preparing a survey, ", md.Text(rows.Quote(s.Title())), ", and your server is in it. ", rows.Intro)
	d.gradeSoFar()
	d.invitation()
	d.grounds()
	d.howToCheck("##")
	return d.Flush()
}

// VendorNotice is Notice for all of one vendor's servers. The addresses say where to send it.
func VendorNotice(w io.Writer, s *rows.Survey, vendor string, addresses []string, servers []*rows.Server) error {
	d := newDocument(w, s)
	d.paragraph("# Before we publish: the safety hints of servers from ", md.Text(vendor))
	if len(addresses) == 0 {
		d.paragraph("**Send to:** No address is known. Give the vendor's entries a `repository` in the corpus, and scan again.")
	}
	for _, address := range addresses {
		d.paragraph("**Send to:** ", md.Code(address))
	}
	d.paragraph("We are preparing a survey, ", md.Text(rows.Quote(s.Title())), ", and it covers ", text.Plural(len(servers), "server"), " of yours. ", rows.Intro)
	d.invitation()
	for _, server := range servers {
		page := serverPage{d, server}
		d.paragraph("# ", page.nameAndVersion())
		page.gradeSoFar()
		page.grounds()
	}
	d.howToCheck("#")
	return d.Flush()
}

func (d serverPage) nameAndVersion() string {
	return strings.TrimSpace(md.Text(rows.Name(d.server.Name)) + " " + version(d.server.Server.Version))
}

func (d serverPage) gradeSoFar() {
	server := d.server
	switch {
	case !server.Captured():
		d.paragraph("We could not list its tools, so it has no grade.")
	case server.Grade == "":
		d.text("It has no grade: " + server.Ungraded + ".")
	default:
		d.paragraph("As things stand its grade is **", string(server.Grade), "**, with a score of ", rows.Score(server.Score), ". ", rows.Caveat)
	}
	d.text(strings.Join(server.Caveats(), " "))
}

func (d *document) invitation() {
	d.paragraph("We may be wrong, and would rather hear so now. If you dispute a finding, or can answer a question, please reply with its fingerprint. ",
		"We can withdraw a finding, or publish your reply beside it.")
	d.text(d.survey.Byline())
}

func (d serverPage) grounds() {
	d.failure()
	d.summary()
	d.findings()
	d.launch()
}

func (d *document) howToCheck(headingMark string) {
	d.paragraph(headingMark, " Check it yourself")
	d.paragraph("We used mcpsurvey with ruleset ", md.Text(d.survey.Ruleset), ". Put your server's own command in place of COMMAND.")
	d.block("sh", "mcpsurvey check -- COMMAND")
}
