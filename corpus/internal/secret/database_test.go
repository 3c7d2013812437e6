package secret

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

// unmark returns a text without its «marks», and with what they enclose masked.
func unmark(marked string) (plain, masked string) {
	for i, part := range strings.Split(strings.ReplaceAll(marked, "»", "«"), "«") {
		plain += part
		masked += []string{part, "[redacted]"}[i%2]
	}
	return plain, masked
}

func TestDatabasePasswords(t *testing.T) {
	for _, marked := range []string{
		"postgresql://admin@myserver:«pw»@db.example.com/app", "postgresql://app:«a/b»@db/app", "postgresql://app:«12/34»@db/app",
		"mysql://root:«it's»@db:3306/app", "mongodb+srv://a:«p#?/@x»@c.example.net/app?appName=me@example.com", "amqp://a:«/x»@mq",
		"jdbc:postgresql://db/app?user=a&password=«a'b(c»&ssl=true", "jdbc:sqlserver://db:1433;user=a;password=«x(y»;encrypt=true",
		"https://me:«a/b»@example.com/@scope/name", "postgres://${USER:-app}:«a/b»@db", "redis://a:«x/1»@one,redis://b:«y/2»@two",
		"root:«p@ss/w:d»@tcp(db:3306)/app?parseTime=true", "--dsn-url=root:«pw»@unix(/run/mysql.sock)/app", "root:«pw»@/app", "me:«pw»@account/db/schema",
		"app:«pw»@db.example.com:5432/app", "scott/«tiger»@db:1521/orcl", "jdbc:oracle:thin:scott/«tiger»@orcl", "sqlplus -s scott/«tiger»@orcl",
		"Server=db;User Id=sa;Password=«a'b(c»;Encrypt=true", "Server = db; Password = «pw»;",
		`psql "host=db password=«a&b» dbname=app"`, "mysql -u root -p«pw» app", "mysqldump -p'«a b»' app | gzip", `sh -c "mysql -p«pw»"`,
		"redis-cli -h db -a «pw» ping", "sqlcmd -U sa -P «pw»", "sshpass -p «pw» ssh host", "docker login -u me -p «pw» example.com", "DB_PW=«pw» run",

		"postgres://db:5432/app?user=me@example.com", "https://example.com:4873/@scope/name@1.0.0", "http://127.0.0.1:{port}/@me", "http://[::1]:80/a@b",
		"git+ssh://git@example.com/r.git@v1", "git@example.com:owner/r.git@feature/x", "npm:name@1.2.3", "npm:@scope/name@latest", "github:owner/r@feature/x",
		"example.com/image:1.2@sha256:0123abcd", "node:22@sha256:0123", "owner/name@1.2.3", "mailto:me@example.com", "mysql -p app", "mkdir -p out && ls -pla",
		"docker run -u node -p 8080:80 -p127.0.0.1:1:1/tcp image", "python -u server.py -p work", "npx -p name run", "serve -port 80 -path /x",
		"serve -url x -pool 5 -pageSize=10", "find . -print0", "root:${PW}@tcp(db)/app",
	} {
		plain, want := unmark(marked)
		if got := Text(plain, Mask); got != want {
			t.Errorf("%s became %s", marked, got)
		}
		if again := Text(want, Mask); again != want {
			t.Errorf("masked again, %s became %s", want, again)
		}
	}
}

func TestPasswordArguments(t *testing.T) {
	for _, marked := range []string{
		"mysql|-p«secret»|app", "/usr/bin/mariadb|-p«123456»", "server|-uroot|-p«secret»", "server|-p«S3cret!»", "server|-u|root|-p|«secret»",
		"curl|-u|me:«a b»|https://example.com", "docker|exec|db|mysql|-p«secret»", "server|postgres://app:«a \"b»@db/app", "server|--pw|«secret»", "server|Driver={x};Server=db;Pwd=«{a;b}»;",
		"server|--url=postgres://app:«a b»@db", "server|Server=db;Password=«a b;c»;Encrypt=true", `server|host=db password='«a \' b»' dbname=app`,
		"mysql|-p|app", "docker|run|-u|1000:1000|-p|80:80|image", "server|-u|root|-p|3306", "server|-u|root|-port|3306", "uvx|-p|3.12|name",
	} {
		plain, want := unmark(marked)
		argv := strings.Split(plain, "|")
		if got := argv[0] + "|" + strings.Join(Args(argv[0], argv[1:], Mask), "|"); got != want {
			t.Errorf("%s became %s", marked, got)
		}
	}
}

func TestAnyPasswordIsFoundWhole(t *testing.T) {
	const symbols = `@/'?#:!$%^&*()+=,;~[]<>|\-_.`
	forms := []struct{ format, forbidden string }{
		{"postgresql://%s:%s@db.example.com:5432/app", ""},
		{"mongodb+srv://%s:%s@c.example.net/app?retryWrites=true&appName=me@example.com", "?;"},
		{"--url=mysql://%s:%s@localhost/app", ""},
		{"https://%s:%s@example.com/mcp", "."},
		{"%s:%s@tcp(db:3306)/app?parseTime=true", ""},
		{"jdbc:mysql://db/app?user=%s&password=%s&useSSL=true", "&"},
		{"Server=db;User Id=%s;Password=%s;Encrypt=true", ";"},
		{"host=db user=%s password=%s dbname=app", ""},
		{"%.0s-p%s", ""},
	}
	random := rand.New(rand.NewPCG(1, 2))
	for range 3000 {
		form := forms[random.IntN(len(forms))]
		pw := "Pw"
		for range 1 + random.IntN(5) {
			if symbol := symbols[random.IntN(len(symbols))]; !strings.ContainsRune(form.forbidden, rune(symbol)) {
				pw += string(symbol)
			}
			pw += []string{"", "x", "Zq", "42"}[random.IntN(4)]
		}
		pw += "9z"
		user := []string{"app", "admin@server", "first.last@example.com"}[random.IntN(3)]
		arg, want := fmt.Sprintf(form.format, user, pw), fmt.Sprintf(form.format, user, "[redacted]")
		got := Args("mysql", []string{arg}, Mask)[0]
		// The part of a web address before an @ could be a token, and goes too.
		if got != want && (!strings.HasPrefix(arg, "https") || !strings.HasSuffix(got, "[redacted]@example.com/mcp") || strings.Contains(got, "Pw")) {
			t.Fatalf("%s became %s", arg, got)
		}
		if found := CredentialsInCommand([]string{"mysql", arg}); !slices.Contains(found, pw) {
			t.Fatalf("%s gave %q", arg, found)
		}
	}
}

func TestCredentialsAreToldFromSettings(t *testing.T) {
	for setting, want := range map[string]string{
		"ENABLED_TOOLS=delete_note": "", "PGUSER=postgres": "", "X-Toolsets=repos,issues": "", "ONLY=s3_list_objects,base64encode,getUserById": "",
		"SORT_KEY=created_at": "", "PW_BROWSER=chromium": "", "AUTH=disabled": "", "AUTH_STRATEGY=password": "", "PROJECT=report2026": "", "API_URL=https://api.example.com/v2": "", "X=/srv/a1b2c3d4": "",
		"MODEL=llama3b70v2q4": "", "Accept=application/json": "", "API_TOKEN=placeholder": "", "TOKEN_FILE=token.txt": "", "Authorization=Bearer placeholder": "",

		"PGPASSWORD=postgres": "postgres", "API_KEY=plain words": "plain words", "X=Tr0ub4dor&3": "Tr0ub4dor&3", "FOO=x7k2m9q4w1": "x7k2m9q4w1", "X=value12345678": "value12345678",
		"PROJECT_KEY=a1b2c3d4e5": "a1b2c3d4e5", "X=123e4567-e89b-12d3-a456-426614174000": "123e4567-e89b-12d3-a456-426614174000",
		"DATABASE_URL=postgres://postgres:p%40ss@db/notes": "p%40ss p@ss", "DSN=root:pw@tcp(db)/x": "pw root:pw@tcp(db)/x",
		"Authorization=Basic bWU6cHc=": "bWU6cHc= pw", "Authorization=Api-Key abc": "Api-Key abc abc", "Cookie=a=first; b=second": "a=first; b=second first second",
	} {
		name, value, _ := strings.Cut(setting, "=")
		if got := strings.Join(Credentials(name, value), " "); got != want {
			t.Errorf("%s gave %q, want %q", setting, got, want)
		}
	}
}

// FuzzRewrite requires that a Replacer which changes nothing leaves the text as it was.
func FuzzRewrite(f *testing.F) {
	f.Add(`mysql -u a -p'b' "x://c@d:e/f@g?password=h&i=j" k:l@tcp(m) n/o@p:12/q Server=r;Pwd={s};password='t' -p"u"`)
	f.Add("host=a password=")
	f.Fuzz(func(t *testing.T, s string) {
		keep := func(_, value string) string { return value }
		words := strings.Split(s, " ")
		if Text(s, keep) != s || Value("a", s, keep) != s || !slices.Equal(Args("", words, keep), words) {
			t.Errorf("%q was changed", s)
		}
		Credentials("Cookie", s)
	})
}
