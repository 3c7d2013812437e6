package svg

import (
	"fmt"
	"io"
	"strings"

	"github.com/mcpsurvey/mcpsurvey/report/internal/rows"
)

// Badge draws a server's grade. It holds none of the server's own text.
func Badge(w io.Writer, server *rows.Server) error {
	const label, labelWidth = rows.BadgeLabel, 110
	value, valueWidth := string(server.Grade), 24
	if value == "" {
		value, valueWidth = strings.ToLower(server.GradeLabel()), 8+8*len(server.GradeLabel())
	}
	if mark := server.FalseHintMark(); mark != "" {
		value, valueWidth = value+mark, valueWidth+7*len(mark)
	}
	// The server may have more tools than it listed, and a badge is seen without that warning.
	if server.Group() == rows.Provisional {
		value, valueWidth = value+" (provisional)", valueWidth+88
	}
	_, err := fmt.Fprintf(w, `<svg xmlns="http://www.w3.org/2000/svg" width="%[1]d" height="20" role="img" aria-label="%[2]s: %[3]s">
<title>%[2]s: %[3]s</title>
<rect width="%[1]d" height="20" rx="3" fill="#%[4]s"/>
<path d="M3 0H%[5]dV20H3a3 3 0 0 1-3-3V3a3 3 0 0 1 3-3z" fill="#444c56"/>
<g fill="#fff" text-anchor="middle" font-family="Verdana,'DejaVu Sans',sans-serif" font-size="11">
<text x="%[6]d" y="14">%[2]s</text>
<text x="%[7]d" y="14" font-weight="bold">%[3]s</text>
</g>
</svg>
`, labelWidth+valueWidth, label, value, server.GradeColour(), labelWidth, labelWidth/2, labelWidth+valueWidth/2)
	return err
}
