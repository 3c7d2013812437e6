package markdown

import (
	"github.com/mcpsurvey/mcpsurvey/corpus/text"
	"github.com/mcpsurvey/mcpsurvey/report/internal/md"
)

// news writes what has changed since the previous published survey.
func (d scorecard) news() {
	issue := d.survey.Issue
	if issue == nil || issue.News == nil {
		return
	}
	d.paragraph("## ", issue.NewsHeading())
	d.text(issue.NewsNote())
	d.text(issue.LikeWithLikeNote())
	d.plainTable(issue.LikeWithLike())
	d.plainTable(issue.Shifts())
	d.chart("trend", "False and missing hints, issue by issue")
	for _, list := range issue.News.Lists() {
		d.paragraph("### ", list.Heading)
		if len(list.Items) == 0 {
			d.paragraph("None.")
			continue
		}
		if len(list.Items) > maxListed {
			d.paragraph("The first ", text.Number(maxListed), " of ", text.Number(len(list.Items)), " are shown. The [searchable page](index.html) has them all.")
		}
		d.table("Server", list.Subject, "What happened")
		for _, item := range list.Items[:min(len(list.Items), maxListed)] {
			d.row(d.server(item.Server), md.Code(item.Subject), prose(item.Detail))
		}
	}
}

func (d scorecard) issues() {
	issue := d.survey.Issue
	if issue == nil {
		return
	}
	d.paragraph("## Issues")
	d.table("Issue", "Servers", "Tools:", "With a false hint:", "Ruleset")
	for _, e := range issue.NewestFirst() {
		d.row("["+prose(issue.Label(e))+"]("+issue.Link(e)+"scorecard.md)", text.Number(e.Servers), text.Number(e.Tools), text.Number(e.UnderDeclared), prose(e.Ruleset))
	}
}
