// Command bench measures mcpsurvey against its speed targets and against similar programs, and
// prints a Markdown table. README.md in this folder describes the method.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"

	"github.com/mcpsurvey/mcpsurvey/corpus/text"
)

// bench holds the flags, and the state that the benchmark's sections share.
type bench struct {
	mcpsurvey, manifests, corpus   string
	tag, node, cacheDir, peersDir  string
	coldTag, listing, earlier      string
	repeats, jobs, copies, remotes int

	work    string
	log     io.Writer
	servers []server
	// listed holds the tools that mcpsurvey listed for each of the servers.
	listed listing
}

type section struct {
	name    string
	measure func(*bench, context.Context) ([]row, error)
}

// sections lists what can be measured, in order. The grading section comes last
// because it works in this process, and Linux counts a parent's peak memory
// towards that of each child that it starts afterwards.
func sections() []section {
	return []section{
		{"live", (*bench).live},
		{"repeat", (*bench).repeat},
		{"cold", (*bench).cold},
		{"sample", (*bench).registrySample},
		{"scale", (*bench).scale},
		{"single", (*bench).single},
		{"remote", (*bench).remote},
		{"grading", (*bench).grading},
	}
}

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx, os.Args[1:], os.Stdout, os.Stderr)
	stop()
	if err != nil && !errors.Is(err, flag.ErrHelp) {
		fmt.Fprintln(os.Stderr, "bench:", text.Visible(err.Error()))
		os.Exit(1)
	}
}

func run(ctx context.Context, args []string, stdout, stderr io.Writer) error {
	switch {
	case len(args) > 2 && args[0] == containMode:
		return contain(args[1], args[2:])
	case len(args) == 2 && args[0] == bareMode:
		return bareClient(ctx, args[1], stdout)
	}
	b := &bench{log: stderr}
	chosen, err := b.parse(args)
	if err != nil {
		return err
	}
	if b.work, err = os.MkdirTemp("", "mcpsurvey-bench-"); err != nil {
		return err
	}
	defer os.RemoveAll(b.work)
	version, err := b.survey(ctx, "version")
	if err != nil {
		return fmt.Errorf("%w; run make build, or name the program with -mcpsurvey", err)
	}
	release, _, _ := strings.Cut(string(version.stdout), "\n")
	heading := fmt.Sprintf("%s on %s. Repeats: %d.", release, machine(), b.repeats)

	// If a section fails, the others are still measured and printed, since they take minutes.
	var rows []row
	var failures []error
	for _, s := range chosen {
		measured, err := s.measure(b, ctx)
		rows = append(rows, measured...)
		if err != nil {
			failures = append(failures, fmt.Errorf("section %s: %w", s.name, err))
		}
		if ctx.Err() != nil {
			break
		}
	}
	_, err = fmt.Fprintf(stdout, "%s\n\n%s", heading, table(rows))
	return errors.Join(append(failures, err)...)
}

func (b *bench) parse(args []string) ([]section, error) {
	var names []string
	for _, s := range sections() {
		names = append(names, s.name)
	}
	cache, _ := os.UserCacheDir() // Without one, the defaults fall in the current folder.
	flags := flag.NewFlagSet("bench", flag.ContinueOnError)
	flags.SetOutput(b.log)
	only := flags.String("sections", strings.Join(names, ","), "what to measure, as a comma-separated `list`")
	flags.StringVar(&b.mcpsurvey, "mcpsurvey", "bin/mcpsurvey", "the `program` to measure")
	flags.StringVar(&b.manifests, "manifests", "results/latest", "a `folder` of manifests, or a run, for the offline sections")
	flags.StringVar(&b.corpus, "corpus", "servers.toml", "the corpus `file` for the live, repeat and cold sections")
	flags.StringVar(&b.tag, "tag", "", "use only the corpus entries with this `tag`")
	flags.StringVar(&b.coldTag, "cold-tag", "starter", "the `tag` of the entries that the cold section installs; empty for all")
	flags.StringVar(&b.listing, "listing", "", "a saved registry listing, the `file` that the sample section imports and scans")
	flags.StringVar(&b.earlier, "earlier", "", "an earlier build of mcpsurvey, the `program` that the scale section compares with")
	flags.StringVar(&b.node, "node", "node", "the Node.js `program`, or its folder, for the servers and the peers")
	flags.StringVar(&b.cacheDir, "cache-dir", filepath.Join(cache, "mcpsurvey"), "mcpsurvey's install cache `folder`")
	flags.StringVar(&b.peersDir, "peers-dir", filepath.Join(cache, "mcpsurvey-bench"), "the `folder` to install the peers in")
	flags.IntVar(&b.repeats, "repeats", 3, "measurements behind each median")
	flags.IntVar(&b.jobs, "jobs", runtime.GOMAXPROCS(0)+1, "servers that mcpsurvey and the bare client start at once")
	flags.IntVar(&b.copies, "copies", 0, "copies of the manifests to grade (default: enough for 211,400 tools)")
	flags.IntVar(&b.remotes, "remotes", targetRemotes, "loopback servers to scan")
	if err := flags.Parse(args); err != nil {
		return nil, err
	}
	switch {
	case flags.NArg() > 0:
		return nil, fmt.Errorf("unexpected argument %q; choose what to measure with -sections", flags.Arg(0))
	case min(b.repeats, b.jobs, b.remotes) < 1:
		return nil, errors.New("-repeats, -jobs and -remotes must be at least 1")
	case b.copies < 0 || b.copies%10 != 0:
		return nil, errors.New("-copies must be a multiple of 10, since a tenth of them is measured too")
	}
	wanted := strings.Split(*only, ",")
	for _, name := range wanted {
		if !slices.Contains(names, name) {
			return nil, fmt.Errorf("-sections: there is no section %q; choose from %s", name, strings.Join(names, ", "))
		}
	}
	return slices.DeleteFunc(sections(), func(s section) bool { return !slices.Contains(wanted, s.name) }), b.locate()
}

// locate finds Node.js and makes paths absolute, because child processes use them from other
// folders.
func (b *bench) locate() (err error) {
	if info, err := os.Stat(b.node); err == nil && info.IsDir() {
		b.node = filepath.Join(b.node, "node")
	}
	// A missing Node.js is not an error here. The sections that need it report that.
	if found, err := exec.LookPath(b.node); err == nil {
		b.node = found
	}
	for _, path := range []*string{&b.node, &b.cacheDir, &b.peersDir} {
		if *path, err = filepath.Abs(*path); err != nil {
			return err
		}
	}
	return nil
}

func (b *bench) progress(format string, args ...any) {
	fmt.Fprintln(b.log, text.Visible(fmt.Sprintf(format, args...)))
}

// machine describes the processor and its load, so that a reader can tell when
// a table was measured on a busy machine.
func machine() string {
	about := fmt.Sprintf("%s/%s, %d cores", runtime.GOOS, runtime.GOARCH, runtime.NumCPU())
	info, _ := os.ReadFile("/proc/cpuinfo")
	for line := range strings.Lines(string(info)) {
		if key, model, _ := strings.Cut(line, ":"); strings.TrimSpace(key) == "model name" {
			about += " (" + strings.TrimSpace(model) + ")"
			break
		}
	}
	if load, err := os.ReadFile("/proc/loadavg"); err == nil {
		minute, _, _ := strings.Cut(string(load), " ")
		about += ", load " + minute + " at the start"
	}
	return about
}
