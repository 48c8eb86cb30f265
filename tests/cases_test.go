package tests

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/kiln-nb/kiln/internal/jupytertest"
)

// The format of the case files is in cases/README.md.

type testCase struct {
	name  string
	cells []testCell
}

type testCell struct {
	line      int
	interrupt bool
	sections  map[string]string // "cell" is its code; the rest are what it must give
}

var expectations = []string{"out", "stdout", "error", "stderr", "result", "mime", "display", "updates"}

func parseCases(text string) (cases []*testCase, err error) {
	var current *testCase
	section, number := "", 0
	for line := range strings.Lines(text) {
		number++
		heading, isHeading := strings.CutPrefix(strings.TrimSpace(line), "--- ")
		switch isHeading = isHeading && line[0] == '-'; {
		case strings.HasPrefix(line, "=== "):
			current, section = &testCase{name: strings.TrimSpace(line[4:])}, ""
			cases = append(cases, current)
		case isHeading && current != nil && (heading == "cell" || heading == "cell interrupt"):
			section = "cell"
			current.cells = append(current.cells, testCell{number, heading != "cell", map[string]string{}})
		case isHeading && section != "" && slices.Contains(expectations, heading):
			section = heading
			current.cells[len(current.cells)-1].sections[section] = ""
		case isHeading:
			return nil, fmt.Errorf("line %d: unexpected %q", number, heading)
		case section != "":
			current.cells[len(current.cells)-1].sections[section] += line
		}
	}
	return cases, nil
}

// TestCases runs each case in a kernel of its own, on the device that KILN_DEVICE names.
func TestCases(t *testing.T) {
	t.Logf("KILN_DEVICE=%s", os.Getenv("KILN_DEVICE")) // reading it tells go test's cache, too
	files := must(filepath.Glob("cases/*.cells"))
	if len(files) == 0 {
		t.Fatal("there are no case files")
	}
	for _, file := range files {
		cases, err := parseCases(string(must(os.ReadFile(file))))
		if err != nil || len(cases) == 0 {
			t.Fatalf("%s: %d cases: %v", file, len(cases), err)
		}
		for _, c := range cases {
			t.Run(strings.TrimSuffix(filepath.Base(file), ".cells")+"/"+c.name, func(t *testing.T) {
				t.Parallel()
				if len(c.cells) == 0 {
					t.Fatal("the case has no cells")
				}
				client := jupytertest.Start(t, "ipc", []string{kiln(), "kernel", "-f"}).Connect()
				for _, cell := range c.cells {
					if fault := cell.judge(cell.run(client)); fault != "" {
						t.Fatalf("%s:%d: %s", file, cell.line, fault)
					}
				}
			})
		}
	}
}

func (c testCell) run(client *jupytertest.Client) jupytertest.Exchange {
	code := strings.TrimRight(c.sections["cell"], " \t\r\n")
	id := client.Send(jupytertest.Shell, "execute_request", jupytertest.Object{"code": code, "stop_on_error": false})
	if c.interrupt {
		time.Sleep(time.Second)
		client.Send(jupytertest.Control, "interrupt_request", jupytertest.Object{})
	}
	return client.Await(jupytertest.Shell, id)
}

var colour = regexp.MustCompile("\x1b\\[[0-9;]*m")

// observe returns, for each kind of section, the text that it is compared with.
func observe(e jupytertest.Exchange) (seen map[string]string, updates int) {
	seen = map[string]string{"out": e.Stream("stdout"), "stdout": e.Stream("stdout"), "stderr": e.Stream("stderr")}
	for _, m := range e.Published {
		data, _ := m.Content["data"].(jupytertest.Object)
		for mime, value := range data {
			seen["mime"] += mime + "\n"
			seen["display"] += fmt.Sprintln(value)
		}
		switch m.Type {
		case "update_display_data":
			updates++
		case "execute_result":
			seen["result"], _ = data["text/plain"].(string)
		case "error":
			for _, line := range append([]any{m.Content["ename"], m.Content["evalue"]}, m.Content["traceback"].([]any)...) {
				seen["error"] += colour.ReplaceAllString(fmt.Sprintln(line), "")
			}
		}
	}
	return seen, updates
}

// judge returns what is wrong with a cell's outcome, if anything.
func (c testCell) judge(e jupytertest.Exchange) (fault string) {
	seen, updates := observe(e)
	status := "ok"
	if _, fails := c.sections["error"]; fails || c.interrupt {
		status = "error"
	}
	if e.Reply["status"] != status {
		return fmt.Sprintf("status %v, want %s\n%s", e.Reply["status"], status, seen["error"])
	}
	for section, want := range c.sections {
		got, want := strings.TrimSpace(seen[section]), strings.TrimSpace(want)
		switch section {
		case "cell":
		case "out":
			if got != want {
				return fmt.Sprintf("printed\n%.2000s\nwant\n%s", got, want)
			}
		case "updates":
			if least, err := strconv.Atoi(want); err != nil || updates < least {
				return fmt.Sprintf("%d updates, want at least %q", updates, want)
			}
		default:
			for part := range strings.SplitSeq(want, "\n") {
				if !strings.Contains(got, part) {
					return fmt.Sprintf("%s lacks %q:\n%.2000s", section, part, got)
				}
			}
		}
	}
	return ""
}

func TestEveryKindOfSectionCanFail(t *testing.T) {
	silent := jupytertest.Exchange{Reply: jupytertest.Object{"status": "ok"}}
	for _, section := range expectations {
		cases := must(parseCases("=== a\ncomment\n--- cell\ncode\n--- " + section + "\n1\n"))
		if cases[0].cells[0].judge(silent) == "" {
			t.Errorf("a cell with no output satisfies %q", section)
		}
	}
	if _, err := parseCases("=== a\n--- cell\n--- outt\n"); err == nil {
		t.Error("a misspelt section is accepted")
	}
}
