package text

import (
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"html"
	"math/rand/v2"
	"net/url"
	"strconv"
	"strings"
	"testing"
)

func TestRedactorFindsEchoes(t *testing.T) {
	const key = "made/up+value12345678"
	std := func(s string) string { return base64.StdEncoding.EncodeToString([]byte(s)) }
	wrapped := std(strings.Repeat(".", 50) + key)
	for _, c := range []struct{ secret, echo string }{
		{key, "made/up%2Bvalue12345678"},
		{key, "made%2fup%2bvalue12345678"},
		{"Summer2026!pw@x", "Summer2026!pw%40x"},
		{"two words+more", "two+words%2Bmore"},
		{"token12345678\r", "token12345678"},
		{` "token12345678" `, "token12345678"},
		{key, std("api:" + key)},
		{key, strings.TrimRight(std(key+"!"), "=")},
		{key, wrapped[:76] + "\n" + wrapped[76:]},
		{key, hex.EncodeToString([]byte(key))},
		{"pässword123", std("me:p\xe4ssword123")},
		{"pässword123", `p\xe4ssword123`},
		{"it's-a-secret", `it'\''s-a-secret`},
		{`100%41"percent`, `100%41\"percent`},
	} {
		if got := Redactor([]string{c.secret})("key: " + c.echo + " (end)"); got != "key: [redacted] (end)" {
			t.Errorf("%q echoed as %q gives %q", c.secret, c.echo, got)
		}
	}
}

// encoders are written apart from the decoders, and most are the library's.
var encoders = []func(r *rand.Rand, s string) string{
	func(_ *rand.Rand, s string) string { return url.PathEscape(s) },
	func(_ *rand.Rand, s string) string { return html.EscapeString(s) },
	func(_ *rand.Rand, s string) string { q := strconv.QuoteToASCII(s); return q[1 : len(q)-1] },
	func(_ *rand.Rand, s string) string { q, _ := json.Marshal(s); return string(q[1 : len(q)-1]) },
	func(r *rand.Rand, s string) string {
		var out strings.Builder
		for _, b := range []byte(s) {
			if b == '%' || b >= 0x80 || r.IntN(3) == 0 {
				fmt.Fprintf(&out, []string{"%%%02x", "%%%02X"}[r.IntN(2)], b)
			} else {
				out.WriteByte(b)
			}
		}
		return out.String()
	},
	func(r *rand.Rand, s string) string {
		alphabets := []*base64.Encoding{base64.StdEncoding, base64.URLEncoding, base64.RawStdEncoding, base64.RawURLEncoding}
		return alphabets[r.IntN(4)].EncodeToString([]byte("user:"[r.IntN(6):] + s + ":x"[r.IntN(3):]))
	},
}

func randomSecret(r *rand.Rand) string {
	letters := []rune(`abcdefXYZ0123456789/+=%&;<>"'\@!:-_. é删🔑`)
	secret := []rune("k")
	for range 7 + r.IntN(30) {
		secret = append(secret, letters[r.IntN(len(letters))])
	}
	return string(secret) + "z"
}

func TestSecretsAreMaskedUnderRandomEncodings(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 3000 {
		secret := randomSecret(r)
		echo := secret
		for range r.IntN(4) {
			echo = encoders[r.IntN(len(encoders))](r, echo)
		}
		given := secret + []string{"", "\n", "\r\n", " "}[r.IntN(4)]
		if got := Redactor([]string{given})("50%25 (" + echo + `) \n`); got != `50%25 ([redacted]) \n` {
			t.Fatalf("%q echoed as %q gives %q", given, echo, got)
		}
	}
}

func TestOtherTextSurvivesUnderRandomEncodings(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 4))
	for range 1000 {
		other := encoders[r.IntN(len(encoders))](r, randomSecret(r))
		if got := Redactor([]string{randomSecret(r)})(other); got != other {
			t.Fatalf("%q became %q", other, got)
		}
	}
}

func FuzzRedactor(f *testing.F) {
	f.Add("open/sesame", `a%2 \u00 &amp; '' b3Blbi9zZXNhbWU= open\/sesame`)
	f.Fuzz(func(t *testing.T, secret, around string) {
		redact := Redactor([]string{secret})
		if redact(secret) == Mask && !strings.Contains(redact(around+secret+around), Mask) {
			t.Fatalf("%q is not masked within %q", secret, around)
		}
	})
}

func TestSteersRuntime(t *testing.T) {
	for name, want := range map[string]bool{
		"LD_PRELOAD": true, "node_options": true, "npm_config__authToken": true, "PYTHONPATH": true, "HTTPS_PROXY": true,
		"NPM_TOKEN": false, "ACME_API_KEY": false, "LOG_LEVEL": false,
	} {
		if SteersRuntime(name) != want {
			t.Errorf("%s: want %v", name, want)
		}
	}
}
