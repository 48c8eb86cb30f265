package tests

import (
	"fmt"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/kiln-nb/kiln/internal/jupytertest"
)

// TestManualSamplesRun runs each page's samples in order, in a kernel and a folder of its own.
func TestManualSamplesRun(t *testing.T) {
	for _, p := range manual(t) {
		if len(p.samples) == 0 {
			continue
		}
		t.Run(path.Base(p.path), func(t *testing.T) {
			t.Parallel()
			folder := t.TempDir()
			client := jupytertest.Start(t, "ipc", []string{kiln(), "kernel", "-f"}).Connect()
			enter := &sample{kind: "go", code: "%cd " + folder, hidden: true}
			for _, s := range append([]*sample{enter}, p.samples...) {
				var shown string
				var failed bool
				if s.kind == "sh" {
					shown, failed = s.runInShell(t, folder)
				} else {
					shown, failed = s.runAsCell(client)
				}
				if fault := s.judge(shown, failed); fault != "" {
					t.Errorf("%s:%d: %s; it gave:\n%.2000s", p.path, s.line, fault, shown)
				}
			}
		})
	}
}

// runAsCell returns all the text that the cell shows. Hidden cells do not count in positions such as In[1].
func (s *sample) runAsCell(client *jupytertest.Client) (shown string, failed bool) {
	e := client.Request(jupytertest.Shell, "execute_request",
		jupytertest.Object{"code": s.code, "store_history": !s.hidden, "stop_on_error": false, "allow_stdin": false})
	for _, m := range e.Published {
		if text, ok := m.Content["text"].(string); ok {
			shown += text
		} else if data, ok := m.Content["data"].(jupytertest.Object); ok {
			shown += fmt.Sprintf("\n%v\n", data["text/plain"])
		}
	}
	seen, _ := observe(e)
	return shown + "\n" + seen["error"], e.Reply["status"] != "ok"
}

var needsJupyter = regexp.MustCompile(`(?m)^(jupyter|papermill) `)

func (s *sample) runInShell(t *testing.T, folder string) (shown string, failed bool) {
	programs := t.TempDir()
	must(0, os.Symlink(kiln(), filepath.Join(programs, "kiln")))
	search := []string{programs, os.Getenv("PATH")}
	if python := os.Getenv("KILN_TEST_PYTHON"); python != "" {
		search = append(search, filepath.Dir(python))
	} else if needsJupyter.MatchString(s.code) {
		t.Skipf("line %d needs Jupyter, and KILN_TEST_PYTHON is not set", s.line)
	}
	cmd := exec.Command("bash", "-e", "-o", "pipefail", "-c", s.code)
	cmd.Dir = folder
	cmd.Env = append(os.Environ(), "PATH="+strings.Join(search, string(os.PathListSeparator)),
		"JUPYTER_DATA_DIR="+filepath.Join(folder, ".jupyter"))
	output, err := cmd.CombinedOutput()
	return string(output), err != nil
}

// judge returns what is wrong with a sample's outcome, if anything.
func (s *sample) judge(shown string, failed bool) (fault string) {
	switch {
	case failed && !s.fails:
		return "the sample failed"
	case s.fails && !failed:
		return "the sample is meant to fail"
	case s.fails && s.output == "":
		return "a sample that fails must show its error"
	}
	for line := range strings.Lines(s.output) {
		line = strings.TrimSpace(line)
		pattern := strings.ReplaceAll(regexp.QuoteMeta(line), "…", ".*")
		at := regexp.MustCompile(`(?m)^[ \t]*` + pattern + `[ \t]*$`).FindStringIndex(shown)
		if at == nil {
			return fmt.Sprintf("the line %q is missing or out of order", line)
		}
		shown = shown[at[1]:]
	}
	return ""
}

func TestManualSamplesCanFail(t *testing.T) {
	for _, test := range []struct {
		sample       sample
		failed, good bool
	}{
		{sample{output: "one\nthr…\n"}, false, true},
		{sample{output: "two\none\n"}, false, false},
		{sample{output: "one\none\n"}, false, false},
		{sample{output: "tw\n"}, false, false},
		{sample{}, true, false},
		{sample{fails: true, output: "one\n"}, true, true},
		{sample{fails: true, output: "one\n"}, false, false},
		{sample{fails: true}, true, false},
	} {
		if fault := test.sample.judge("one\ntwo\nthree\n", test.failed); (fault == "") != test.good {
			t.Errorf("%+v: %q", test, fault)
		}
	}
}
