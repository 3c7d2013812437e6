package main

import (
	"cmp"
	"fmt"
	"os"
	"strings"
	"sync"

	"github.com/spf13/cobra"

	"github.com/mcpsurvey/mcpsurvey/cmd/mcpsurvey/internal/service"
	"github.com/mcpsurvey/mcpsurvey/cmd/mcpsurvey/internal/survey"
	"github.com/mcpsurvey/mcpsurvey/grading"
	"github.com/mcpsurvey/mcpsurvey/scan/runs"
)

func (a *app) serveCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Offer review, policy, search and explain to agents, over MCP or A2A",
		Long: `Run as an MCP server on standard input and output, with the tools
review_mcp_server, generate_gateway_policy, search_tools and explain_rule.
A caller cannot make it launch a command or read a file, nor reach a private
address without --allow-private.

With --a2a, offer the first two as an A2A 1.0 agent. Callers must send the bearer
token in ` + service.TokenVariable + `, which only a loopback address can do without.`,
		Example: `  mcpsurvey serve --run results/latest --catalogue approved/
  mcpsurvey serve --a2a 127.0.0.1:8080`,
		Args: wantArgs(0, 0),
	}
	s, flags := &service.Service{Version: version()}, cmd.Flags()
	var run, catalogue, address string
	var vocabulary []string
	flags.StringVar(&address, "a2a", "", "be an A2A agent on this `ADDRESS`, as host:port, and not an MCP server")
	flags.StringVar(&run, "run", "", "let search_tools search this `RUN` (default: the catalogue, else results/latest)")
	flags.StringVar(&catalogue, "catalogue", "", "compare candidates with the approved servers at this `PATH`")
	flags.BoolVar(&s.AllowPrivate, "allow-private", false, "let callers have private and loopback addresses reviewed")
	timeoutFlag(flags, &s.Timeout, "time for a candidate to list its tools (default 60s)")
	vocabularyFlag(flags, &vocabulary)
	cmd.RunE = func(cmd *cobra.Command, _ []string) (err error) {
		record := &runs.Record{}
		if err := survey.UseVocabulary(record, vocabulary); err != nil {
			return err
		}
		if s.Grader, err = survey.Grader(record); err != nil {
			return err
		}
		if s.Catalogue, err = a.loadCatalogue(catalogue, vocabulary); err != nil {
			return err
		}
		s.Searched = sync.OnceValues(func() (*grading.Survey, error) {
			if run == "" && s.Catalogue != nil {
				return &grading.Survey{Servers: s.Catalogue}, nil
			}
			return a.gradeAll(cmp.Or(run, defaultResults+"/latest"), vocabulary)
		})
		// A run named with --run is loaded now, so that a mistake stops the command. The
		// default run is loaded at the first search.
		if run != "" {
			if _, err := s.Searched(); err != nil {
				return fmt.Errorf("--run: %w", err)
			}
		}
		if cmd.Flags().Changed("a2a") {
			return a.serveA2A(s, address)
		}
		if err := s.ServeMCP(a.ctx, a.stdin, a.stdout); err != nil {
			return exitf(exitScanner, "the connection to the host failed: %w", err)
		}
		return nil
	}
	return cmd
}

func (a *app) serveA2A(s *service.Service, address string) error {
	token := strings.TrimSpace(os.Getenv(service.TokenVariable))
	listener, err := service.Listen(address, token)
	if err != nil {
		return fmt.Errorf("--a2a: %w", err)
	}
	a.log.note("The A2A agent is at http://%s", listener.Addr())
	if err := s.ServeA2A(a.ctx, listener, token); err != nil {
		return exitf(exitScanner, "the A2A agent failed: %w", err)
	}
	return nil
}
