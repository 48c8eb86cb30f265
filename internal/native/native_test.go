package native

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"unsafe"
)

// The library ends the process on a fault, from when it is loaded and again whenever seize is called.
const source = `
#include <signal.h>
#include <unistd.h>
static void quit(int n) { _exit(3); }
__attribute__((constructor)) void seize(void) { signal(SIGSEGV, quit); signal(SIGBUS, quit); signal(SIGFPE, quit); }
const char *after(const char *text, long n) { return text + n; }
`

func buildLibrary(t *testing.T) (folder string) {
	if _, err := exec.LookPath("cc"); err != nil || runtime.GOOS == "windows" {
		t.Skip("there is no cc to build a library with")
	}
	folder = t.TempDir()
	cmd := exec.Command("cc", "-shared", "-fPIC", "-x", "c", "-", "-o", filepath.Join(folder, "libsample.so"))
	cmd.Stdin = strings.NewReader(source)
	if said, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, said)
	}
	return folder
}

func mustSymbol(t *testing.T, lib *Library, name string) uintptr {
	address, err := lib.Symbol(name)
	if err != nil {
		t.Fatal(err)
	}
	return address
}

func TestWhereLibrariesAreFound(t *testing.T) {
	folder, names := buildLibrary(t), []string{"libsample.so.9", "libsample.so"}
	conda, broken := t.TempDir(), t.TempDir()
	if err := errors.Join(os.Symlink(folder, filepath.Join(conda, "lib")), os.WriteFile(filepath.Join(broken, names[0]), []byte("text"), 0o600)); err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct{ path, preferred, conda, extra, want string }{
		{path: folder, conda: conda, want: folder},
		{path: broken + ":" + folder, want: folder},
		{conda: conda, extra: folder, want: conda},
		{preferred: folder, conda: conda, want: folder},
		{path: filepath.Join(conda, "lib"), preferred: folder, want: conda},
		{extra: filepath.Join(folder, "libsam*"), want: folder},
		{extra: folder, want: folder},
		{path: broken, want: "cannot load " + broken},
		{path: "only", preferred: folder, conda: conda, extra: folder, want: "libsample.so.9 was not found"},
	} {
		t.Setenv("KILN_LIBRARY_PATH", c.path)
		t.Setenv("CONDA_PREFIX", c.conda)
		lib, err := OpenPreferring([]string{c.preferred}, names, c.extra)
		if err != nil && !strings.HasPrefix(err.Error(), c.want) || err == nil && !strings.HasPrefix(lib.Path(), c.want) {
			t.Errorf("%+v: got %v, %v", c, lib, err)
		}
	}
}

func TestCallsPassStrings(t *testing.T) {
	lib, err := Open([]string{"libsample.so"}, buildLibrary(t))
	if err != nil {
		t.Fatal(err)
	}
	text := CString("kiln fired")
	var pins runtime.Pinner
	pins.Pin(text)
	defer pins.Unpin()
	if got := String(Call(mustSymbol(t, lib, "after"), uintptr(unsafe.Pointer(text)), 5)); got != "fired" || String(0) != "" {
		t.Errorf("got %q", got)
	}
	if _, err := lib.Symbol("absent"); err == nil {
		t.Error("a missing symbol was found")
	}
}

var nowhere *int

func TestALibraryCannotTakeGosSignals(t *testing.T) {
	expectPanic := func() {
		defer func() {
			if _, ok := recover().(runtime.Error); !ok {
				t.Error("a nil pointer did not panic")
			}
		}()
		*nowhere = 1
	}
	lib, err := Open([]string{"libsample.so"}, buildLibrary(t))
	if err != nil {
		t.Fatal(err)
	}
	expectPanic()
	seize := mustSymbol(t, lib, "seize")
	KeepSignals(func() {
		Call(seize)
		KeepSignals(func() { Call(seize) })
		Call(seize)
	})
	expectPanic()
}
