package install

import (
	"bytes"
	"encoding/json"
	"encoding/xml"
	"fmt"
	"image/png"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
)

// A standIn for Kiln's binary prints how it was called.
const standIn = "#!/bin/sh\necho \"$0\" \"$@\"\n"

type spec struct {
	Argv     []string
	Name     string `json:"display_name"`
	Env      map[string]string
	Metadata map[string]any
}

func readSpec(folder string) (s spec) {
	must(0, json.Unmarshal(must(os.ReadFile(filepath.Join(folder, "kernel.json"))), &s))
	return s
}

// launch runs the kernelspec in folder, and returns what it prints and how it failed.
func launch(t *testing.T, folder string) string {
	if runtime.GOOS == "windows" {
		t.Skip("the stand-in is a shell script")
	}
	argv := readSpec(folder).Argv
	output, err := exec.Command(argv[0], argv[1:]...).CombinedOutput()
	if err != nil {
		return string(output) + err.Error()
	}
	return string(output)
}

func TestLogos(t *testing.T) {
	folder := must(Register(t.TempDir()))
	for _, side := range []int{32, 64} {
		file := must(os.ReadFile(filepath.Join(folder, fmt.Sprintf("logo-%dx%[1]d.png", side))))
		if size := must(png.Decode(bytes.NewReader(file))).Bounds().Size(); size.X != side || size.Y != side {
			t.Errorf("the logo of %d pixels is %v", side, size)
		}
	}
	var svg struct {
		XMLName xml.Name `xml:"http://www.w3.org/2000/svg svg"`
	}
	if err := xml.Unmarshal(must(os.ReadFile(filepath.Join(folder, "logo-svg.svg"))), &svg); err != nil {
		t.Error(err)
	}
}

func TestAMovedBinaryIsFoundOnThePath(t *testing.T) {
	old, bin := write(t, filepath.Join(t.TempDir(), "kiln"), standIn), t.TempDir()
	folder := must(register(t.TempDir(), old))
	t.Setenv("PATH", bin)
	moved := write(t, filepath.Join(bin, "kiln"), standIn)
	if got := launch(t, folder); !strings.HasPrefix(got, old+" kernel") {
		t.Errorf("with both: %q", got)
	}
	must(0, os.Remove(old))
	if got := launch(t, folder); !strings.Contains(got, old+" is gone") || !strings.Contains(got, moved+" kernel -f") {
		t.Errorf("with the new one: %q", got)
	}
	must(0, os.Remove(moved))
	if got := launch(t, folder); !strings.Contains(got, `Run "kiln install"`) || !strings.HasSuffix(got, "exit status 127") {
		t.Errorf("with neither: %q", got)
	}
}

func TestALinkToTheBinaryIsNotResolved(t *testing.T) {
	bin, _ := onlyTools(t, map[string]string{"other": ""})
	self, link := must(os.Executable()), filepath.Join(bin, "kiln")
	must(0, os.Symlink(self, link))
	t.Chdir(bin)
	for calledAs, want := range map[string]string{"kiln": link, "./kiln": link, link: link, "other": self, "absent": self} {
		if got := must(thisProgram(calledAs)); got != want {
			t.Errorf("called as %s: got %s, want %s", calledAs, got, want)
		}
	}
}

func TestInstallingAgainKeepsTheUsersSettings(t *testing.T) {
	prefix := t.TempDir()
	folder := must(register(prefix, write(t, filepath.Join(t.TempDir(), "go-build1/kiln"), standIn)))
	copied := filepath.Join(folder, "kiln")
	if must(register(prefix, copied)); !strings.HasPrefix(launch(t, folder), copied+" kernel") {
		t.Error("the copy did not outlive installing itself")
	}

	write(t, filepath.Join(folder, "kernel.json"), `{"argv": ["old"], "display_name": "Mine", "env": {"KILN_DEVICE": "GO"}, "metadata": {"a": 1}}`)
	program := write(t, filepath.Join(t.TempDir(), "kiln"), standIn)
	must(register(prefix, program))
	got := readSpec(folder)
	if got.Name != "Mine" || got.Env["KILN_DEVICE"] != "GO" || fmt.Sprint(got.Metadata) != "map[a:1 debugger:true]" || !strings.HasPrefix(launch(t, folder), program) {
		t.Errorf("got %+v", got)
	}
	if _, err := os.Stat(copied); err == nil {
		t.Error("the copy of a temporary binary was left behind")
	}

	for _, broken := range []string{"", "null", "[]", `{"display_name": "Cut`} {
		write(t, filepath.Join(folder, "kernel.json"), broken)
		if got := readSpec(must(register(prefix, program))); got.Name != "Go (Kiln)" {
			t.Errorf("over %q: got %+v", broken, got)
		}
	}
}
