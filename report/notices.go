package report

import (
	"cmp"
	"io"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/mcpsurvey/mcpsurvey/grading"
	"github.com/mcpsurvey/mcpsurvey/report/internal/jsondoc"
	"github.com/mcpsurvey/mcpsurvey/report/internal/markdown"
	"github.com/mcpsurvey/mcpsurvey/report/internal/rows"
	"github.com/mcpsurvey/mcpsurvey/report/internal/terminal"
	"github.com/mcpsurvey/mcpsurvey/scan/manifest"
)

// maxNoticeAddresses limits the contact addresses listed for one vendor, which may have
// hundreds of repositories.
const maxNoticeAddresses = 5

// NoticeSummary tells the publisher what a vendor's notice is about, and where to send it.
type NoticeSummary struct {
	Vendor string `json:"vendor"`
	// File is left to the caller, who chooses where the notice is written.
	File    string   `json:"file"`
	SendTo  []string `json:"send_to"`
	Servers []string `json:"servers"`
	// FalseHints and Leads count tools, in the newest version of each server.
	FalseHints int `json:"false_hints"`
	Leads      int `json:"leads"`
}

// VendorNotice is like Notice, but writes one letter about several servers. Each survey must
// hold the versions of one server, and there must be at least one survey. The servers with the
// most false hints come first.
func VendorNotice(w io.Writer, vendor string, surveys []*grading.Survey) (NoticeSummary, error) {
	var head *rows.Survey
	var servers []*rows.Server
	for _, s := range surveys {
		one := *s
		one.Servers, one.Changes = slices.Clone(s.Servers), nil
		for i := range one.Servers {
			one.Servers[i].Embargoed = false
		}
		public := one.Public()
		head, servers = rows.New(public, true), append(servers, rows.NewServer(public))
	}
	slices.SortStableFunc(servers, func(a, b *rows.Server) int {
		return cmp.Or(b.Counts.UnderDeclared-a.Counts.UnderDeclared, b.Counts.Leads-a.Counts.Leads)
	})
	summary := NoticeSummary{Vendor: vendor, SendTo: []string{}}
	for _, server := range servers {
		summary.Servers = append(summary.Servers, strings.Clone(server.Name))
		summary.FalseHints, summary.Leads = summary.FalseHints+server.Counts.UnderDeclared, summary.Leads+server.Counts.Leads
		address := contactAddress(server.Capture)
		if address != "" && len(summary.SendTo) < maxNoticeAddresses && !slices.Contains(summary.SendTo, address) {
			summary.SendTo = append(summary.SendTo, strings.Clone(address))
		}
	}
	return summary, markdown.VendorNotice(w, head, vendor, summary.SendTo, servers)
}

// contactAddress returns the best page on which to reach a server's maintainers, or nothing.
// The capture must come from Survey.Public, which removes private addresses.
func contactAddress(m *manifest.Manifest) string {
	if repository := strings.TrimSuffix(m.Release.Repository, "/"); repository != "" {
		parts := strings.Split(repository, "/")
		if len(parts) >= 5 && slices.Contains([]string{"github.com", "codeberg.org"}, parts[2]) {
			return strings.TrimSuffix(strings.Join(parts[:5], "/"), ".git") + "/issues"
		}
		return repository
	}
	packagePages := map[string]string{"npm": "https://www.npmjs.com/package/", "pypi": "https://pypi.org/project/", "go": "https://pkg.go.dev/"}
	if page := packagePages[m.Origin.Kind]; page != "" && m.Origin.Package != "" {
		return page + m.Origin.Package
	}
	if u, err := url.Parse(m.Origin.URL); err == nil && u.Host != "" {
		return u.Scheme + "://" + u.Host
	}
	return ""
}

// Notices prints a list of notices, as text or JSON.
func Notices(w io.Writer, notices []NoticeSummary, o Options) error {
	if o.Format == FormatJSON {
		return jsondoc.Write(w, struct {
			SchemaVersion int             `json:"schema_version"`
			Notices       []NoticeSummary `json:"notices"`
		}{grading.SchemaVersion, notices})
	}
	var table [][]terminal.Span
	for _, n := range notices {
		table = append(table, []terminal.Span{
			terminal.Text(strconv.Itoa(n.FalseHints)), terminal.Text(strconv.Itoa(n.Leads)), terminal.Text(n.File), terminal.Text(orDash(strings.Join(n.SendTo, " "))),
		})
	}
	p := o.printer(w)
	p.Table(0, []string{"FALSE HINTS>", "LEADS>", "NOTICE", "SEND TO"}, table)
	return p.Flush()
}
