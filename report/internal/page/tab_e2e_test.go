//go:build e2e

package page_test

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	cdplog "github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"

	"github.com/mcpsurvey/mcpsurvey/grading"
	"github.com/mcpsurvey/mcpsurvey/report"
)

// Expressions for tab.expect.
const (
	listed  = `[...document.querySelectorAll("#servers tbody th > a")].map(a => a.textContent).join(" ")`
	tools   = `[...document.querySelectorAll("#tools tbody tr")].map(r => r.cells[1].querySelector("a").textContent + "/" + r.querySelector("code").textContent).join(" ")`
	focused = `document.activeElement.textContent`
	status  = `document.getElementById("matches").textContent`
	fits    = `document.documentElement.scrollWidth <= innerWidth`
)

// tab is a browser with the page open. Any request but for a page, and any script error
// or breach of the page's policy fails the test.
type tab struct {
	t   *testing.T
	ctx context.Context
	url string
}

// publish writes a site with these issues.
func publish(t *testing.T, issues ...*grading.Survey) (dir string) {
	t.Helper()
	dir = t.TempDir()
	for _, s := range issues {
		err := report.Site(s, report.SiteOptions{Existing: os.DirFS(dir), Create: func(name string) (io.WriteCloser, error) {
			file := filepath.Join(dir, name)
			if err := os.MkdirAll(filepath.Dir(file), 0o700); err != nil {
				return nil, err
			}
			return os.Create(file)
		}})
		if err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

// serve is a static host that lists no folders, with the site below its root.
func serve(t *testing.T, dir string) (pageURL string) {
	host := httptest.NewServer(http.StripPrefix("/survey", http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		content, err := os.ReadFile(filepath.Join(dir, filepath.Clean(r.URL.Path)))
		if err != nil {
			http.NotFound(w, r)
			return
		}
		_, _ = w.Write(content)
	})))
	t.Cleanup(host.Close)
	return host.URL + "/survey/index.html"
}

// onEachScreen runs a test of a hosted site on a desktop and on a phone.
func onEachScreen(t *testing.T, dir string, test func(tab)) {
	page := open(t, serve(t, dir))
	for name, width := range map[string]int64{"desktop": 1280, "phone": 360} {
		t.Run(name, func(t *testing.T) {
			page.t = t
			page.do(chromedp.EmulateViewport(width, 740))
			page.share(page.url)
			test(page)
		})
	}
}

func open(t *testing.T, url string) tab {
	t.Helper()
	browser, err := exec.LookPath("chromium")
	if err != nil {
		t.Fatal(err)
	}
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(browser), chromedp.Flag("no-sandbox", os.Geteuid() == 0))
	for _, flag := range []string{"disable-gpu", "disable-quic", "disable-background-networking", "disable-component-update", "disable-sync"} {
		options = append(options, chromedp.Flag(flag, true))
	}
	ctx, cancel := context.WithTimeout(context.Background(), 10*time.Minute)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewExecAllocator(ctx, options...)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewContext(ctx)
	t.Cleanup(cancel)
	page := tab{t, ctx, url}
	page.do(chromedp.EmulateViewport(1280, 900))
	page.watch()
	page.do(chromedp.Navigate(page.url))
	return page
}

func (p tab) watch() {
	var mu sync.Mutex
	var problems []string
	err := chromedp.Listen(p.ctx, func(event any) {
		mu.Lock()
		defer mu.Unlock()
		switch event := event.(type) {
		case *network.EventRequestWillBeSent:
			if url := event.Request.URL; !strings.HasSuffix(url, "index.html") && url != "data:," {
				problems = append(problems, "a request for "+url)
			}
		case *runtime.EventExceptionThrown:
			problems = append(problems, fmt.Sprint("an exception: ", event.ExceptionDetails.Exception.Description))
		case *cdplog.EventEntryAdded:
			problems = append(problems, event.Entry.Text)
		}
	})
	if err != nil {
		p.t.Fatal(err)
	}
	p.t.Cleanup(func() {
		mu.Lock()
		defer mu.Unlock()
		for _, problem := range problems {
			p.t.Error(problem)
		}
	})
}

func (p tab) do(steps ...chromedp.Action[chromedp.Void]) {
	p.t.Helper()
	if err := chromedp.Do(p.ctx, steps...); err != nil {
		p.t.Fatal(err)
	}
}

func (p tab) evaluate(expression string) (string, error) {
	return chromedp.Run(p.ctx, chromedp.Evaluate[string](fmt.Sprintf("String(eval(%q))", expression)))
}

func (p tab) value(expression string) string {
	p.t.Helper()
	got, err := p.evaluate(expression)
	if err != nil {
		p.t.Fatal(err)
	}
	return got
}

// expect waits for an expression to have a value. It may fail meanwhile, as it
// does while another document loads.
func (p tab) expect(expression, want string) {
	p.t.Helper()
	for deadline := time.Now().Add(20 * time.Second); ; time.Sleep(20 * time.Millisecond) {
		got, err := p.evaluate(expression)
		if err == nil && got == want {
			return
		}
		if time.Now().After(deadline) {
			p.t.Fatalf("%s is %q (%v), want %q", expression, got, err, want)
		}
	}
}

// press sends keys to the first element that matches.
func (p tab) press(selector, keys string) {
	p.t.Helper()
	p.value(fmt.Sprintf("document.querySelector(%q).focus()", selector))
	p.do(chromedp.KeyEvent(keys))
}

// click presses the first visible link or button with that text, as a pointer would. After a link
// within the page, it waits until the new view is drawn, which happens in a later event.
func (p tab) click(label string) {
	p.t.Helper()
	// The view may be redrawn between marking the element and pressing it, which loses the mark.
	var err error
	for range 10 {
		p.expect(fmt.Sprintf(`{
			document.querySelector("[data-next]")?.removeAttribute("data-next");
			const target = [...document.querySelectorAll("a, button")].find(e => e.checkVisibility() && e.textContent === %q);
			self.drawing = target.hash && target.pathname === location.pathname && target.href !== location.href;
			addEventListener("hashchange", () => self.drawing = false, {once: true});
			target.dataset.next = "marked";
		}`, label), "marked")
		ctx, cancel := context.WithTimeout(p.ctx, 10*time.Second)
		err = chromedp.Do(ctx, chromedp.Click(`[data-next]`))
		if cancel(); err == nil {
			p.expect("Boolean(self.drawing)", "false")
			return
		}
	}
	p.t.Fatalf("cannot click %q: %v", label, err)
}

// choose picks an option of a filter by its text.
func (p tab) choose(name, option string) {
	p.t.Helper()
	p.value(fmt.Sprintf(`{
		const field = document.querySelector("[name=%s]");
		field.value = [...field.options].find(o => o.text === %q).value;
		field.dispatchEvent(new Event("input"));
	}`, name, option))
}

// shows waits for texts to be on the screen, which they must not make too wide.
func (p tab) shows(texts ...string) {
	p.t.Helper()
	for _, text := range texts {
		p.expect(fmt.Sprintf("document.body.innerText.includes(%q)", text), "true")
	}
	p.expect(fits, "true")
}

// share opens an address afresh, as someone who was sent it would.
func (p tab) share(address string) {
	p.t.Helper()
	p.do(chromedp.Navigate("about:blank"), chromedp.Navigate(address))
}
