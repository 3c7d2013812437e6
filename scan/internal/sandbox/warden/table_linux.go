package warden

import (
	"os"
	"strconv"
	"strings"
)

// A processTable finds our descendants in a proc file system, which need not
// be mounted where the server can see it.
type processTable struct {
	root *os.Root
	self int
	// linked says that the kernel lists each thread's children, which spares
	// reading every process of the host.
	linked bool
	// private says that the table is of our own PID namespace, where every other process is a descendant.
	private bool
}

func openProcessTable() (processTable, error) {
	root, err := os.OpenRoot("/proc")
	if err != nil {
		return processTable{}, err
	}
	self, err := root.Readlink("self")
	if err != nil {
		return processTable{}, err
	}
	t := processTable{root: root}
	_, err = root.Stat("thread-self/children")
	t.linked = err == nil
	t.self, err = strconv.Atoi(self)
	return t, err
}

// read returns nothing for a process that has gone.
func (t processTable) read(name string) string {
	data, _ := t.root.ReadFile(name)
	return string(data)
}

func (t processTable) list(folder string) []string {
	f, err := t.root.Open(folder)
	if err != nil {
		return nil
	}
	defer f.Close()
	names, _ := f.Readdirnames(-1)
	return names
}

func (t processTable) descendants() []int {
	if t.linked && !t.private {
		return descend(t.self, t.children)
	}
	children := map[int][]int{}
	for _, name := range t.list(".") {
		if pid, err := strconv.Atoi(name); err == nil && pid != t.self {
			parent := t.self
			if !t.private {
				parent = int(field(t.read(name+"/status"), "PPid"))
			}
			children[parent] = append(children[parent], pid)
		}
	}
	return descend(t.self, func(pid int) []int { return children[pid] })
}

func (t processTable) children(pid int) []int {
	var children []int
	threads := strconv.Itoa(pid) + "/task"
	for _, thread := range t.list(threads) {
		for word := range strings.FieldsSeq(t.read(threads + "/" + thread + "/children")) {
			if child, err := strconv.Atoi(word); err == nil {
				children = append(children, child)
			}
		}
	}
	return children
}

// usage returns the number of threads of all descendants, and the memory that they use. It
// leaves out mapped files, which the kernel can drop at any time.
func (t processTable) usage() (tasks int, memory int64) {
	for _, pid := range t.descendants() {
		name := strconv.Itoa(pid)
		status := t.read(name + "/status")
		tasks += int(field(status, "Threads"))
		if !strings.Contains(status, "\nRssAnon:") {
			// A process whose first thread has exited shows its memory only
			// under the others.
			if threads := t.list(name + "/task"); len(threads) > 1 {
				status = t.read(name + "/task/" + threads[1] + "/status")
			}
		}
		memory += (field(status, "RssAnon") + field(status, "RssShmem") + field(status, "VmSwap")) << 10
	}
	return tasks, memory
}

// written is how many bytes the descendants have written.
func (t processTable) written() (bytes int64) {
	for _, pid := range t.descendants() {
		bytes += field(t.read(strconv.Itoa(pid)+"/io"), "wchar")
	}
	return bytes
}

// field reads a number from a status file.
func field(status, name string) int64 {
	_, rest, _ := strings.Cut(status, "\n"+name+":")
	line, _, _ := strings.Cut(rest, "\n")
	n, _ := strconv.ParseInt(strings.TrimSpace(strings.TrimSuffix(line, "kB")), 10, 64)
	return n
}
