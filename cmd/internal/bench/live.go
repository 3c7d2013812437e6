package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"time"
)

// A contestant is one of the MCP clients that are timed listing the tools of b.servers.
type contestant struct {
	name string
	list func(context.Context) (time.Duration, listing, error)
	// expected holds the tools that the contestant must list for its time to count.
	expected listing
	// skipped says why the contestant cannot take part. It is empty if it can.
	skipped string

	times   series
	failure error
}

func (b *bench) live(ctx context.Context) ([]row, error) {
	if err := b.install(ctx); err != nil {
		return nil, err
	}
	node, err := b.nodeVersion(ctx)
	if err != nil {
		return nil, err
	}
	ours := &contestant{name: "mcpsurvey", list: b.listWithScan, expected: b.listed}
	bare := &contestant{name: "Bare client", list: b.listWithBare, expected: b.listed}
	field := []*contestant{ours, bare}
	// The third-party clients are required to list only the tools that servers offer straight
	// away to a client that declares no capabilities.
	_, basic, err := b.runBare(ctx, barePlan{Jobs: b.jobs, Servers: b.servers})
	if err := errors.Join(err, b.writeHostConfig()); err != nil {
		return nil, err
	}
	for _, p := range peers() {
		c := b.enter(ctx, p, node)
		c.expected, field = basic, append(field, c)
	}
	// Each round begins with a different contestant, so that none always runs first.
	for round := range b.repeats {
		for i := range field {
			b.turn(ctx, field[(round+i)%len(field)])
		}
	}
	if ours.failure != nil {
		return nil, ours.failure
	}

	tools := 0
	for _, names := range b.listed {
		tools += len(names)
	}
	rows := []row{{
		what:   fmt.Sprintf("Live capture of %d servers and %d tools, sandbox on, %d at once, Node.js %s", len(b.servers), tools, b.jobs, node),
		result: ours.times.String(),
	}}
	var failures []error
	for _, c := range field[1:] {
		r := row{what: c.name, target: "mcpsurvey is faster"}
		if c == bare {
			r.target = "mcpsurvey within 1.15 times"
		}
		switch {
		case c.skipped != "":
			r.result = "skipped: " + c.skipped
		case c.failure != nil:
			r.result, failures = "failed, so not timed", append(failures, c.failure)
		default:
			ratio := ours.times.over(c.times)
			r.result = fmt.Sprintf("%s; mcpsurvey takes %.2f times that", c.times, ratio)
			r.verdict = judge(ratio < 1 || c == bare && ratio <= 1.15)
		}
		rows = append(rows, r)
	}
	return rows, errors.Join(failures...)
}

// turn times a contestant once. A time counts only if every tool was listed.
func (b *bench) turn(ctx context.Context, c *contestant) {
	if c.skipped != "" || c.failure != nil {
		return
	}
	took, listed, err := c.list(ctx)
	if err == nil {
		err = listed.covers(c.expected)
	}
	if err != nil {
		c.failure = fmt.Errorf("%s: %w", c.name, err)
		b.progress("live: %v", c.failure)
		return
	}
	c.times = append(c.times, took)
	b.progress("live: %s took %s", c.name, series{took})
}

func (b *bench) listWithScan(ctx context.Context) (time.Duration, listing, error) {
	args := append(scanArgs(b.corpus, b.cacheDir, ""), "--fresh", "--jobs", strconv.Itoa(b.jobs))
	for _, s := range b.servers {
		args = append(args, "--only", s.Name)
	}
	s, captures, err := b.scanAlone(ctx, args...)
	return s.wall, listingOf(captures), err
}

func (b *bench) listWithBare(ctx context.Context) (time.Duration, listing, error) {
	return b.runBare(ctx, barePlan{Jobs: b.jobs, Servers: b.servers, AsHost: true, Expected: b.listed})
}

func (b *bench) runBare(ctx context.Context, plan barePlan) (time.Duration, listing, error) {
	self, err := os.Executable()
	if err != nil {
		return 0, nil, err
	}
	file := filepath.Join(b.work, "bare.json")
	if err := writeJSON(file, plan); err != nil {
		return 0, nil, err
	}
	s, _, err := b.offline(ctx, self, bareMode, file)
	if err != nil {
		return 0, nil, err
	}
	listed := listing{}
	return s.wall, listed, json.Unmarshal(s.stdout, &listed)
}

// offline runs argv with no network, none of the user's environment variables, and a new home
// folder. It returns the measurement and that folder.
func (b *bench) offline(ctx context.Context, argv ...string) (sample, string, error) {
	home, err := os.MkdirTemp(b.work, "home-")
	if err != nil {
		return sample{}, "", err
	}
	cmd, err := contained(ctx, home, argv...)
	if err != nil {
		return sample{}, "", err
	}
	cmd.Env = []string{b.path(), "HOME=" + home, "TMPDIR=" + home, "LANG=C.UTF-8", "USER=server"}
	s, err := measure(cmd)
	return s, home, err
}

func writeJSON(file string, value any) error {
	data, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return os.WriteFile(file, data, 0o600)
}

// repeat times scans as they run on a schedule: every capture is already in the cache, and
// there are earlier runs to compare with.
func (b *bench) repeat(ctx context.Context) ([]row, error) {
	if err := b.install(ctx); err != nil {
		return nil, err
	}
	var times series
	var entries, reused int
	for range 1 + b.repeats {
		s, captures, err := b.scan(ctx, b.work, scanArgs(b.corpus, b.cacheDir, b.tag)...)
		if err == nil {
			err = listingOf(captures).covers(b.listed)
		}
		if err != nil {
			return nil, err
		}
		times, entries, reused = append(times, s.wall), len(captures), 0
		for _, m := range captures {
			if m.Reused {
				reused++
			}
		}
	}
	times = times[1:]
	b.progress("repeat: %s", times)
	what := fmt.Sprintf("Repeat scan of %s: %d entries, %d reused", filepath.Base(b.corpus), entries, reused)
	return []row{{what, "under 1 s", times.String(), judgeIf(b.tag == "", times.median() < time.Second)}}, nil
}
