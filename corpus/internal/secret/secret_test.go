package secret

import (
	"slices"
	"strings"
	"testing"
)

func TestText(t *testing.T) {
	// Each «part» is to be masked, and nothing else.
	for _, marked := range []string{
		"postgres://app:«p@ss»@db:5432/main?sslmode=require", "redis://:«pw»@cache", "https://«ghtoken»@example.com/r.git",
		"https://example.com/mcp?a=1&api_key=«abc»&b=2", "https://example.com/s/«a1b2c3d4e5f6g7h8i9j0k1l2m3»/mcp",
		`curl -H "Authorization: Bearer «abc.def»" -u me:«pw» https://example.com`, "TOKEN=«abc» make deploy", "deploy --password '«a b$c»' --yes",
		`{"apiKey": "«abc»", "page": "1"}`, "echo «ghp_0123456789abcdefghij»", "${TOKEN:-«abc»}", "https://h/?url=x&token=«abc»",
		"https://example.com/hooks/«qWeRtYuIoPa5sDfGhJkLzXcV»",

		"https://example.com/ListCustomerInvoicesReportV2", "https://example.com/mcp?token=${TOKEN}", "postgres://${USER}:${PASSWORD}@db", "ssh://git@example.com/r", "${LEVEL:-debug}",
		"postgresql://localhost/placeholder", "run --token-file ./t --no-auth x --max-tokens 100 --auth --verbose",
		"https://example.com/archive/0123456789abcdef0123456789abcdef01234567.zip", "TOKEN=$TOKEN make",
	} {
		plain, want := unmark(marked)
		if got := Text(plain, Mask); got != want {
			t.Errorf("%s became %s", marked, got)
		}
	}
}

func TestMaskingHidesNoCode(t *testing.T) {
	for _, script := range []string{"TOKEN=$(payload)", `TOKEN="$(payload)"`, "TOKEN=x;payload", "TOKEN=`payload`", "TOKEN=x && payload",
		"HOST=db; PASSWORD=x payload", "HOST=db;PASSWORD=x;payload", "mysql -px;payload", `mysql -p"$(payload)"`, "psql postgres://db:1 && payload a@b"} {
		if got := Args("", []string{"-c", script}, Mask)[1]; !strings.Contains(got, "payload") {
			t.Errorf("%s became %s", script, got)
		}
	}
}

func TestArgs(t *testing.T) {
	got := Args("", []string{"--token", "a b", "--secret=c;d", "-e", "API_KEY=e f", "-e", "API_KEY", "--header", "X-Tenant: g", "--key", "Api-Key ${K}", "--auth", "--port", "80", "a1b2c3d4e5f6g7h8i9j0k1l2m3"}, Mask)
	want := []string{"--token", "[redacted]", "--secret=[redacted]", "-e", "API_KEY=[redacted]", "-e", "API_KEY", "--header", "X-Tenant: [redacted]", "--key", "Api-Key ${K}", "--auth", "--port", "80", "[redacted]"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}
