//go:build e2e

package page_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/mcpsurvey/mcpsurvey/report/internal/surveytest"
)

// jargon is an expression for the internal terms that are visible above the method, which explains them.
const jargon = `{
	const text = document.querySelector("main").innerText.split("\nMethod\n")[0];
	text.match(/\b(under-declared|undeclared|over-declared|(open|closed|these) leads|captured?|coverage|corpus|manifest|ruleset|accusations?|unasked|maybe-partial|quirks|derived|write-as-readonly)\b|\((low|medium|high)\)/gi) ?? "";
}`

// onScreen is an expression that says whether the first element that matches is wholly within the window.
func onScreen(selector string) string {
	return fmt.Sprintf(`{ const box = document.querySelector(%q).getBoundingClientRect(); box.height > 0 && box.top > -1 && box.bottom <= innerHeight }`, selector)
}

func TestE2EPageOpensForANewcomer(t *testing.T) {
	earlier := surveytest.Issue(t, -1, map[string]bool{"notes": false, "capped": true})
	onEachScreen(t, publish(t, earlier, surveytest.Marked(t)), func(p tab) {
		p.expect(onScreen("#opening"), "true")
		p.expect(`document.getElementById("opening").textContent.split(". ").length`, "3")
		p.expect(`document.querySelector("#opening + p").textContent.includes("findings of a false hint were right")`, "true")
		p.shows("Of 4 servers giving hints, this survey found 2 with a false hint: that is 50%", "2 of 4; margin of error",
			"Examined, by listing their tools", "called a trend only if", "1 answered, 1 finding proved")
		p.expect(`[...document.querySelectorAll("#overview h2")].slice(0, 3).map(h => h.textContent)`, "An example,The worst cases,The figures")
		p.shows("delete_note is a tool of the server files. Published by example.com, as the npm package @acme/mcp-storage.",
			"This tool only reads", "When the tool was called in a sealed sandbox, it deleted old2.txt.")
		p.expect(`[...document.querySelectorAll("#accusations b")].map(b => b.textContent)`, "files,capped")
		p.shows("by example.com", "vendor unknown")
		p.expect(`[...document.querySelectorAll("#servers .grade[data-tone=F]")].map(g => g.ariaLabel).includes("C with 1 false hint")`, "true")
		p.expect(jargon, "")
		for _, view := range []string{"list=tools", "server=files", "server=notes", "server=short", "server=broken", "compare=files&with=quiet"} {
			p.share(p.url + "#" + view)
			p.expect(jargon, "")
		}
		p.shows("run code or commands (strong evidence)")
	})
}

func TestE2EPageSaysWhenALinkedFindingWasFixed(t *testing.T) {
	january := surveytest.Issue(t, -2, map[string]bool{"notes": false, "other": false})
	link := "#server=other&finding=" + january.Servers[1].Tools[0].Findings[0].Fingerprint
	mended := map[string]bool{"notes": true, "other": true}
	p := open(t, serve(t, publish(t, january, surveytest.Issue(t, -1, mended), surveytest.Issue(t, 0, mended))))
	p.share(p.url + link)
	p.shows("a false hint on delete_note. It was fixed between the issues of 14 January 2026 and 14 February 2026.")
	p.expect(onScreen("#link-notice")+`; document.activeElement.id`, "link-notice")
	p.click("See it as it was published")
	p.expect(`location.pathname.includes("2026-01-14") && `+focused+`.startsWith("delete_note")`, "true")

	// Within one issue, an earlier version of the server may have the finding.
	p.share(serve(t, publish(t, surveytest.Marked(t))) + "#server=notes&finding=" + january.Servers[0].Tools[0].Findings[0].Fingerprint)
	p.shows("fixed in 10.0.0")
	p.expect(`document.getElementById("link-notice").textContent.includes("fixed in 10.0.0")`, "true")
	p.click("See it in version 2.0.0")
	p.expect(focused+`.startsWith("delete_note") && !document.getElementById("link-notice").textContent`, "true")

	p.share(p.url + "#server=notes&finding=0123456789abcdef")
	p.shows("a finding that this scorecard does not have")
}

func TestE2EPageKeepsTheReadersPlace(t *testing.T) {
	onEachScreen(t, publish(t, surveytest.Marked(t)), func(p tab) {
		// leave follows a link that it has scrolled to a place of its own choosing, and returns that place.
		leave := func(selector string) string {
			return p.value(fmt.Sprintf(`{ const a = document.querySelector(%q); a.scrollIntoView(); scrollBy(0, -123); const y = scrollY; a.click(); y }`, selector))
		}
		inOverview := leave("#accusations li:last-child a")
		p.expect(focused+`.startsWith("delete_tag")`, "true")
		p.click("Every tool (31)")
		p.expect(focused, "Every tool (31)")
		p.expect(onScreen("[data-part=tools]"), "true")
		p.value(`document.querySelector("[data-part=technical]").closest("section").querySelector("summary").click()`)
		inServer := leave("#server section:last-child .heading a")
		p.expect(onScreen(".contents"), "true")
		p.click("Compare with another server")
		p.shows("Two servers side by side")

		p.value("history.go(-2)")
		p.expect("scrollY", inServer)
		p.shows("Reproduce this")
		p.value("history.go(-2)")
		p.expect("scrollY + location.hash", inOverview)
		p.expect(focused, "capped")
	})
}

func TestE2EPageComparesByNamesAsTyped(t *testing.T) {
	s := surveytest.Issue(t, 0, map[string]bool{"io.github.ada/gitlab-mcp": false, "gitlab-pipelines": true, "github-mcp-server": true, "io.github.bo/x": true})
	p := open(t, serve(t, publish(t, s)))
	const sides = `[...document.querySelectorAll("#sides thead a")].map(a => a.textContent)`
	p.click("Compare")
	p.press(`[name=compare]`, "gitlab")
	p.press(`[name=with]`, " GitHub")
	p.expect(sides, "io.github.ada/gitlab-mcp,github-mcp-server")
	p.shows("It also fits gitlab-pipelines", "Published by")
	p.click("gitlab-pipelines")
	p.expect(sides, "gitlab-pipelines,github-mcp-server")
	p.share(p.url + "#compare=GitLab+MCP+Server&with=nobody")
	p.shows("No server has a name like “nobody”.", "is taken to mean io.github.ada/gitlab-mcp")
}

func TestE2EPageShowsResultsBesideTheSearchBox(t *testing.T) {
	onEachScreen(t, publish(t, surveytest.Marked(t)), func(p tab) {
		p.click("Find a server")
		p.press(`[name=q]`, "quiet")
		p.expect(listed, "quiet")
		p.expect(onScreen("#search"), "true")
		p.expect(onScreen("#servers tbody a"), "true")
		p.do(chromedp.KeyEvent(strings.Repeat(kb.Tab, 2)))
		p.expect(focused, "quiet")
		p.press(`[name=q]`, kb.Enter)
		p.expect(focused, "quiet")
		p.press(`[data-sort=rank] button`, kb.ArrowRight)
		p.expect(focused, "Server")

		p.click("Clear filters")
		p.expect(status, "6 of 6 servers")
		p.choose("evidence", "Proved by a test call")
		p.expect(listed, "files")
		p.shows("Filters (1 in use)")
	})
}
