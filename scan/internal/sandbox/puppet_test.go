//go:build linux || darwin

package sandbox

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"go.uber.org/goleak"
)

// The test binary doubles as the server: a puppet that takes one order a line
// on stdin, and answers "ok VALUE" or "no REASON".
const puppetFlag = "-puppet"

func TestMain(m *testing.M) {
	if len(os.Args) > 1 && os.Args[1] == puppetFlag {
		for orders := bufio.NewScanner(os.Stdin); orders.Scan(); {
			verb, object, _ := strings.Cut(orders.Text(), " ")
			if value, err := obey(verb, object); err != nil {
				fmt.Printf("no %q\n", err)
			} else {
				fmt.Printf("ok %q\n", value)
			}
		}
		// Like some real servers it outlives its stdin, though not for ever.
		time.Sleep(2 * time.Minute)
		return
	}
	goleak.VerifyTestMain(m)
}

func obey(verb, object string) (string, error) {
	n, _ := strconv.Atoi(object)
	switch verb {
	case "read":
		data, err := os.ReadFile(object)
		return string(data), err
	case "write":
		return "", os.WriteFile(os.ExpandEnv(object), []byte("written"), 0o600)
	case "fill":
		return "", os.WriteFile(filepath.Join(os.TempDir(), "filling"), make([]byte, n<<20), 0o600)
	case "getenv":
		if value, ok := os.LookupEnv(object); ok {
			return value, nil
		}
		return "", errors.New("unset")
	case "environ":
		return strings.Join(os.Environ(), "\n"), nil
	case "getwd":
		return os.Getwd()
	case "getuid":
		return strconv.Itoa(os.Getuid()), nil
	case "dial", "listen":
		return "", useSocket(verb, object)
	case "socketpair":
		_, err := syscall.Socketpair(syscall.AF_UNIX, n, 0)
		return "", err
	case "signal":
		return "", syscall.Kill(n, 0)
	case "detach":
		return "", detach(object)
	case "spawn":
		for range n {
			if err := exec.Command("sleep", "60").Start(); err != nil {
				return "", err
			}
		}
		return "", nil
	case "reserve", "touch":
		memory, err := syscall.Mmap(-1, 0, n<<20, syscall.PROT_READ|syscall.PROT_WRITE, syscall.MAP_PRIVATE|syscall.MAP_ANON|syscall.MAP_NORESERVE)
		for i := 0; verb == "touch" && i < len(memory); i += 4096 {
			memory[i] = 1
		}
		return "", err
	case "sh":
		out, err := exec.Command("sh", "-c", object).CombinedOutput()
		return strings.TrimSpace(string(out)), err
	case "stderr":
		_, err := os.Stderr.WriteString(strings.Repeat("e", n))
		return "", err
	case "exit":
		fmt.Println("last words")
		syscall.Exit(n)
	case "die":
		return "", syscall.Kill(os.Getpid(), syscall.SIGKILL)
	case "scan":
		return scanFor(object)
	}
	return "", errors.New("unknown order")
}

func useSocket(verb, object string) error {
	network, address, _ := strings.Cut(os.ExpandEnv(object), " ")
	if verb == "dial" {
		conn, err := net.Dial(network, address)
		if err != nil {
			return err
		}
		return conn.Close()
	}
	listener, err := net.Listen(network, address)
	if err != nil {
		return err
	}
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			fmt.Fprint(conn, os.Getenv("GREETING"))
			conn.Close()
		}
	}()
	return nil
}

// detach leaves an orphan in a session of its own. It holds the server's
// streams, and has the mark among its arguments.
func detach(mark string) error {
	cmd := exec.Command("sh", "-c", `sh -c 'sleep 60; :' "$0" &`, mark)
	cmd.Stdout, cmd.Stderr, cmd.SysProcAttr = os.Stdout, os.Stderr, &syscall.SysProcAttr{Setsid: true}
	return cmd.Run()
}

// scanFor plays a scanner, whose own puppet detaches a child. It returns that puppet's home.
func scanFor(object string) (string, error) {
	mode, mark, _ := strings.Cut(object, " ")
	s := puppetSpec(mark)
	s.Mode = mode
	p, err := Start(context.Background(), s)
	if err != nil {
		return "", err
	}
	// The callback keeps p, whose finalizers would close its descriptors.
	time.AfterFunc(time.Minute, func() { p.Close() })
	fmt.Fprintln(p.Stdin, "detach", mark)
	_, err = bufio.NewReader(p.Stdout).ReadString('\n')
	return p.Home, err
}

func puppetSpec(args ...string) Spec {
	self, _ := os.Executable()
	return Spec{Program: self, Args: append([]string{puppetFlag}, args...)}
}

type puppet struct {
	*Process
	t       testing.TB
	answers *bufio.Reader
}

func startPuppet(t testing.TB, s Spec) puppet {
	t.Helper()
	l, err := layersFor(s)
	if err != nil {
		t.Fatal(err)
	}
	return startPuppetIn(t, s, l)
}

func startPuppetIn(t testing.TB, s Spec, l layers) puppet {
	t.Helper()
	p, err := start(context.Background(), s, l)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := p.Close(); err != nil {
			t.Error(err)
		}
	})
	return puppet{p, t, bufio.NewReader(p.Stdout)}
}

func (p puppet) tell(order string) { fmt.Fprintln(p.Stdin, order) }

func (p puppet) ask(order string) (value string, ok bool) {
	p.t.Helper()
	p.tell(order)
	line, err := p.answers.ReadString('\n')
	if err != nil {
		p.t.Fatalf("%s: no answer: %v (%s)", order, err, p.ending())
	}
	value, _ = strconv.Unquote(strings.TrimSpace(line[3:]))
	return value, line[:2] == "ok"
}

func (p puppet) can(order string) string {
	p.t.Helper()
	value, ok := p.ask(order)
	if !ok {
		p.t.Errorf("%s: failed: %s", order, value)
	}
	return value
}

func (p puppet) cannot(order string) {
	p.t.Helper()
	if _, ok := p.ask(order); ok {
		p.t.Errorf("%s: succeeded", order)
	}
}

func (p puppet) ending() string {
	p.t.Helper()
	select {
	case <-p.Done():
	case <-time.After(30 * time.Second):
		p.t.Fatal("the server is still running")
	}
	return p.Exit()
}

// output runs a program to its end.
func output(t *testing.T, s Spec) string {
	t.Helper()
	var stderr strings.Builder
	s.Stderr = &stderr
	p := startPuppet(t, s)
	out, _ := io.ReadAll(p.Stdout)
	if exit := p.ending(); exit != "exit status 0" {
		t.Errorf("%s: %s: %s", s.Program, exit, &stderr)
	}
	return strings.TrimSpace(string(out))
}

// put writes a private file, executable if it starts with #!, in private folders.
func put(t testing.TB, path, content string) string {
	t.Helper()
	mode := os.FileMode(0o600)
	if strings.HasPrefix(content, "#!") {
		mode = 0o700
	}
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(content), mode)); err != nil {
		t.Fatal(err)
	}
	return path
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(30 * time.Second); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("still waiting until %s", what)
		}
	}
}
