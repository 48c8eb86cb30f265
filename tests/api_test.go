package tests

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/kiln-nb/kiln/internal/jupytertest"
)

var recording = flag.Bool("record", false, "add what is new to api.txt and to saved/")

const recordAPI = "go test ./tests -run TestAPI -record"

const apiHeader = `# What Kiln promises: notebooks, programs and scripts that use a line below keep working in every later version.
# Lines are never removed or changed. To add new ones: ` + recordAPI + "\n"

func TestAPIIsAsPromised(t *testing.T) {
	offered := slices.Concat(goAPI(t), commandAPI("kiln"), magicAPI(t), namedInSource())
	if err := keepPromises("api.txt", offered, *recording); err != nil {
		t.Error(err)
	}
}

// keepPromises compares the lines of a file with those that Kiln offers. It changes the file only to add to it.
func keepPromises(file string, offered []string, record bool) error {
	text, err := os.ReadFile(file)
	if err != nil {
		return err
	}
	var promised []string
	for line := range strings.Lines(string(text)) {
		if line = strings.TrimSpace(line); line != "" && !strings.HasPrefix(line, "#") {
			promised = append(promised, line)
		}
	}
	offered = slices.Compact(slices.Sorted(slices.Values(offered)))
	broken, added := linesNotIn(offered, promised), linesNotIn(promised, offered)
	switch {
	case broken != "":
		return fmt.Errorf("%s promises that code which uses these keeps working in every later version, "+
			"but they were removed or changed:\n%sPut them back, and give the new form a new name", file, broken)
	case added != "" && !record:
		return fmt.Errorf("these are new, and would be promised for good:\n%sHide what users do not need, and then run: %s", added, recordAPI)
	case added != "":
		return os.WriteFile(file, []byte(apiHeader+strings.Join(offered, "\n")+"\n"), 0o644)
	}
	return nil
}

// linesNotIn lists the lines that known lacks, indented.
func linesNotIn(known, lines []string) string {
	var list strings.Builder
	for _, line := range lines {
		if !slices.Contains(known, line) {
			list.WriteString("\t" + line + "\n")
		}
	}
	return list.String()
}

func TestRecordingOnlyAdds(t *testing.T) {
	file := filepath.Join(t.TempDir(), "api.txt")
	must(0, os.WriteFile(file, []byte(apiHeader+"a\nb\n"), 0o600))
	for _, step := range []struct {
		offered     string
		record      bool
		fault, kept string
	}{
		{"b a", false, "", "a\nb\n"},
		{"a c", false, "removed or changed:\n\tb\n", "a\nb\n"},
		{"a c", true, "removed or changed:\n\tb\n", "a\nb\n"},
		{"a b c", false, "for good:\n\tc\n", "a\nb\n"},
		{"c a b c", true, "", "a\nb\nc\n"},
	} {
		err := keepPromises(file, strings.Fields(step.offered), step.record)
		if (err == nil) != (step.fault == "") || err != nil && !strings.Contains(err.Error(), step.fault) {
			t.Errorf("%+v: %v", step, err)
		}
		if got := string(must(os.ReadFile(file))); got != apiHeader+step.kept {
			t.Errorf("%+v: the file is now %q", step, got)
		}
	}
}

var (
	listedCommands = regexp.MustCompile(`(?m)^Available Commands:\n((?:.+\n)+)`)
	listedFlag     = regexp.MustCompile(`(?m)^ +(?:(-\w), )?(--[\w-]+)( \S+)?  `)
)

// commandAPI lists a command, its flags and the commands under it, from their help.
func commandAPI(words ...string) []string {
	help := string(must(exec.Command(kiln(), slices.Concat(words[1:], []string{"--help"})...).Output()))
	command := "command " + strings.Join(words, " ")
	lines := []string{command}
	for _, match := range listedFlag.FindAllStringSubmatch(help, -1) {
		for _, name := range match[1:3] {
			if name != "" && match[3] != "" {
				lines = append(lines, command+" "+name+" VALUE")
			} else if name != "" {
				lines = append(lines, command+" "+name)
			}
		}
	}
	if list := listedCommands.FindStringSubmatch(help); list != nil {
		for line := range strings.Lines(list[1]) {
			lines = append(lines, commandAPI(slices.Concat(words, strings.Fields(line)[:1])...)...)
		}
	}
	return lines
}

// In a magic's usage, what is typed as it stands is in lower case.
var magicWord = regexp.MustCompile(`[ \[|](-?[a-z]+)( [A-Z])?`)

// magicAPI lists the magics, with their flags and fixed words, from %help.
func magicAPI(t *testing.T) (lines []string) {
	client := jupytertest.Start(t, "tcp", []string{kiln(), "kernel", "-f"}).Connect()
	for line := range strings.Lines(client.Execute("%help").Stream("stdout")) {
		name := strings.Fields(line)[0]
		lines = append(lines, "magic "+name)
		if !strings.HasPrefix(name, "%") {
			continue
		}
		usage, _, _ := strings.Cut(client.Execute("%help "+name).Stream("stdout"), "\n")
		for _, match := range magicWord.FindAllStringSubmatch(usage, -1) {
			if match[2] != "" {
				match[1] += " VALUE"
			}
			lines = append(lines, "magic "+name+" "+match[1])
		}
	}
	return lines
}

// What no help lists is found as a whole string in the source.
var (
	quotedNames = map[string]*regexp.Regexp{
		"environment": regexp.MustCompile(`"(KILN_\w+|CC)"`),
		"directive":   regexp.MustCompile(`"(//kiln:\w+)"`),
	}
	// These variables are for tests, or pass between Kiln's own processes.
	privateVariables = regexp.MustCompile(`^KILN_(TEST_.*|CRASH_WITNESS)$`)
)

func namedInSource() (lines []string) {
	for _, file := range sources() {
		if path.Ext(file) != ".go" || strings.HasSuffix(file, "_test.go") || strings.HasSuffix(file, ".gen.go") || within(file, "tests") {
			continue
		}
		text := string(must(os.ReadFile(filepath.Join(root, file))))
		for kind, pattern := range quotedNames {
			for _, match := range pattern.FindAllStringSubmatch(text, -1) {
				if !privateVariables.MatchString(match[1]) {
					lines = append(lines, kind+" "+match[1])
				}
			}
		}
	}
	return lines
}
