package report

import (
	"cmp"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/mcpsurvey/mcpsurvey/corpus/text"
)

// PolicyOptions describe an AgentgatewayPolicy.
type PolicyOptions struct {
	// Tools are the names to allow.
	Tools []string
	// Action is "allow", which is the default, or "require". The gateway admits a tool if any
	// Allow policy matches it, so only "require" keeps other tools out when there are other
	// policies.
	Action string
	// Backend is the AgentgatewayBackend to govern. If it is empty, it is made from Server.
	Backend, Server string
	// Namespace is the policy's Kubernetes namespace. If it is empty, the policy goes into
	// whichever namespace it is applied in.
	Namespace string
}

// The limits of the AgentgatewayPolicy resource.
const (
	maxExpressions      = 256
	maxExpressionLength = 16384
)

type policy struct {
	APIVersion string `yaml:"apiVersion"`
	Kind       string
	Metadata   struct {
		Name        string
		Namespace   string `yaml:",omitempty"`
		Annotations map[string]string
	}
	Spec struct {
		TargetRefs []policyTarget `yaml:"targetRefs"`
		Backend    struct {
			MCP struct {
				Authorization struct {
					Action string
					Policy struct {
						MatchExpressions []string `yaml:"matchExpressions"`
					}
				}
			}
		}
	}
}

type policyTarget struct{ Group, Kind, Name string }

// Policy writes the AgentgatewayPolicy for the given tools. It writes
// nothing if the options cannot be expressed.
func Policy(w io.Writer, o PolicyOptions) error {
	const label = `[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?`
	backend := cmp.Or(o.Backend, backendName(o.Server))
	if !regexp.MustCompile(`^` + label + `(\.` + label + `){0,2}$`).MatchString(backend) {
		return fmt.Errorf("the backend %q is not a Kubernetes name; use lower-case letters, digits, hyphens and dots", text.Clip(backend, 80))
	}
	if !regexp.MustCompile(`^(` + label + `)?$`).MatchString(o.Namespace) {
		return fmt.Errorf("the namespace %q is not a Kubernetes name; use up to 63 lower-case letters, digits and hyphens", text.Clip(o.Namespace, 80))
	}
	action := map[string]string{"": "Allow", "allow": "Allow", "require": "Require"}[strings.ToLower(o.Action)]
	if action == "" {
		return fmt.Errorf("there is no policy action %q; use allow or require", text.Clip(o.Action, 80))
	}
	expressions, err := matchExpressions(o.Tools)
	if err != nil {
		return err
	}
	// Every expression of a Require policy must match, so a list that is split over several
	// expressions would admit no tool.
	if action == "Require" && len(expressions) > 1 {
		return fmt.Errorf("%d tools do not fit the one expression that a require policy can have; use the action allow, or split the server across backends", len(o.Tools))
	}
	p := policy{APIVersion: "agentgateway.dev/v1alpha1", Kind: "AgentgatewayPolicy"}
	p.Metadata.Name, p.Metadata.Namespace = backend+"-allowed-tools", o.Namespace
	p.Metadata.Annotations = map[string]string{"mcpsurvey/format-version": "1"}
	p.Spec.TargetRefs = []policyTarget{{"agentgateway.dev", "AgentgatewayBackend", backend}}
	p.Spec.Backend.MCP.Authorization.Action = action
	p.Spec.Backend.MCP.Authorization.Policy.MatchExpressions = expressions
	encoder := yaml.NewEncoder(w)
	encoder.SetIndent(2)
	return cmp.Or(encoder.Encode(p), encoder.Close())
}

func backendName(server string) string {
	words := strings.FieldsFunc(strings.ToLower(server), func(r rune) bool { return (r < 'a' || r > 'z') && (r < '0' || r > '9') })
	name := strings.Join(words, "-")
	return cmp.Or(strings.TrimRight(name[:min(len(name), 48)], "-"), "mcp")
}

// matchExpressions lists the tools in as few expressions as it can.
func matchExpressions(tools []string) ([]string, error) {
	const opening, closing = "mcp.tool.name in [", "]"
	if len(tools) == 0 {
		// A policy must have at least one expression, and having no policy would allow every
		// tool.
		return []string{"false"}, nil
	}
	var lists []string
	for _, tool := range slices.Compact(slices.Sorted(slices.Values(tools))) {
		// Go's escapes are also valid in CEL, the language of these expressions. Using only
		// ASCII makes the length the same in bytes and in characters.
		literal := strconv.QuoteToASCII(strings.ToValidUTF8(tool, "\ufffd"))
		room := maxExpressionLength - len(opening+closing)
		switch last := len(lists) - 1; {
		case strings.Contains(tool, text.Mask):
			return nil, fmt.Errorf("the tool name %q had a credential masked, so no gateway would match it; leave the tool out", text.Clip(tool, 80))
		case len(literal) > room:
			return nil, fmt.Errorf("the tool name %q is too long for a policy; leave the tool out", text.Clip(tool, 80))
		case last >= 0 && len(lists[last])+len(", ")+len(literal) <= room:
			lists[last] += ", " + literal
		default:
			lists = append(lists, literal)
		}
	}
	if len(lists) > maxExpressions {
		return nil, fmt.Errorf("%d tools need more than the %d expressions that a policy may have; split the server across backends", len(tools), maxExpressions)
	}
	for i := range lists {
		lists[i] = opening + lists[i] + closing
	}
	return lists, nil
}
