package service

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"slices"

	"github.com/a2aproject/a2a-go/v2/a2a"
	"github.com/a2aproject/a2a-go/v2/a2asrv"

	"github.com/mcpsurvey/mcpsurvey/corpus/text"
)

const jsonType = "application/json"

// agent answers each A2A message directly with another message. It therefore keeps no tasks,
// and its work ends when the caller hangs up. The embedded SDK handler serves all other
// methods.
type agent struct {
	a2asrv.RequestHandler
	service *Service
}

func (s *Service) newAgent() (*agent, error) {
	enforcer, err := a2asrv.NewAgentCardEnforcer(s.card("", false))
	if err != nil {
		return nil, err
	}
	// The SDK's handler needs no executor, because agent implements SendMessage itself and the
	// card says that streaming is not supported.
	return &agent{a2asrv.NewHandler(nil, a2asrv.WithCallInterceptors(enforcer), a2asrv.WithLogger(slog.New(slog.DiscardHandler))), s}, nil
}

func (s *Service) card(url string, needsToken bool) *a2a.AgentCard {
	skill := func(l label, examples ...string) a2a.AgentSkill {
		return a2a.AgentSkill{ID: l.name, Name: l.title, Description: l.description, Tags: []string{"mcp", "security"}, Examples: examples}
	}
	card := &a2a.AgentCard{
		Name: "mcpsurvey", Description: purpose, Version: s.Version,
		SupportedInterfaces: []*a2a.AgentInterface{a2a.NewAgentInterface(url, a2a.TransportProtocolJSONRPC)},
		DefaultInputModes:   []string{jsonType}, DefaultOutputModes: []string{jsonType},
		Skills: []a2a.AgentSkill{
			skill(reviewLabel, `{"url": "https://mcp.example.com/mcp"}`, `{"manifest": {"tools": []}}`),
			skill(policyLabel, `{"tools": ["list_notes"], "backend": "notes"}`, `{"skill": "`+policyLabel.name+`", "manifest": {"tools": []}}`),
		},
	}
	if needsToken {
		card.SecuritySchemes = a2a.NamedSecuritySchemes{"bearer": a2a.HTTPAuthSecurityScheme{Scheme: "Bearer"}}
		card.SecurityRequirements = a2a.SecurityRequirementsOptions{{"bearer": {}}}
	}
	return card
}

func (*agent) ListTasks(context.Context, *a2a.ListTasksRequest) (*a2a.ListTasksResponse, error) {
	return &a2a.ListTasksResponse{Tasks: []*a2a.Task{}}, nil
}

func (a *agent) SendMessage(ctx context.Context, request *a2a.SendMessageRequest) (a2a.SendMessageResult, error) {
	if request == nil || request.Message == nil {
		return nil, fmt.Errorf("%w: there is no message", a2a.ErrInvalidParams)
	}
	message := request.Message
	if message.TaskID != "" {
		return nil, a2a.ErrTaskNotFound
	}
	data := slices.DeleteFunc(slices.Clone(message.Parts), func(p *a2a.Part) bool { return p == nil || p.Data() == nil })
	if len(data) != 1 {
		return nil, fmt.Errorf("%w: send one data part, with manifest, url or tools", a2a.ErrUnsupportedContentType)
	}
	result, err := a.perform(ctx, data[0].Data())
	if err != nil {
		return nil, fmt.Errorf("%w: %s", a2a.ErrInvalidParams, text.Clip(text.Line(err.Error()), 2000))
	}
	part := a2a.NewDataPart(result)
	part.MediaType = jsonType
	answer := a2a.NewMessage(a2a.MessageRoleAgent, part)
	if answer.ContextID = message.ContextID; answer.ContextID == "" {
		answer.ContextID = a2a.NewContextID()
	}
	return answer, nil
}

// perform carries out the request in a message's data part. A2A has no field for choosing a
// skill, so the part may name one. If it does not, the skill is inferred from the fields that
// are present.
func (a *agent) perform(ctx context.Context, part any) (result any, err error) {
	data, err := json.Marshal(part)
	if err != nil {
		return nil, err
	}
	var in struct {
		Skill string `json:"skill"`
		URL   string `json:"url"`
		policyInput
	}
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&in); err != nil {
		return nil, fmt.Errorf("the data part must be an object like the examples on the agent's card: %w", err)
	}
	hasPolicyFields := in.Tools != nil || in.Backend != "" || in.Namespace != "" || in.Action != ""
	switch {
	case (in.Skill == "" || in.Skill == reviewLabel.name) && !hasPolicyFields:
		return a.service.review(ctx, reviewInput{URL: in.URL, Manifest: in.Manifest})
	case (in.Skill == "" || in.Skill == policyLabel.name) && in.URL == "":
		return a.service.policy(ctx, in.policyInput)
	}
	return nil, fmt.Errorf("the skill %s takes url or manifest, and %s takes tools or manifest, with backend, namespace and action", reviewLabel.name, policyLabel.name)
}
