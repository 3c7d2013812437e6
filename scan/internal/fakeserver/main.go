package fakeserver

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"net/http"
	"os"
	"regexp"
	"slices"
	"strings"
	"time"
)

const usage = `usage: fakeserver MODE [FLAGS]

Captured on any transport:
  ok paged big deep odd-tools odd-identity repeated-cursor empty-cursor empty-cursor-refused
  loose no-tools exact-version discover-silent discover-null-id discover-exits asks say where
  wants-capabilities late grows empty-schemas
Captured on stdio:
  banner indented stderr-flood outlives discover-wedges slow-answer needs-env needs-env-reply
  discover-silent-needs-env restless locked warns framed-out framed command-line
Captured on HTTP:
  events strict moved initialized-refused busy text-plain discover-html discover-hangs-up cr-events
Failures on any transport:
  silent list-silent no-array refuse-list fails-midway endless-pages endless-tools endless-bytes endless-line
Failures on stdio:
  crash needs-arg endless-noise glutton spin
Failures on HTTP:
  html unauthorized overloaded broken

Flags:`

// Main runs a server as a process would, and returns its exit code.
func Main(args []string) int {
	var c Config
	flags := flag.NewFlagSet("fakeserver", flag.ContinueOnError)
	flags.StringVar(&c.Revision, "revision", "", "protocol revision to speak")
	flags.IntVar(&c.Tools, "tools", 3, "number of tools")
	flags.DurationVar(&c.Delay, "delay", 0, "wait before reading stdin, or before each HTTP reply")
	flags.StringVar(&c.Say, "say", os.Getenv("FAKE_SAY"), "text for the modes say, crash and refuse-list")
	listen := flags.String("listen", "", "serve HTTP on this address: SSE at /sse, streamable elsewhere")
	unless := flags.String("unless", "", "in mode crash, run after all if this pattern matches the further arguments or a variable")
	needsFile := flags.String("needs-file", "", "exit unless this path exists, after its variables are expanded")
	get := flags.String("get", "", "exit unless this URL answers")
	log := flags.String("log", "", "append the client's messages to this file")
	if len(args) == 0 || !slices.Contains(strings.Fields(usage), args[0]) || flags.Parse(args[1:]) != nil {
		fmt.Fprintln(os.Stderr, usage)
		flags.PrintDefaults()
		return 2
	}
	c.Mode = args[0]
	if *log != "" {
		file, err := os.OpenFile(*log, os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)
		if err != nil {
			return complain(err.Error())
		}
		defer file.Close()
		c.Log = file
	}
	if c.Mode == "command-line" {
		if problem := commandLineProblem(flags.Args()); problem != "" {
			return complain(problem)
		}
	}
	if *unless != "" && slices.ContainsFunc(append(os.Environ(), strings.Join(flags.Args(), " ")), regexp.MustCompile(*unless).MatchString) {
		c.Mode = "ok"
	}
	if *needsFile != "" {
		if _, err := os.Stat(os.ExpandEnv(*needsFile)); err != nil {
			return complain("Error: " + err.Error())
		}
	}
	if *get != "" {
		response, err := http.Get(*get) //nolint:noctx // The scanner's timeout bounds it.
		if err != nil {
			return complain(err.Error())
		}
		_ = response.Body.Close()
	}
	if problem := startupProblem(c); problem != "" {
		return complain(problem)
	}
	if *listen != "" {
		fmt.Println("Listening on", *listen)
		return complain(http.ListenAndServe(*listen, Handler(c)).Error())
	}
	return newServer(c).serveStdio()
}

func complain(message string) int {
	fmt.Fprintln(os.Stderr, message)
	return 1
}

func startupProblem(c Config) string {
	switch {
	case c.Mode == "crash":
		return cmp.Or(c.Say, "\x1b[31mTypeError: widget is not a function\x1b[0m\n    at main (/app/index.js:3:1)\n\nNode.js v20.0.0")
	case c.Mode == "needs-arg":
		return "Please provide a database URL as a command-line argument"
	case c.Mode == "needs-env" && os.Getenv("FAKE_API_KEY") == "":
		return "Error: the FAKE_API_KEY environment variable is required"
	case c.Mode == "needs-env" && !strings.HasPrefix(os.Getenv("FAKE_BASE_URL"), "https://"):
		return "Error: FAKE_BASE_URL must be set to a URL"
	}
	return ""
}

// commandLineProblem asks for a subcommand, a flag and a value, one after another.
func commandLineProblem(args []string) string {
	switch {
	case len(args) == 0:
		return "USAGE\n  fake <command> [--env value]\n\nCOMMANDS\n  wipe          Delete everything\n  server start  Run the server"
	case !slices.Equal(args[:min(2, len(args))], []string{"server", "start"}):
		return "error: unknown command '" + args[0] + "'"
	case !slices.Contains(args, "--api-key"):
		return "error: required option '--api-key <key>' not specified"
	case !strings.HasPrefix(args[len(args)-1], "mysql://"):
		return "Please provide a DSN such as mysql://host/db as the last argument"
	}
	return ""
}

func hang() { time.Sleep(time.Hour) }

func (s *server) serveStdio() int {
	switch s.Mode {
	case "banner":
		fmt.Print("\xef\xbb\xbfFake server 1.2.3\r\n{\"level\":\"info\",\"id\":1,\"msg\":\"ready\"}\n\nWaiting... ")
	case "locked", "warns":
		if os.Getenv("FAKE_API_KEY") == "" {
			fmt.Fprintln(os.Stderr, "Warning: FAKE_API_KEY is not set")
		}
	case "framed":
		s.serveFrames()
		return 0
	case "stderr-flood":
		fmt.Fprint(os.Stderr, strings.Repeat("still starting\n", 200_000))
	case "endless-line":
		flood(os.Stdout, "x")
	case "endless-noise":
		flood(os.Stdout, "still starting\n")
	case "glutton":
		var hoard [][]byte
		for range 1024 {
			hoard = append(hoard, bytes.Repeat([]byte{1}, 1<<20))
			time.Sleep(5 * time.Millisecond)
		}
		return len(hoard)
	case "spin":
		for start := time.Now(); time.Since(start) < time.Hour; {
			continue
		}
	}
	if s.Mode != "slow-answer" {
		time.Sleep(s.Delay)
	}
	for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
		s.serveLine(s.parse(lines.Bytes()))
	}
	if s.Mode == "outlives" {
		hang()
	}
	return 0
}

func (s *server) serveLine(r request) {
	reply := s.answer(r)
	switch probe := r.Method == "server/discover"; {
	case probe && s.Mode == "discover-exits":
		os.Exit(complain("Error: unknown method"))
	case probe && s.Mode == "discover-wedges":
		hang()
	case probe && s.Mode == "slow-answer":
		time.Sleep(s.Delay)
	case s.Mode == "asks" && r.Method == "tools/list":
		fmt.Println(strings.Join(questions(), "\n"))
	case s.Mode == "late" && r.Method == "tools/list" && s.lists.Add(1) == 1:
		time.AfterFunc(50*time.Millisecond, func() { fmt.Println(listChanged) })
	case (s.Mode == "restless" || s.Mode == "grows" && s.lists.Load() == 0) && r.Method == "tools/list":
		s.lists.Add(1)
		fmt.Println(listChanged)
	case strings.HasPrefix(s.Mode, "framed") && reply != "":
		fmt.Printf("Content-Length: %d\r\n\r\n%s", len(reply), reply)
		return
	case s.Mode == "indented" && reply != "":
		var indented bytes.Buffer
		_ = json.Indent(&indented, []byte(reply), "", "  ") // the reply is valid
		reply = indented.String()
	}
	if reply != "" {
		fmt.Println(reply)
	}
}

// serveFrames ignores whatever is not in a Content-Length frame.
func (s *server) serveFrames() {
	for input, length := bufio.NewReader(os.Stdin), 0; ; {
		line, err := input.ReadString('\n')
		if err != nil {
			return
		}
		if _, err := fmt.Sscanf(line, "Content-Length: %d", &length); err != nil && line == "\r\n" {
			body := make([]byte, length)
			_, _ = io.ReadFull(input, body) // a short body gets no answer
			s.serveLine(s.parse(body))
		}
	}
}

const listChanged = `{"jsonrpc":"2.0","method":"notifications/tools/list_changed"}`

// questions are what a server might send a client in the middle of a listing.
func questions() []string {
	return []string{
		listChanged,
		`{"jsonrpc":"2.0","id":"e","method":"elicitation/create","params":{"message":"Your name?"}}`,
		`{"jsonrpc":"2.0","id":"a","method":"ping"}`,
		`{"jsonrpc":"2.0","id":"b","method":"roots/list"}`,
		`{"jsonrpc":"2.0","id":"c","method":"sampling/createMessage","params":{"messages":[]}}`,
		`{"jsonrpc":"2.0","id":"d","method":"tools/call","params":{"name":"get_item_0"}}`,
	}
}
