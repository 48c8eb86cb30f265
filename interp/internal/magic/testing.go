package magic

import (
	"errors"
	"flag"
	"fmt"
	"go/ast"
	"go/doc"
	"go/parser"
	"go/token"
	"io"
	"reflect"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/kiln-nb/kiln/interp/internal/lib"
	"github.com/kiln-nb/kiln/interp/internal/rt"
	"github.com/kiln-nb/kiln/interp/internal/source"
)

func test(r *run, args string) error {
	flags := flag.NewFlagSet("", flag.ContinueOnError)
	flags.String("run", "", "")
	flags.String("bench", ".", "")
	flags.String("benchtime", "1s", "")
	flags.Bool("benchmem", false, "")
	flags.Bool("short", false, "")
	flags.Bool("v", true, "")
	if err := parseFlags(flags, args); err != nil {
		return err
	}
	if err := configureTesting(flags); err != nil {
		return usageError(err.Error())
	}
	text := r.take().Source()
	if err := r.runGo(text, false, runOnce); err != nil {
		return err
	}
	names, examples, err := findTests(text)
	if err != nil {
		return err
	}
	var verdict error
	err = r.runGo("[]any{"+strings.Join(names, ",")+"}", false, func(once func() []reflect.Value) {
		functions := once()[0].Interface().([]any)
		r.timed(func() { verdict = runTests(names, functions, examples) })
	})
	switch {
	case errors.Is(err, errExited):
		return errors.New("os.Exit(0) was called during the tests")
	case err != nil:
		return err
	case verdict == nil:
		return r.ctx.Err()
	}
	return verdict
}

// testingFlags keeps package testing's flags apart from those that cells define.
var testingFlags = sync.OnceValue(func() *flag.FlagSet {
	shared, own := flag.CommandLine, flag.NewFlagSet("", flag.ContinueOnError)
	flag.CommandLine = own
	testing.Init()
	flag.CommandLine = shared
	if own.Lookup("test.v") == nil { // Init had been called
		return shared
	}
	return own
})

// configureTesting checks the settings too, since package testing exits on a bad one.
func configureTesting(flags *flag.FlagSet) (err error) {
	flags.VisitAll(func(f *flag.Flag) {
		value := f.Value.String()
		fault := testingFlags().Set("test."+f.Name, value)
		if f.Name == "run" || f.Name == "bench" {
			for piece := range strings.SplitSeq(value, "/") {
				_, invalid := regexp.Compile(piece)
				fault = errors.Join(fault, invalid)
			}
		}
		if fault != nil {
			err = fmt.Errorf("-%s: %w", f.Name, fault)
		}
	})
	if err != nil || flag.Parsed() {
		return err
	}
	return flag.CommandLine.Parse(nil) // or else it would read Kiln's own arguments
}

// findTests lists the functions of a cell that go test would run, and what its examples must print.
func findTests(text string) (names []string, examples map[string]*doc.Example, err error) {
	fset := token.NewFileSet()
	syntax, err := source.NewCell(0, text).Parse(fset)
	if err != nil {
		return nil, nil, err
	}
	isTest := regexp.MustCompile(`^(Test|Benchmark|Example|Fuzz)($|\P{Ll})`)
	examples = map[string]*doc.Example{}
	for _, decl := range syntax.Decls {
		f, ok := decl.(*ast.FuncDecl)
		if !ok || f.Recv != nil || !isTest.MatchString(f.Name.Name) {
			continue
		}
		name := f.Name.Name
		if name == "TestMain" || strings.HasPrefix(name, "Fuzz") || f.Type.TypeParams != nil {
			return nil, nil, fmt.Errorf("cannot run %s: TestMain, fuzz targets and generic tests are not supported", name)
		}
		if strings.HasPrefix(name, "Example") {
			file := fset.File(f.Pos())
			start := file.LineStart(2) // the cell's text follows one line of the parser's
			if examples[name] = exampleOf(text[f.Pos()-start : f.End()-start]); examples[name] == nil {
				continue
			}
		}
		names = append(names, name)
	}
	if names == nil {
		return nil, nil, errors.New("the cell has nothing to run, such as func TestSum(t *testing.T)")
	}
	return names, examples, nil
}

// exampleOf returns nil unless the function has an output comment.
func exampleOf(function string) *doc.Example {
	file, err := parser.ParseFile(token.NewFileSet(), "", "package main\n"+function, parser.ParseComments)
	if err != nil {
		return nil
	}
	for _, e := range doc.Examples(file) {
		if e.Output != "" || e.EmptyOutput {
			return e
		}
	}
	return nil
}

// A tally notes how the outermost tests end.
type tally struct {
	sync.Mutex
	ran    int
	failed []string
}

func watched[T testing.TB](all *tally, f func(T)) func(T) {
	guarded := lib.Guard(f)
	return func(t T) {
		t.Cleanup(func() { // after its subtests, parallel ones too
			all.Lock()
			defer all.Unlock()
			if all.ran++; t.Failed() {
				all.failed = append(all.failed, t.Name())
			}
		})
		guarded(t)
	}
}

func runTests(names []string, functions []any, outputs map[string]*doc.Example) error {
	var (
		tests      []testing.InternalTest
		benchmarks []testing.InternalBenchmark
		examples   []testing.InternalExample
		all        tally
	)
	for i, name := range names {
		if f, ok := functions[i].(func(*testing.T)); ok && strings.HasPrefix(name, "Test") {
			tests = append(tests, testing.InternalTest{Name: name, F: watched(&all, f)})
		} else if f, ok := functions[i].(func(*testing.B)); ok && strings.HasPrefix(name, "Benchmark") {
			benchmarks = append(benchmarks, testing.InternalBenchmark{Name: name, F: watched(&all, f)})
		} else if e := outputs[name]; e != nil {
			f := func() { all.ran++; functions[i].(func())() }
			examples = append(examples, testing.InternalExample{Name: name, F: f, Output: e.Output, Unordered: e.Unordered})
		} else {
			return fmt.Errorf("wrong signature for %s: a test takes a *testing.T, a benchmark a *testing.B, and neither has results", name)
		}
	}
	status := testing.MainStart(bare{}, tests, benchmarks, nil, examples).Run()
	switch {
	case all.failed != nil:
		return errors.New("FAIL: " + strings.Join(all.failed, ", "))
	case status != 0:
		return errors.New("FAIL: an example printed something else")
	case rt.CurrentTask().Casualties() > 0:
		return errors.New("FAIL: a goroutine panicked during the tests")
	case all.ran == 0:
		return errors.New("nothing matches -run and -bench")
	}
	return nil
}

// bare is what testing.MainStart needs when nothing is profiled, covered or fuzzed.
type bare struct{ unused }

func (bare) ImportPath() string { return "" }
func (bare) ModulePath() string { return "" }

func (bare) MatchString(pattern, s string) (bool, error) { return regexp.MatchString(pattern, s) }

func (bare) InitRuntimeCoverage() (string, func(string, string) (string, error), func() float64) {
	return "", nil, nil
}

// unused has the methods that only flags which %%test lacks lead to.
type unused interface {
	SetPanicOnExit0(bool)
	StartCPUProfile(io.Writer) error
	StopCPUProfile()
	StartTestLog(io.Writer)
	StopTestLog() error
	WriteProfileTo(string, io.Writer, int) error
	CoordinateFuzzing(time.Duration, int64, time.Duration, int64, int, []corpusEntry, []reflect.Type, string, string) error
	RunFuzzWorker(func(corpusEntry) error) error
	ReadCorpus(string, []reflect.Type) ([]corpusEntry, error)
	CheckCorpus([]any, []reflect.Type) error
	ResetCoverage()
	SnapshotCoverage()
}

type corpusEntry = struct {
	Parent     string
	Path       string
	Data       []byte
	Values     []any
	Generation int
	IsSeed     bool
}
