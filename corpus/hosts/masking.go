package hosts

import (
	"strings"

	"github.com/mcpsurvey/mcpsurvey/corpus/facts"
	"github.com/mcpsurvey/mcpsurvey/corpus/internal/secret"
	"github.com/mcpsurvey/mcpsurvey/corpus/text"
)

// Mask masks the secrets in grants from a baseline file of format version 1, which masked
// fewer than Read does. Otherwise those secrets would be printed, and would be reported as
// changes.
func Mask(g *facts.Grants) {
	for i := range g.Servers {
		s := &g.Servers[i]
		if s.URL, s.Package = mask(s.URL), mask(s.Package); len(s.Command) > 0 {
			s.Command = secret.MaskCommand(s.Command[0], s.Command[1:])
		}
	}
	for i := range g.Rules {
		r := &g.Rules[i]
		// Only the command in the rule is masked, so that its closing parenthesis or ":*" is
		// not taken for part of a secret.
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

// maskPattern masks the secrets in a rule's pattern. If a secret contained a "*", one is kept
// after the mask, because it makes the rule match more.
func maskPattern(s string) string {
	return secret.Text(s, func(_, value string) string {
		if strings.Contains(value, "*") {
			return text.Mask + "*"
		}
		return text.Mask
	})
}

// maskCode masks the secrets in a script or a command. A secret that contains shell syntax
// gets a different mask, so that adding a command disguised as a password still changes the
// digest.
func maskCode(rules secret.Rules, s string) string {
	return rules.Text(s, func(_, value string) string {
		operators := strings.Count(value, ";") + strings.Count(value, "|") + strings.Count(value, "&") + strings.Count(value, "`")
		if !rules.Format1 && (operators > 1 || strings.Contains(value, "$(")) {
			return text.Mask + " with shell syntax"
		}
		return text.Mask
	})
}

// digest returns a short hash of s. Callers must mask the secrets in s first.
func digest(s string) string { return text.ShortHash(s, 16) }

// digestOf returns the digest of the text that masked produces. Baseline files of format
// version 1 masked fewer secrets, so the digest that they would hold is also computed, and is
// recorded in FormerDigests if it differs.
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
