//go:build e2e

package page_test

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/mcpsurvey/mcpsurvey/corpus/text"
	"github.com/mcpsurvey/mcpsurvey/grading"
	"github.com/mcpsurvey/mcpsurvey/report"
	"github.com/mcpsurvey/mcpsurvey/report/internal/rows"
	"github.com/mcpsurvey/mcpsurvey/report/internal/surveytest"
)

// alone writes the page with none of the files that it links to.
func alone(t *testing.T, s *grading.Survey) (dir string) {
	t.Helper()
	dir = t.TempDir()
	err := report.Folder(s, report.FolderOptions{Published: true, Create: func(name string) (io.WriteCloser, error) {
		if name != "index.html" {
			return os.OpenFile(os.DevNull, os.O_WRONLY, 0)
		}
		return os.Create(filepath.Join(dir, name))
	}})
	if err != nil {
		t.Fatal(err)
	}
	return dir
}

func openFile(t *testing.T, s *grading.Survey) tab {
	t.Helper()
	return open(t, "file://"+filepath.ToSlash(alone(t, s))+"/index.html")
}

func TestE2EPageWorksByKeyboard(t *testing.T) {
	page := openFile(t, surveytest.Sample(t))
	page.expect(listed, "notes notes-fork billing web idle broken")

	page.press(`[data-sort=tools] button`, kb.Enter)
	page.expect(listed, "billing web notes notes-fork idle broken")
	page.expect(`document.querySelector("[aria-sort=descending]").textContent`, "Tools")
	page.press(`[name=q]`, "DELETE_")
	page.expect(listed, "billing notes notes-fork")
	page.press(`[name=grade]`, kb.ArrowDown)
	page.expect(status, "2 of 6 servers")
	page.share(page.value("location.href"))
	page.expect(listed, "notes notes-fork")

	page.press(`#servers tbody th > a`, kb.Enter)
	page.expect(focused, "A notes")
	page.expect(`["Version history", "no longer claims", "duckdb"].every(s => document.body.textContent.includes(s))`, "true")
	page.press(`#server a`, kb.Enter)
	page.expect(focused, "notes")
	page.expect(listed, "notes notes-fork")

	for show, want := range map[string]string{"under-declared": "billing", "changed": "notes billing", "regressed": "billing", "corrected": "billing", "failed": "broken"} {
		page.share(page.url + "#show=" + show)
		page.expect(listed, want)
	}
	page.share(page.url + "#server=nobody")
	page.expect(status, "This scorecard has no server of that name.")
}

func TestE2EPageLinksToAFindingOnAPhone(t *testing.T) {
	page := openFile(t, surveytest.Sample(t))
	page.do(chromedp.EmulateViewport(360, 700))
	page.expect(fits, "true")
	page.do(chromedp.Click(`#accusations a`))
	page.expect(focused+`.startsWith("delete_invoice") && `+focused+`.endsWith("confirmed")`, "true")
	page.expect(`["Withdrawn findings", "It is a dry run.", "We will rename it."].every(s => document.body.innerText.includes(s))`, "true")
	page.expect(fits, "true")

	page.share("file://" + filepath.ToSlash(alone(t, surveytest.Marked(t))) + "/index.html#server=files")
	page.share(page.value(`document.querySelector("[data-finding='00000000000000bb']:not([open]) a").href`))
	page.expect(focused+`.split(" ")[0]`, "get_size")
	page.expect(`document.activeElement.parentNode.open && scrollY > 0`, "true")
}

func TestE2EPageShowsHostileTextAsText(t *testing.T) {
	page := openFile(t, surveytest.Hostile(t))
	page.do(chromedp.EmulateViewport(360, 700))
	page.expect(fits, "true")
	for _, attack := range surveytest.Attacks() {
		page.value(fmt.Sprintf("location.hash = %q", "server="+text.FileName(attack)))
		page.expect(`decodeURIComponent(document.querySelector("#server details a")?.hash).split("&")[0]`, "#server="+text.FileName(attack))
		if heading := page.value(focused); !strings.HasSuffix(heading, rows.Name(attack)) {
			t.Errorf("%q is headed %q", attack, heading)
		}
		page.expect(`document.querySelectorAll("img, evil, main script, [href*='//']").length`, "0")
		page.expect(fits, "true")
	}
}

func TestE2EPageHolds15000Servers(t *testing.T) {
	onEachScreen(t, alone(t, surveytest.Large(t, 15_000, 3)), func(p tab) {
		p.expect(status, "15,000 of 15,000 servers")
		p.click("Next")
		p.shows("Page 2 of 300")
		p.expect(`document.querySelectorAll("#servers tbody th > a").length`, "50")
		p.press(`[name=q]`, "record_14321_")
		p.expect(listed, "server-14321")
		p.share(p.url + "#list=tools&effect=destructive&unasked=yes")
		p.shows("1,500 tools of 1,500 servers")
		p.expect(`document.querySelectorAll("*").length < 3000`, "true")
	})
}

func TestE2EPageOfAnEmptySurvey(t *testing.T) {
	openFile(t, surveytest.Empty(t)).expect(status, "0 of 0 servers")
}

func TestE2EPageFindsToolsThatDeleteOrRunCode(t *testing.T) {
	s := surveytest.Marked(t)
	onEachScreen(t, publish(t, s), func(p tab) {
		p.shows("It leaves out a hint that matters.", "A from 0.95", "Provisional", "Unlabelled", "caps the grade at C", "enables toolsets")
		p.expect(`[...document.querySelector("#servers tbody tr:last-child").cells].some(c => c.textContent === "0")`, "false")
		p.choose("effect", "Deletes or runs code")
		p.expect(listed, "notes capped files quiet")
		p.click("Tools")
		p.expect(tools, "notes/delete_note capped/delete_tag files/delete_note quiet/run_command")
		p.choose("unasked", "To be read-only")
		p.shows("2 tools of 2 servers")
		p.share(p.value("location.href"))
		p.expect(tools, "capped/delete_tag files/delete_note")

		for fragment, want := range map[string]string{
			"q=run+code": "quiet/run_command", "verdict=undeclared": "quiet/run_command", "reach=open&effect=read": "",
			"q=mcp-storage+size": "files/get_size", "q=00000000000000aa": "files/get_page",
			// Both words are in the server, but in no one tool.
			"q=page+size": "",
		} {
			p.share(p.url + "#list=tools&" + fragment)
			p.expect(tools, want)
		}
		p.share(p.url + "#q=delete+tag")
		p.expect(listed, "capped")
		p.shows("Matches delete_tag")
		p.click("delete_tag")
		p.expect(focused+`.startsWith("delete_tag")`, "true")
	})
}

func TestE2EPageOpensEarlierVersions(t *testing.T) {
	onEachScreen(t, publish(t, surveytest.Marked(t)), func(p tab) {
		p.click("notes")
		p.shows("False hints of earlier versions (2)", "since 1.0.0 or earlier", "fixed in 10.0.0", "introduced after 1.0.0, by 2.0.0")
		p.expect(`[...document.querySelectorAll("#server section > h4")].map(h => h.textContent)`, "2.0.0 → 10.0.0,1.0.0 → 2.0.0")
		p.click("2.0.0")
		p.shows("False hints (2)", "since 1.0.0 or earlier; fixed in 10.0.0", "“Delete a note (https://example.com/docs/note) permanently.”")
		p.click("← Newest version")
		p.click("delete_tag")
		p.expect(focused+`.startsWith("delete_tag")`, "true")
	})
}

func TestE2EPageComparesAndCopies(t *testing.T) {
	onEachScreen(t, publish(t, surveytest.Marked(t)), func(p tab) {
		p.click("files")
		p.value(`for (const fold of document.querySelectorAll("#server details")) fold.open = true`)
		p.shows("proved", "it deleted old2.txt", "Open questions (1)", "serve --root PATH", "STORAGE_TOKEN")
		// Without the newer interface, as over plain HTTP, the text goes out in a copy event.
		p.value(`Object.defineProperty(navigator, "clipboard", {}); addEventListener("copy", e => self.copied = e.clipboardData.getData("text/plain"))`)
		for button, want := range map[string]string{
			"Copy link":    p.url + "#server=files",
			"Copy badge":   "[![MCP hint honesty](" + strings.Replace(p.url, "index.html", "badges/files.svg", 1) + ")](" + p.url + "#server=files)",
			"Copy fix":     p.value(`document.querySelector("#server details pre").textContent`),
			"Copy command": "mcpsurvey scan --only=files --observe-tool=delete_note --fresh",
		} {
			p.click(button)
			p.expect("self.copied", want)
		}

		p.click("Compare with another server")
		p.shows("Type the names of two servers.")
		p.press(`[name=with]`, "notes")
		p.share(p.value("location.href"))
		p.expect(`[...document.querySelectorAll("#sides tr")].find(r => r.cells[0].textContent === "Delete or run code, yet claim to be read-only").innerText`, "Delete or run code, yet claim to be read-only\t1\t0")
		p.shows("delete_note", "get_size")
	})
}

func TestE2EPageKeepsItsViewInTheAddress(t *testing.T) {
	const position = `document.getElementById("position").textContent`
	onEachScreen(t, alone(t, surveytest.Large(t, 400, 1)), func(p tab) {
		p.press(`[name=q]`, "record")
		p.choose("grade", "C")
		p.click("Method")
		p.expect(focused, "Method")
		p.click("Find a server")
		p.expect("location.hash", "#q=record&grade=C&at=ranking")
		p.expect(status, "200 of 400 servers")
		for _, want := range []string{"Page 2 of 4", "Page 3 of 4"} {
			p.click("Next")
			p.expect(position, want)
		}
		p.value("history.back()")
		p.expect(position, "Page 2 of 4")
		p.value("history.go(-4)")
		p.expect(`location.hash + document.querySelector("[name=grade]").value`, "#q=record")
		p.value("history.back()")
		p.expect(`location.href + document.querySelector("[name=q]").value`, p.url)
	})
}

func TestE2EEveryLinkOfASiteResolves(t *testing.T) {
	dir := publish(t, surveytest.Issue(t, -1, map[string]bool{"notes": false, "capped": true}), surveytest.Marked(t))
	onEachScreen(t, dir, func(p tab) {
		p.shows("What changed since the issue of 14 February 2026", "Hints fixed (1)", "Hints broken (1)", "published by Example Watch")
		p.click("14 February 2026")
		p.shows("permanent copy")
		p.click("See the latest issue")
		p.shows("The Hint Report")
	})

	p := open(t, serve(t, dir))
	seen := map[string]bool{p.url: true}
	for pending := []string{p.url}; len(pending) > 0; pending = pending[1:] {
		// In order, the views of one document come together, and it need not be loaded again.
		slices.Sort(pending)
		address := pending[0]
		if !strings.Contains(address, "index.html") {
			if reply, err := http.Get(address); err != nil || reply.Body.Close() != nil || reply.StatusCode != http.StatusOK {
				t.Errorf("%s does not resolve: %v", address, err)
			}
			continue
		}
		if document, _, _ := strings.Cut(address, "#"); strings.HasPrefix(p.value("location.href"), document) {
			p.value(fmt.Sprintf(`history.replaceState(null, "", %q); dispatchEvent(new Event("hashchange"))`, address))
		} else {
			p.share(address)
		}
		p.expect(`{
			const state = new URLSearchParams(location.hash.slice(1));
			const target = document.activeElement;
			[
				!state.has("server") || !document.getElementById("server").hidden,
				!state.has("finding") || target.parentNode.dataset.finding === state.get("finding"),
				!state.has("part") || target.dataset.part === state.get("part"),
				!state.has("at") || target.id === state.get("at"),
			].every(Boolean);
		}`, "true")
		for link := range strings.FieldsSeq(p.value(`[...document.links].map(a => a.href).join(" ")`)) {
			if !seen[link] && !strings.HasPrefix(link, "mailto:") {
				seen[link], pending = true, append(pending, link)
			}
		}
	}
	for _, file := range []string{"parquet/observations.parquet", "badges/files.svg", "issues/2026-02-14/scorecard.xlsx"} {
		if !seen[strings.Replace(p.url, "index.html", file, 1)] {
			t.Errorf("nothing links to %s", file)
		}
	}
}
