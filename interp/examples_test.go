package interp

import (
	"encoding/json"
	"fmt"
	"go/ast"
	"go/build"
	"go/doc"
	"go/format"
	"go/parser"
	"go/token"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// exampleExceptions are the examples that do not print the right thing as cells, with the reasons.
var exampleExceptions = map[string]string{
	"crypto/hpke.Example":       "it is written inside its package, so it is no program",
	"log.ExampleLogger":         "it prints its test file's name, where a cell has its own",
	"log.ExampleLogger_Output":  "it prints its test file's name, where a cell has its own",
	"log/slog.Example_wrapping": "it prints its test file's name, where a cell has its own",
	"runtime.ExampleFrames":     "it prints its own name, which as a program is main",
}

// examplesNotRun are those that might reach beyond a server of their own on loopback.
var examplesNotRun = map[string]string{
	"context.ExampleAfterFunc_connection": "it listens on every interface",
}

// Any example that dials must either start its own server or be in examplesNotRun.
var (
	dials  = regexp.MustCompile(`\.(Dial\w*|Lookup(Addr|CNAME|Host|IP\w*|MX|NS|NetIP|SRV|TXT)|Resolve\w+Addr|SendMail|RoundTrip|ListenAndServe\w*)\(|(?i:http|client(\(\))?)\.(Get|Head|Post\w*|Do)\(`)
	serves = regexp.MustCompile(`httptest\.New(TLS|Unstarted)?Server\(`)
)

// An example is an Example function of the standard library, as a whole program.
type example struct {
	Name, Program, Output string
	Unordered             bool
}

// harvest returns the examples in a folder of the Go distribution that state their output.
func harvest(t *testing.T, dir, path string) (examples []example) {
	pkg, err := build.ImportDir(dir, 0)
	if err != nil { // it has no Go files for this platform
		return nil
	}
	for _, name := range slices.Concat(pkg.TestGoFiles, pkg.XTestGoFiles) {
		text := readText(t, dir, name)
		if !strings.Contains(text, "\nfunc Example") {
			continue
		}
		for _, e := range examplesIn(t, text) {
			if e.Program == "" { // its helpers may be in another file
				for _, whole := range examplesIn(t, joinFiles(t, pkg)) {
					if whole.Name == e.Name {
						e = whole
					}
				}
			}
			e.Name, e.Output = path+"."+e.Name, strings.ReplaceAll(e.Output, pkg.Name+"_test.", "main.")
			examples = append(examples, e)
		}
	}
	return examples
}

func readText(t *testing.T, dir, name string) string {
	text, err := os.ReadFile(filepath.Join(dir, name))
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func examplesIn(t *testing.T, text string) (examples []example) {
	fset := token.NewFileSet()
	file, err := parser.ParseFile(fset, "", text, parser.ParseComments)
	if err != nil {
		t.Fatal(err)
	}
	for _, e := range doc.Examples(file) {
		if e.Output == "" && !e.EmptyOutput {
			continue
		}
		var program strings.Builder
		if e.Play != nil {
			if err := format.Node(&program, fset, e.Play); err != nil {
				t.Fatal(err)
			}
		}
		examples = append(examples, example{"Example" + e.Name, program.String(), e.Output, e.Unordered})
	}
	return examples
}

// joinFiles makes one file of a package's external tests. It spells out
// the names that they dot-import from it, which go/doc cannot follow.
func joinFiles(t *testing.T, pkg *build.Package) string {
	imports, bodies := map[string]bool{}, ""
	for _, name := range pkg.XTestGoFiles {
		text := readText(t, pkg.Dir, name)
		file, err := parser.ParseFile(token.NewFileSet(), "", text, 0)
		if err != nil {
			t.Fatal(err)
		}
		start, dotted := file.Name.End()-1, false
		for _, spec := range file.Imports {
			if spec.Name.String() == "." {
				dotted = true
			} else {
				imports["import "+text[spec.Pos()-1:spec.End()-1]+"\n"] = true
			}
		}
		for _, decl := range file.Decls {
			if decl, ok := decl.(*ast.GenDecl); ok && decl.Tok == token.IMPORT {
				start = decl.End() - 1
			}
		}
		unresolved := file.Unresolved
		slices.SortFunc(unresolved, func(a, b *ast.Ident) int { return int(a.Pos() - b.Pos()) })
		for _, id := range unresolved {
			if dotted && id.IsExported() {
				bodies, start = bodies+text[start:id.Pos()-1]+pkg.Name+".", id.Pos()-1
			}
		}
		bodies += text[start:]
	}
	return "package joined_test\n" + strings.Join(slices.Sorted(maps.Keys(imports)), "") + bodies
}

// run returns what is wrong with the example as a cell, or "".
func (e example) run(t *testing.T) string {
	if e.Program == "" {
		return "go/doc cannot make it a program"
	}
	lines := func(text string) []string {
		all := strings.Split(strings.TrimSpace(text), "\n")
		if e.Unordered {
			slices.Sort(all)
		}
		return all
	}
	got := execute(t, newSession(t), 1, &scriptCell{code: e.Program})
	if got["error"] == "" && slices.Equal(lines(got["out"]), lines(e.Output)) {
		return ""
	}
	return fmt.Sprintf("%s\nprinted\n%s\nwant\n%s", got["error"], got["out"], e.Output)
}

const exampleFileVariable = "KILN_TEST_EXAMPLES"

// runApart runs a package's examples as go test would: in its folder, and in a
// process of their own, since they change global state. It returns their faults.
func runApart(t *testing.T, root, dir string, examples []example) (faults []string) {
	file := filepath.Join(t.TempDir(), "examples.json")
	writeJSON(t, file, examples)
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	child := exec.Command(self, "-test.run=^TestStandardExamples$")
	// The tests of package time choose this zone, and go/importer needs a root, which -trimpath leaves out.
	child.Dir, child.Env = dir, append(os.Environ(), exampleFileVariable+"="+file, "TZ=America/Los_Angeles", "GOROOT="+root)
	if output, err := child.CombinedOutput(); err != nil {
		t.Fatalf("%s: %v\n%s", dir, err, output)
	}
	readJSON(t, file, &faults)
	return faults
}

// answerExamples is the other end of runApart.
func answerExamples(t *testing.T, file string) {
	var examples []example
	readJSON(t, file, &examples)
	var faults []string
	for _, e := range examples {
		faults = append(faults, e.run(t))
	}
	writeJSON(t, file, faults)
}

func writeJSON(t *testing.T, file string, value any) {
	text, err := json.Marshal(value)
	if err == nil {
		err = os.WriteFile(file, text, 0o600)
	}
	if err != nil {
		t.Fatal(err)
	}
}

func readJSON(t *testing.T, file string, value any) {
	text, err := os.ReadFile(file)
	if err == nil {
		err = json.Unmarshal(text, value)
	}
	if err != nil {
		t.Fatal(err)
	}
}

func goRoot(t *testing.T) string {
	root, err := exec.Command("go", "env", "GOROOT").Output()
	if err != nil {
		t.Fatal(err)
	}
	return strings.TrimSpace(string(root))
}

// eachStandardPackage visits the public packages of a Go distribution.
func eachStandardPackage(t *testing.T, root string, visit func(dir, path string)) {
	src := filepath.Join(root, "src")
	err := fs.WalkDir(os.DirFS(src), ".", func(path string, d fs.DirEntry, err error) error {
		switch {
		case err != nil || !d.IsDir():
			return err
		case path == "cmd" || strings.HasPrefix(d.Name(), "_") || slices.Contains([]string{"internal", "testdata", "vendor"}, d.Name()):
			return fs.SkipDir
		}
		visit(filepath.Join(src, path), path)
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
}

func TestStandardExamples(t *testing.T) {
	if file := os.Getenv(exampleFileVariable); file != "" {
		answerExamples(t, file)
		return
	}
	if testing.Short() {
		t.Skip("runs hundreds of programs")
	}
	root, total, passed := goRoot(t), 0, 0
	unseen := maps.Clone(exampleExceptions)
	maps.Copy(unseen, examplesNotRun)
	eachStandardPackage(t, root, func(dir, path string) {
		examples := slices.DeleteFunc(harvest(t, dir, path), func(e example) bool {
			total++
			delete(unseen, e.Name)
			unsafe := dials.MatchString(e.Program) && !serves.MatchString(e.Program)
			if unsafe && examplesNotRun[e.Name] == "" {
				t.Errorf("%s may use the network: list it in examplesNotRun", e.Name)
			}
			return unsafe || examplesNotRun[e.Name] != ""
		})
		if len(examples) == 0 {
			return
		}
		for i, fault := range runApart(t, root, dir, examples) {
			name := examples[i].Name
			switch excepted := exampleExceptions[name] != ""; {
			case fault == "" && excepted:
				t.Errorf("%s passes: remove it from exampleExceptions", name)
			case fault == "":
				passed++
			case !excepted:
				t.Errorf("%s: %s", name, fault)
			}
		}
	})
	for name := range unseen {
		t.Errorf("%s is listed, but there is no such example", name)
	}
	t.Logf("%d of %d examples print the right thing", passed, total)
	if total == 0 || passed*100 < total*99 {
		t.Error("want at least 99%")
	}
}
