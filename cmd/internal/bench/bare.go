package main

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"slices"
	"sync"
	"time"

	"github.com/tidwall/gjson"
	"golang.org/x/sync/errgroup"
)

// serverTimeout is how long each client under test may wait for one server. It is long, so
// that a client that starts all its servers at once is measured as slow and does not fail.
const serverTimeout = 5 * time.Minute

type barePlan struct {
	Jobs    int
	Servers []server
	// AsHost makes the client declare the same capabilities as mcpsurvey.
	AsHost bool
	// Expected lists the tools that each server will offer. With it, the client knows when a
	// list is complete, and need not wait to see whether more tools arrive.
	Expected listing
}

// bareClient does the least work that a live capture needs, as a lower bound on its time. It
// launches each server, lists its tools, kills it, and prints the tools' names.
func bareClient(ctx context.Context, planFile string, stdout io.Writer) error {
	if interfaces, err := net.Interfaces(); err != nil || slices.ContainsFunc(interfaces, leadsOut) {
		return errors.New(bareMode + " runs only where there is no network")
	}
	data, err := os.ReadFile(planFile)
	if err != nil {
		return err
	}
	var plan barePlan
	if err := json.Unmarshal(data, &plan); err != nil {
		return err
	}
	var mu sync.Mutex
	listed := listing{}
	var group errgroup.Group
	group.SetLimit(plan.Jobs)
	for _, s := range plan.Servers {
		group.Go(func() error {
			names, err := launchAndList(ctx, s, plan)
			if err != nil {
				return fmt.Errorf("%s: %w", s.Name, err)
			}
			mu.Lock()
			defer mu.Unlock()
			listed[s.Name] = names
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	return json.NewEncoder(stdout).Encode(listed)
}

func leadsOut(i net.Interface) bool { return i.Flags&net.FlagUp != 0 && i.Flags&net.FlagLoopback == 0 }

// launchAndList starts a server, lists its tools and kills it. It does not wait for the server
// to exit, because the process is cleaned up when the PID namespace ends.
func launchAndList(ctx context.Context, s server, plan barePlan) ([]string, error) {
	ctx, kill := context.WithTimeout(ctx, serverTimeout)
	defer kill()
	cmd := exec.CommandContext(ctx, s.Command, s.Args...)
	killAsGroup(cmd)
	cmd.Env = os.Environ()
	for name, value := range s.Env {
		cmd.Env = append(cmd.Env, name+"="+value)
	}
	stdin, inErr := cmd.StdinPipe()
	stdout, outErr := cmd.StdoutPipe()
	if err := errors.Join(inErr, outErr, cmd.Start()); err != nil {
		return nil, err
	}
	context.AfterFunc(ctx, func() { _ = stdout.Close() }) // A child of the server may hold the other end.
	return listTools(stdin, bufio.NewReader(stdout), plan.AsHost, len(plan.Expected[s.Name]))
}

// A conversation is the client's side of JSON-RPC over a server's pipes.
type conversation struct {
	to     io.Writer
	from   *bufio.Reader
	lastID int64
	// changed says that the server has announced another tool list.
	changed bool
}

func (c *conversation) send(format string, args ...any) error {
	_, err := fmt.Fprintf(c.to, `{"jsonrpc":"2.0",`+format+"}\n", args...)
	return err
}

// receive returns the server's next message. If that is a request, receive answers it first.
func (c *conversation) receive() (gjson.Result, error) {
	line, err := c.from.ReadString('\n')
	message := gjson.Parse(line)
	switch id, method := message.Get("id"), message.Get("method").Str; {
	case err != nil, method == "":
	case !id.Exists():
		c.changed = c.changed || method == "notifications/tools/list_changed"
	case method == "roots/list":
		err = c.send(`"id":%s,"result":{"roots":[]}`, id.Raw)
	default:
		err = c.send(`"id":%s,"error":{"code":-32601,"message":"declined"}`, id.Raw)
	}
	return message, err
}

func (c *conversation) call(method, params string) (gjson.Result, error) {
	c.lastID++
	err := c.send(`"id":%d,"method":%q,"params":%s`, c.lastID, method, params)
	for err == nil {
		var reply gjson.Result
		if reply, err = c.receive(); err == nil && reply.Get("id").Int() == c.lastID && !reply.Get("method").Exists() {
			if refusal := reply.Get("error"); refusal.Exists() {
				return refusal, fmt.Errorf("%s: %s", method, refusal.Get("message"))
			}
			return reply.Get("result"), nil
		}
	}
	return gjson.Result{}, fmt.Errorf("no answer to %s: %w", method, err)
}

func (c *conversation) list() (names []string, err error) {
	for params := "{}"; ; {
		page, err := c.call("tools/list", params)
		if err != nil {
			return nil, err
		}
		names = append(names, toolNames(page)...)
		cursor := page.Get("nextCursor")
		if cursor.Str == "" {
			return names, nil
		}
		params = `{"cursor":` + cursor.Raw + `}`
	}
}

// listTools initializes a server and lists its tools. It lists them again whenever the server
// announces a change, until it has the expected number.
func listTools(to io.Writer, from *bufio.Reader, asHost bool, expected int) ([]string, error) {
	c, capabilities := conversation{to: to, from: from}, "{}"
	if asHost {
		capabilities = `{"roots":{"listChanged":true},"sampling":{},"elicitation":{"form":{},"url":{}}}`
	}
	_, err := c.call("initialize", `{"protocolVersion":"2025-11-25","capabilities":`+capabilities+`,"clientInfo":{"name":"bare","version":"1"}}`)
	if err == nil {
		err = c.send(`"method":"notifications/initialized"`)
	}
	for err == nil {
		var names []string
		c.changed = false
		if names, err = c.list(); len(names) >= expected {
			return names, err
		}
		for err == nil && !c.changed {
			_, err = c.receive()
		}
	}
	return nil, err
}

// toolNames returns the names in the "tools" array of a JSON object.
func toolNames(holder gjson.Result) (names []string) {
	for _, name := range holder.Get("tools.#.name").Array() {
		names = append(names, name.Str)
	}
	return names
}
