package hosts

import (
	"crypto/sha256"
	"encoding/hex"
	"strings"

	"github.com/mcpsurvey/mcpsurvey/corpus/facts"
	"github.com/mcpsurvey/mcpsurvey/corpus/internal/secret"
	"github.com/mcpsurvey/mcpsurvey/corpus/text"
)

// Mask removes the secrets that Read would have from grants that an earlier
// release saved, so that they are neither printed nor taken for a change.
func Mask(g *facts.Grants) {
	for i := range g.Servers {
		s := &g.Servers[i]
		if s.URL, s.Package = mask(s.URL), mask(s.Package); len(s.Command) > 0 {
			s.Command = maskCommand(s.Command[0], s.Command[1:])
		}
	}
	for i := range g.Rules {
		r := &g.Rules[i]
		// The text's own parentheses and ":*" are no part of a secret.
		words := strings.TrimSuffix(strings.TrimSuffix(r.Pattern, " *"), ":*")
		masked := maskPattern(words)
		r.Text, r.Pattern = strings.Replace(r.Text, words, masked, 1), masked+r.Pattern[len(words):]
	}
	for i := range g.Hooks {
		g.Hooks[i].Runs = mask(g.Hooks[i].Runs)
	}
}

func mask(s string) string { return secret.Text(s, secret.Mask) }

func maskValue(key, value string) string { return secret.Value(key, value, secret.Mask) }

func maskCommand(program string, args []string) []string {
	return append([]string{mask(program)}, secret.ArgsOf(program, args, secret.Mask)...)
}

// maskPattern keeps a wildcard that was inside a secret, as it widens the rule.
func maskPattern(s string) string {
	return secret.Text(s, func(_, value string) string {
		if strings.Contains(value, "*") {
			return text.Mask + "*"
		}
		return text.Mask
	})
}

// maskCode marks a secret that could run a command, or one could be slipped in as a password.
func maskCode(rules secret.Rules, s string) string {
	return rules.Text(s, func(_, value string) string {
		operators := strings.Count(value, ";") + strings.Count(value, "|") + strings.Count(value, "&") + strings.Count(value, "`")
		if !rules.Format1 && (operators > 1 || strings.Contains(value, "$(")) {
			return text.Mask + " with shell syntax"
		}
		return text.Mask
	})
}

// digest is only ever given text that has been masked.
func digest(s string) string {
	sum := sha256.Sum256([]byte(s))
	return hex.EncodeToString(sum[:16])
}

// digestOf takes the digest of what masked returns, and notes the one that a
// baseline of format 1 would hold in its place.
func (r *reader) digestOf(masked func(secret.Rules) string) string {
	now, former := digest(masked(secret.Rules{})), digest(masked(secret.Rules{Format1: true}))
	if now != former {
		if r.grants.FormerDigests == nil {
			r.grants.FormerDigests = map[string]string{}
		}
		r.grants.FormerDigests[former] = now
	}
	return now
}
