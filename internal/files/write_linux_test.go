package files

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/kiln-nb/kiln/internal/interrupt"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func writeNew(w io.Writer) error {
	_, err := io.WriteString(w, "new")
	return err
}

func TestAnUnfinishedWriteLeavesNoTrace(t *testing.T) {
	t.Chdir(t.TempDir())
	must(0, os.WriteFile("a", []byte("old"), 0o600))
	for _, want := range []error{io.ErrShortWrite, interrupt.Err} {
		err := Write("a", func(w io.Writer) error {
			must(w.Write(make([]byte, 1<<20)))
			if !errors.Is(want, interrupt.Err) {
				return want
			}
			interrupt.Raise() // too late for any write to notice
			return nil
		})
		if !errors.Is(err, want) || string(must(os.ReadFile("a"))) != "old" || len(must(os.ReadDir("."))) != 1 {
			t.Errorf("got %v, want %v; the folder has %v", err, want, must(os.ReadDir(".")))
		}
	}
}

func TestWriteKeepsLinksAndPermissions(t *testing.T) {
	top := t.TempDir()
	t.Chdir(top)
	must(0, os.MkdirAll("deep/inner", 0o700))
	must(0, os.WriteFile("deep/old", nil, 0o600))
	must(0, os.Chmod("deep/old", 0o662))
	for link, target := range map[string]string{"inner": "deep/inner", "toOld": "inner/../old", "deep/inner/toAbsent": "../absent"} {
		must(0, os.Symlink(target, link))
	}
	t.Chdir(filepath.Join(top, "inner"))
	long := strings.Repeat("x", 255)
	for path, target := range map[string]string{"../../toOld": "deep/old", "toAbsent": "deep/absent", long: "deep/inner/" + long} {
		must(0, Write(path, writeNew))
		if got := string(must(os.ReadFile(filepath.Join(top, target)))); got != "new" {
			t.Errorf("writing %s left %q in %s", path, got, target)
		}
	}
	if mode := must(os.Stat("../old")).Mode(); mode != 0o662 {
		t.Errorf("the mode became %v", mode)
	}
}

func TestDestinationsThatCannotBeWritten(t *testing.T) {
	t.Chdir(t.TempDir())
	must(0, os.WriteFile("kept", nil, 0o400))
	must(0, os.Symlink("loop", "loop"))
	for path, want := range map[string]string{
		".": "it is a folder", "kept": "read-only", "loop": "a loop of links", "no/a": "its folder is missing",
		"kept/a": "not a directory", os.DevNull: "not an ordinary file",
	} {
		if _, err := Destination(path); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", path, err, want)
		}
	}
	if got := must(Destination("a")); !filepath.IsAbs(got) || len(must(os.ReadDir("."))) != 2 {
		t.Errorf("got %s, and left %v", got, must(os.ReadDir(".")))
	}
}
