package install

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/mcpsurvey/mcpsurvey/corpus/text"
	"github.com/mcpsurvey/mcpsurvey/scan/internal/sandbox"
)

const (
	maxOutputBytes = 16 << 20
	maxLogBytes    = 256 << 10
	maxCauseLength = 400
)

// An outcome is what an installer wrote, and how it ended.
type outcome struct {
	stdout []byte
	log    string
	exit   string
}

func (o outcome) failed() bool { return o.exit != "exit status 0" }

// mentions reports whether the log holds any of the phrases, also across a wrapped line.
func (o outcome) mentions(phrases ...string) bool {
	unwrapped := oneLine(o.log)
	return slices.ContainsFunc(phrases, func(phrase string) bool {
		return strings.Contains(o.log, phrase) || strings.Contains(unwrapped, phrase)
	})
}

// find returns what the pattern's groups match in the log, also across a wrapped line. It is
// empty if the pattern does not match.
func (o outcome) find(pattern *regexp.Regexp) string {
	if match := pattern.FindStringSubmatch(oneLine(o.log)); match != nil {
		return strings.Join(match[1:], "")
	}
	return ""
}

func oneLine(s string) string { return strings.Join(strings.Fields(s), " ") }

func firstWord(s string) string { return append(strings.Fields(s), "")[0] }

var errStoppedAtLimit = errors.New("the installer wrote too much")

// run runs an installer with the user's environment. The installer cannot outlive ctx or the
// scanner. If the installer fails, that is reported in the outcome and not as an error. Unless
// maxWritten is zero, an installer that writes more bytes than that is stopped, and the error
// is errStoppedAtLimit.
func run(ctx context.Context, dir string, env map[string]string, maxWritten int64, program string, args ...string) (outcome, error) {
	var log tail
	p, err := sandbox.Start(ctx, sandbox.Spec{Program: program, Args: args, Dir: dir, Env: env, Trusted: true, WrittenBytes: maxWritten, Stderr: &log})
	if errors.Is(err, sandbox.ErrNotFound) {
		return outcome{}, NoInstaller.errorf("%s is not on the PATH", program)
	}
	if err != nil {
		return outcome{}, err
	}
	defer p.Close()
	p.Stdin.Close()
	stdout, err := io.ReadAll(io.LimitReader(p.Stdout, maxOutputBytes))
	if len(stdout) == maxOutputBytes {
		return outcome{}, fmt.Errorf("%s wrote more than %d MB", program, maxOutputBytes>>20)
	}
	<-p.Done()
	if ctx.Err() != nil {
		return outcome{}, ctx.Err()
	}
	if p.AtLimit() {
		return outcome{}, errStoppedAtLimit
	}
	return outcome{stdout, string(log), p.Exit()}, err
}

// A tail keeps the end of what is written to it.
type tail []byte

func (t *tail) Write(data []byte) (int, error) {
	*t = append(*t, data...)
	if len(*t) > 2*maxLogBytes {
		*t = append((*t)[:0], (*t)[len(*t)-maxLogBytes:]...)
	}
	return len(data), nil
}

// failure turns an installer's complaint into an error of one short line that is safe to
// store.
func failure(program string, o outcome, lines []string) error {
	cause := errors.New(cmp.Or(oneLine(strings.Join(lines, " ")), o.exit))
	return fmt.Errorf("%s failed: %w", program, maskedError{cause})
}

// maskCredentials hides what registry settings may carry: the user part and
// query of a URL, a token setting, and the values of secret-like variables.
func maskCredentials(s string) string {
	var secrets []string
	for _, variable := range os.Environ() {
		if name, value, _ := strings.Cut(variable, "="); text.SecretName(name) && name != "PWD" {
			secrets = append(secrets, value)
		}
	}
	s = text.Redactor(secrets)(s)
	for _, pattern := range []string{
		`(://)[^/\s]+(@)`,
		`(://[^\s?]+\?)[^\s)]+()`,
		`(?i)((?:_authToken|_auth|_password)\s*=\s*|\bBearer\s+)\S+()`,
		`(\bnpm_)[A-Za-z0-9]{30,}()`,
	} {
		s = regexp.MustCompile(pattern).ReplaceAllString(s, "${1}"+text.Mask+"${2}")
	}
	return s
}
