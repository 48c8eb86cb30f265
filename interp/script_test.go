package interp

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"runtime/debug"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/kiln-nb/kiln/devices"
	"github.com/kiln-nb/kiln/internal/cell"
	"github.com/kiln-nb/kiln/internal/device/devicetest"
)

func TestMain(m *testing.M) {
	debug.SetGCPercent(300) // each collection marks every type that the tests so far have declared
	m.Run()
}

// A script is a file of cases, each run in a new session:
//
//	=== name
//	--- cell            the source follows; with "interrupt", it is interrupted while it runs
//	--- cell large      its kernels take a C compiler seconds, so they run on GO unless KILN_TEST_FULL is set
//	--- out             all that it prints; without this section, anything
//	--- result          the whole result, or nothing for none
//	--- error, stderr   each line occurs there, or with a leading "!" does not
type scriptCell struct {
	code      string
	interrupt bool
	large     bool
	want      map[string]string
}

type scriptCase struct {
	name  string
	cells []*scriptCell
}

func readScript(t *testing.T, path string) (cases []*scriptCase) {
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	var current *scriptCell
	section := ""
	for line := range strings.Lines(string(text)) {
		switch words := strings.Fields(line); {
		case strings.HasPrefix(line, "=== "):
			cases, section = append(cases, &scriptCase{name: words[1]}), ""
		case strings.HasPrefix(line, "--- cell"):
			current, section = &scriptCell{interrupt: slices.Contains(words, "interrupt"), large: slices.Contains(words, "large"), want: map[string]string{}}, "cell"
			cases[len(cases)-1].cells = append(cases[len(cases)-1].cells, current)
		case strings.HasPrefix(line, "--- "):
			section = words[1]
			current.want[section] = ""
		case section == "cell":
			current.code += line
		case section != "":
			current.want[section] += line
		}
	}
	return cases
}

// capture replaces a standard stream until the returned function collects what was written.
func capture(t testing.TB, stream **os.File) func() string {
	r, w, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	earlier, text := *stream, make(chan []byte)
	*stream = w
	go func() {
		all, _ := io.ReadAll(r)
		_ = r.Close()
		text <- all
	}()
	return func() string {
		*stream = earlier
		_ = w.Close()
		return string(<-text)
	}
}

// execute runs a cell and returns its sections.
func execute(t testing.TB, s *session, count int, c *scriptCell) map[string]string {
	limit := time.Minute
	if c.interrupt {
		limit = 150 * time.Millisecond
	}
	ctx, cancel := context.WithTimeout(context.Background(), limit)
	defer cancel()
	stdout, stderr := capture(t, &os.Stdout), capture(t, &os.Stderr)
	outcome := s.Execute(ctx, cell.Request{Code: strings.TrimRight(c.code, "\n"), Count: count})
	got := map[string]string{"out": stdout(), "stderr": stderr()}
	if outcome.Result != nil {
		got["result"] = fmt.Sprint(outcome.Result.Data["text/plain"])
	}
	if e := outcome.Err; e != nil {
		got["error"] = e.Error() + "\n" + strings.Join(e.Traceback, "\n")
	}
	return got
}

func executeCheaply(t *testing.T, s *session, count int, c *scriptCell) map[string]string {
	if c.large && !devicetest.Full() {
		defer useDevice(t, devices.Default())
		useDevice(t, "GO")
	}
	return execute(t, s, count, c)
}

func newSession(t testing.TB) *session {
	s, err := New()
	if err != nil {
		t.Fatal(err)
	}
	return s.(*session)
}

func runCase(t *testing.T, cells []*scriptCell) {
	s := newSession(t)
	execute(t, s, 0, &scriptCell{code: "%profile off"}) // with no notebook the panel would be printed
	for i, c := range cells {
		got := executeCheaply(t, s, i+1, c)
		_, wantsError := c.want["error"]
		if failed := got["error"] != ""; failed != (wantsError || c.interrupt) || c.interrupt && !strings.HasPrefix(got["error"], "Interrupt") {
			t.Fatalf("cell %d: error %s\nprinted %s", i+1, got["error"], got["out"])
		}
		for section, want := range c.want {
			if section == "out" || section == "result" {
				if strings.TrimSpace(got[section]) != strings.TrimSpace(want) {
					t.Fatalf("cell %d: %s is\n%s\nwant\n%s", i+1, section, got[section], want)
				}
				continue
			}
			for line := range strings.SplitSeq(strings.TrimRight(want, "\n"), "\n") {
				if part, absent := strings.CutPrefix(line, "!"); strings.Contains(got[section], part) == absent {
					t.Fatalf("cell %d: %s does not match %q:\n%s", i+1, section, line, got[section])
				}
			}
		}
	}
}

var concurrency = regexp.MustCompile(`\b(go|chan|select|sync|atomic|context|time|http|runtime|iter)\b`)

func (c *scriptCell) isConcurrent() bool { return c.interrupt || concurrency.MatchString(c.code) }

func TestScripts(t *testing.T) {
	paths, _ := filepath.Glob("testdata/*.cells")
	for _, path := range paths {
		// Short runs are for the race detector. A kernel's compare-and-swap loop starts with a plain load,
		// which it would report, and the other two are long sums on one goroutine. Of other such cases it gets a quarter.
		if testing.Short() && slices.Contains([]string{"contention.cells", "kernel_maths.cells", "gradients.cells"}, filepath.Base(path)) {
			continue
		}
		for i, c := range readScript(t, path) {
			if testing.Short() && i%4 > 0 && !slices.ContainsFunc(c.cells, (*scriptCell).isConcurrent) {
				continue
			}
			t.Run(strings.TrimSuffix(filepath.Base(path), ".cells")+"/"+c.name, func(t *testing.T) { runCase(t, c.cells) })
		}
	}
}
