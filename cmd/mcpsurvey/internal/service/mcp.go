package service

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"reflect"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// ServeMCP answers one host until its input or ctx ends.
func (s *Service) ServeMCP(ctx context.Context, in io.Reader, out io.Writer) error {
	err := s.mcpServer().Run(ctx, newStdio(in, out))
	if errors.Is(err, io.EOF) || ctx.Err() != nil {
		return nil
	}
	return err
}

func (s *Service) mcpServer() *mcp.Server {
	server := mcp.NewServer(&mcp.Implementation{Name: "mcpsurvey", Version: s.Version}, &mcp.ServerOptions{Instructions: purpose})
	addTool(server, reviewLabel, true, s.review)
	addTool(server, policyLabel, false, s.policy)
	addTool(server, searchLabel, false, s.search)
	addTool(server, explainLabel, false, s.explain)
	return server
}

func addTool[In, Out any](server *mcp.Server, l label, openWorld bool, do func(context.Context, In) (*Out, error)) {
	// A manifest may be JSON, or a string that holds JSON.
	schema, err := jsonschema.For[In](&jsonschema.ForOptions{TypeSchemas: map[reflect.Type]*jsonschema.Schema{
		reflect.TypeFor[json.RawMessage](): {Types: []string{"object", "array", "string"}},
	}})
	if err != nil {
		panic(err) // The types are ours, so this is a bug, as it is in mcp.AddTool.
	}
	tool := &mcp.Tool{Name: l.name, Title: l.title, Description: l.description, InputSchema: schema, Annotations: &mcp.ToolAnnotations{
		Title: l.title, ReadOnlyHint: true, DestructiveHint: new(false), IdempotentHint: true, OpenWorldHint: &openWorld,
	}}
	mcp.AddTool(server, tool, func(ctx context.Context, _ *mcp.CallToolRequest, in In) (*mcp.CallToolResult, *Out, error) {
		out, err := do(ctx, in)
		return nil, out, err
	})
}
