package scan

import (
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"

	"github.com/mcpsurvey/mcpsurvey/corpus"
	"github.com/mcpsurvey/mcpsurvey/corpus/text"
	"github.com/mcpsurvey/mcpsurvey/scan/internal/fakeserver"
	"github.com/mcpsurvey/mcpsurvey/scan/internal/record"
)

func TestEchoedSecretsAreMasked(t *testing.T) {
	t.Parallel()
	const secret = `hunter2"<&>/xyzzy-plugh`
	echoes := map[string]corpus.Entry{
		"in tools and identity": launched(t, "say", "-say", "key "+secret),
		"in an error reply":     launched(t, "refuse-list", "-say", secret),
		"on stderr":             launched(t, "crash", "-say", "bad: "+secret),
		"split by a colour":     launched(t, "crash", "-say", secret[:5]+"\x1b[1m"+secret[5:]),
		"across every cut":      launched(t, "crash", "-say", strings.Repeat(secret, 4000)),
		"at the error's cut":    launched(t, "refuse-list", "-say", strings.Repeat("x", record.MaxErrorLength-10)+secret),
		"in a challenge":        remote(t, fakeserver.Config{Mode: "unauthorized", Say: secret}, "/mcp"),
	}
	var entries []corpus.Entry
	for name, e := range echoes {
		e.Name, e.Secrets = name, []string{secret}
		entries = append(entries, e)
	}
	for _, m := range runAll(t, Options{}, entries...) {
		stored := string(encode(t, m))
		for _, part := range []string{"hunte", "plugh", `\u0068\u0075`} {
			if strings.Contains(stored, part) {
				t.Errorf("%s: %q is stored in %.600s", m.Server, part, stored)
			}
		}
		if !strings.Contains(stored, text.Mask[:5]) {
			t.Errorf("%s: nothing was masked in %.600s", m.Server, stored)
		}
		if m.Server == "in tools and identity" && m.Tools[0].Description != "key "+text.Mask {
			t.Errorf("description = %q", m.Tools[0].Description)
		}
	}
}

func TestSettingsAreMaskedInErrorsButNotInTools(t *testing.T) {
	t.Parallel()
	listed, failed := launched(t, "ok"), launched(t, "crash", "-say", "Error: cannot enable get_item_0")
	listed.Settings, failed.Settings = []string{"get_item_0"}, []string{"get_item_0"}
	captures := runAll(t, Options{}, listed, failed)
	if name := captures[0].Tools[0].Name; name != "get_item_0" {
		t.Errorf("a setting turned a name into %q", name)
	}
	if said := captures[1].Error + captures[1].Stderr; strings.Contains(said, "get_item_0") {
		t.Errorf("a setting is stored in %q", said)
	}
}

func TestACredentialInANameIsWarnedOf(t *testing.T) {
	t.Parallel()
	e := launched(t, "ok")
	e.Secrets = []string{"get_item_1"}
	var warnings string
	m := runAll(t, Options{Progress: func(e Event) { warnings += e.Message }}, e)[0]
	ok(3, "masked-name").check(t, m)
	if m.Tools[0].NameMasked() || !m.Tools[1].NameMasked() || !strings.Contains(warnings, "within a tool's name") {
		t.Errorf("tools %v, warnings %q", m.Tools, warnings)
	}
}

func TestErrorsDoNotQuoteTheURL(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }))
	defer server.Close()
	address, _ := url.Parse(server.URL + "/p4th?key=sh0rt")
	address.User = url.UserPassword("us3r", "pw0rd")
	m := runOne(t, remoteAt("private", address.String()))
	stored := string(encode(t, m))
	for _, part := range []string{"p4th", "sh0rt", "us3r", "pw0rd"} {
		if strings.Contains(stored, part) {
			t.Errorf("%q is stored in %s", part, stored)
		}
	}
	if !m.Origin.Credentials {
		t.Error("the capture does not say that credentials were sent")
	}
}
