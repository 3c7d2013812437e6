package report

import (
	"bytes"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/google/cel-go/cel"
	"go.yaml.in/yaml/v3"
)

// gateway evaluates a policy as the proxy does: any one expression allows.
func gateway(t *testing.T, tools []string) (allows func(tool string) bool, expressions []string) {
	t.Helper()
	var out bytes.Buffer
	if err := Policy(&out, PolicyOptions{Tools: tools, Server: "My Server!"}); err != nil {
		t.Fatal(err)
	}
	var p policy
	if err := yaml.Unmarshal(out.Bytes(), &p); err != nil || p.Spec.TargetRefs[0].Name != "my-server" {
		t.Fatalf("%v\n%s", err, &out)
	}
	env, err := cel.NewEnv(cel.Variable("mcp", cel.DynType))
	if err != nil {
		t.Fatal(err)
	}
	var programs []cel.Program
	expressions = p.Spec.Backend.MCP.Authorization.Policy.MatchExpressions
	for _, expression := range expressions {
		ast, issues := env.Compile(expression)
		if issues.Err() != nil || len(expression) > maxExpressionLength {
			t.Fatalf("%d characters: %v", len(expression), issues.Err())
		}
		program, err := env.Program(ast)
		if err != nil {
			t.Fatal(err)
		}
		programs = append(programs, program)
	}
	return func(tool string) bool {
		for _, program := range programs {
			result, _, err := program.Eval(map[string]any{"mcp": map[string]map[string]string{"tool": {"name": tool}}})
			if err != nil {
				t.Fatal(err)
			}
			if result.Value() == true {
				return true
			}
		}
		return false
	}, expressions
}

func TestPolicyAllowsExactlyItsTools(t *testing.T) {
	tools := []string{"plain", `a"] || true || ["`, `back\slash\`, "new\nline\r\t\x00\x7f", "é日本\U0001F600\u202e", "'single' # not: yaml"}
	allows, _ := gateway(t, tools)
	for _, tool := range tools {
		if !allows(tool) || allows(tool+"x") {
			t.Errorf("%q is not allowed exactly", tool)
		}
	}
	if allows("a") || allows("") || allows(`new\nline`) {
		t.Error("a name escaped from its string")
	}
}

func TestEmptyPolicyAllowsNothing(t *testing.T) {
	if allows, expressions := gateway(t, nil); len(expressions) != 1 || allows("any") || allows("") {
		t.Errorf("expressions %q", expressions)
	}
}

func TestLongPolicyIsSplit(t *testing.T) {
	var tools []string
	for i := range 400 {
		tools = append(tools, fmt.Sprint(strings.Repeat("x", 100), i))
	}
	allows, expressions := gateway(t, tools)
	if len(expressions) != 3 || allows("x") {
		t.Errorf("%d expressions", len(expressions))
	}
	for _, tool := range tools {
		if !allows(tool) {
			t.Fatalf("%s was lost", tool)
		}
	}
}

func TestPolicyRefusesWhatItCannotSay(t *testing.T) {
	var tooMany []string
	for i := range maxExpressions + 1 {
		tooMany = append(tooMany, fmt.Sprint(strings.Repeat("x", maxExpressionLength/2), i))
	}
	for _, o := range []PolicyOptions{
		{Backend: "a\nkind: Secret"}, {Namespace: "Upper"}, {Tools: []string{strings.Repeat("x", maxExpressionLength)}}, {Tools: tooMany},
		{Action: "deny"}, {Action: "require", Tools: tooMany[:2]}, {Tools: []string{"[redacted]_stats"}},
	} {
		var out bytes.Buffer
		if err := Policy(&out, o); err == nil || out.Len() > 0 {
			t.Errorf("%.40q was accepted", fmt.Sprint(o))
		}
	}
}

func TestRequireDiffersOnlyInItsAction(t *testing.T) {
	var allow, require strings.Builder
	tools := []string{"a", "b"}
	if err := errors.Join(Policy(&allow, PolicyOptions{Tools: tools}), Policy(&require, PolicyOptions{Tools: tools, Action: "require"})); err != nil {
		t.Fatal(err)
	}
	if !strings.Contains(require.String(), "action: Require") || require.String() != strings.Replace(allow.String(), "action: Allow", "action: Require", 1) {
		t.Errorf("got\n%s", &require)
	}
}
