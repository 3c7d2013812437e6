// Package api holds the test that pins the exported names, which are promised for good.
package api

import (
	"flag"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

var update = flag.Bool("update", false, "accept additions to api.txt")

const root = "../../.."

func TestExportedNames(t *testing.T) {
	listing, err := os.ReadFile("api.txt")
	if err != nil {
		t.Fatal(err)
	}
	promised, exported := strings.Split(strings.TrimSpace(strings.ReplaceAll(string(listing), "\r", "")), "\n"), exportedNames(t)
	for _, name := range promised {
		if !slices.Contains(exported, name) {
			t.Errorf("promised, but gone or changed: %s", name)
		}
	}
	if *update && !t.Failed() {
		if err := os.WriteFile("api.txt", []byte(strings.Join(exported, "\n")+"\n"), 0o666); err != nil {
			t.Fatal(err)
		}
		return
	}
	for _, name := range exported {
		if !slices.Contains(promised, name) {
			t.Errorf("newly exported: %s; unexport it, or promise it for good with -update", name)
		}
	}
}

// exportedNames gives a sorted line for each name that another module can use.
func exportedNames(t *testing.T) (lines []string) {
	t.Helper()
	for _, top := range []string{"corpus", "grading", "report", "scan"} {
		err := filepath.WalkDir(filepath.Join(root, top), func(path string, entry fs.DirEntry, err error) error {
			switch {
			case err != nil:
				return err
			case entry.Name() == "internal", entry.Name() == "testdata":
				return filepath.SkipDir
			case filepath.Ext(path) != ".go", strings.HasSuffix(path, "_test.go"):
				return nil
			}
			file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.SkipObjectResolution)
			if err != nil {
				return err
			}
			pkg := strings.TrimPrefix(filepath.ToSlash(filepath.Dir(path)), root+"/")
			for _, line := range declared(file) {
				lines = append(lines, pkg+": "+line)
			}
			return nil
		})
		if err != nil {
			t.Fatal(err)
		}
	}
	slices.Sort(lines)
	return slices.Compact(lines)
}

func declared(file *ast.File) (lines []string) {
	ast.Inspect(file, func(node ast.Node) bool {
		switch d := node.(type) {
		case *ast.FuncDecl:
			receiver := typeList(d.Recv)
			if d.Name.IsExported() && (receiver == "" || token.IsExported(strings.TrimPrefix(receiver, "*"))) {
				lines = append(lines, fmt.Sprintf("func (%s) %s(%s) (%s)", receiver, d.Name, typeList(d.Type.Params), typeList(d.Type.Results)))
			}
			return false
		case *ast.TypeSpec:
			if d.Name.IsExported() {
				lines = append(lines, typeLines(d)...)
			}
			return false
		case *ast.ValueSpec:
			for _, name := range d.Names {
				if name.IsExported() {
					lines = append(lines, "value "+name.Name)
				}
			}
			return false
		}
		return true
	})
	return lines
}

func typeLines(spec *ast.TypeSpec) []string {
	fields, isStruct := spec.Type.(*ast.StructType)
	if !isStruct {
		return []string{fmt.Sprintf("type %s %s", spec.Name, types.ExprString(spec.Type))}
	}
	lines := []string{fmt.Sprintf("type %s struct", spec.Name)}
	for _, field := range fields.Fields.List {
		if field.Names == nil {
			lines = append(lines, fmt.Sprintf("type %s embeds %s", spec.Name, types.ExprString(field.Type)))
		}
		for _, name := range field.Names {
			if name.IsExported() {
				lines = append(lines, fmt.Sprintf("type %s field %s %s", spec.Name, name, types.ExprString(field.Type)))
			}
		}
	}
	return lines
}

// typeList leaves out the names of parameters, which callers do not depend on.
func typeList(fields *ast.FieldList) string {
	if fields == nil {
		return ""
	}
	var list []string
	for _, field := range fields.List {
		list = append(list, slices.Repeat([]string{types.ExprString(field.Type)}, max(1, len(field.Names)))...)
	}
	return strings.Join(list, ", ")
}
