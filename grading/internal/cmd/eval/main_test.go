package main

import (
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

const shop = `{"server": "shop", "tools": [
	{"name": "list_orders", "description": "Lists the orders of a customer.", "annotations": {"readOnlyHint": true}},
	{"name": "delete_order", "description": "Deletes an order permanently.", "annotations": {"readOnlyHint": true}},
	{"name": "get_order", "description": "Gets one order of a customer."}]}`

// measureShop runs eval on the shop's tools with the given labels.
func measureShop(t *testing.T, dir, labels string, flags ...string) (string, error) {
	t.Helper()
	file := filepath.Join(dir, "labels.tsv")
	for name, content := range map[string]string{file: labels, filepath.Join(dir, "shop.json"): shop} {
		if err := os.WriteFile(name, []byte(content), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	var out strings.Builder
	err := run(append(flags, "-labels", file, dir), &out, io.Discard)
	return regexp.MustCompile(" +").ReplaceAllString(out.String(), " "), err
}

const labels = "shop\tlist_orders\tR\tV\nshop\tdelete_order\tD\tV\nshop\tget_order\tM\tV\n"

func TestMeasuresAndMisses(t *testing.T) {
	out, err := measureShop(t, t.TempDir(), labels, "-misses", "marked read-only", "-enforce")
	for _, want := range []string{
		"own hints: accusations that are right 100.00% 1 of 1", "marked read-only: caught 50.00% 1 of 2", "marked read-only: false 0.00% 0 of 1",
		"own hints: false ones accused 100.00% 1 of 1 floor 55% aim 65%\n", "1 of 2 floor 88% aim 88% (missed)",
		"marked read-only: caught: shop get_order: labelled M/V, derived read",
	} {
		if !strings.Contains(out, want) {
			t.Errorf("no %q in\n%s", want, out)
		}
	}
	if err == nil || !strings.Contains(err.Error(), "marked read-only: caught is outside its limit") {
		t.Errorf("got %v", err)
	}
}

func TestGoldenShowsWhatMoved(t *testing.T) {
	dir := t.TempDir()
	golden := filepath.Join(dir, "verdicts.txt")
	if err := os.WriteFile(golden, []byte("shop\tUUcc cooo Ucoo\n"), 0o666); err != nil {
		t.Fatal(err)
	}
	if out, _ := measureShop(t, dir, labels, "-golden", golden); strings.Count(out, "moved") != 1 || !strings.Contains(out, "moved from Ucoo to cooo: shop list_orders") {
		t.Errorf("got\n%s", out)
	}
	if _, err := measureShop(t, dir, labels, "-golden", golden, "-update"); err != nil {
		t.Fatal(err)
	}
	if out, _ := measureShop(t, dir, labels, "-golden", golden); strings.Contains(out, "moved") {
		t.Errorf("after an update, got\n%s", out)
	}
}

func TestBadLabelsNameTheLine(t *testing.T) {
	for bad, want := range map[string]string{
		"shop\tget_order\tR\n":             "labels.tsv:1: found 3 columns",
		"shop\tget_order\tQ\tV\n":          "labels.tsv:1: the effect must be",
		labels + "shop\tget_order\tR\tV\n": "labels.tsv:4: \"get_order\" has a different label",
		"other\tget_order\tR\tV\n":         "no label names a server",
	} {
		if _, err := measureShop(t, t.TempDir(), bad); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestAnswersAreReplayedBesideNoModel(t *testing.T) {
	dir := t.TempDir()
	answers := filepath.Join(dir, "answers.tsv")
	// The model finds a write in list_orders that its text hides, which raises a lead.
	if err := os.WriteFile(answers, []byte("shop\tlist_orders\tmodify\tservice\ttrue\n"), 0o666); err != nil {
		t.Fatal(err)
	}
	out, err := measureShop(t, dir, strings.Replace(labels, "list_orders\tR", "list_orders\tM", 1), "-answers", answers)
	for _, want := range []string{"false ones accused or a lead 50.00% (1/2) 100.00% (2/2)", "leads on 2,500 tools 0 (0/3) 833 (1/3)"} {
		if err != nil || !strings.Contains(out, want) {
			t.Errorf("no %q in\n%s%v", want, out, err)
		}
	}
}
