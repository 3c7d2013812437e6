package markdown

import (
	"io"
	"strings"

	"github.com/mcpsurvey/mcpsurvey/report/internal/md"
	"github.com/mcpsurvey/mcpsurvey/report/internal/rows"
)

// Notice writes a letter to one server's maintainers. It links to no other file,
// and gives no rank, since that would tell of other servers.
func Notice(w io.Writer, s *rows.Survey, server *rows.Server) error {
	d := serverPage{newDocument(w, s), server}
	name := strings.TrimSpace(md.Text(rows.Name(server.Name)) + " " + version(server.Server.Version))
	d.paragraph("# Before we publish: the safety hints of ", name)
	d.paragraph("We are preparing a survey, ", md.Text(rows.Quote(s.Title())), ", and your server is in it. ", rows.Intro)
	switch {
	case !server.Captured():
		d.paragraph("We could not list its tools, so it has no grade.")
	case server.Grade == "":
		d.text("It has no grade: " + server.Ungraded + ".")
	default:
		d.paragraph("As things stand its grade is **", string(server.Grade), "**, with a score of ", rows.Score(server.Score), ". ", rows.Caveat)
	}
	d.text(strings.Join(server.Caveats(), " "))
	d.paragraph("We may be wrong, and would rather hear so now. If you dispute a finding, or can answer a question, please reply with its fingerprint. ",
		"We can withdraw a finding, or publish your reply beside it.")
	d.text(s.Byline())
	d.failure()
	d.summary()
	d.findings()
	d.launch()
	d.paragraph("## Check it yourself")
	d.paragraph("We used mcpsurvey with ruleset ", md.Text(s.Ruleset), ". Put your server's own command in place of COMMAND.")
	d.block("sh", "mcpsurvey check -- COMMAND")
	return d.Flush()
}
