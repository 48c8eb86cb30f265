//go:build linux

package cpu

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/kiln-nb/kiln/devices/internal/diskcache"
	"github.com/kiln-nb/kiln/devices/internal/machine"
	"github.com/kiln-nb/kiln/internal/cprint"
	"github.com/kiln-nb/kiln/internal/interrupt"
	"github.com/kiln-nb/kiln/internal/ir"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// A rig is a compiler that runs some lines of shell before it calls the real one.
type rig struct {
	*compiler
	folder string
}

func newRig(t *testing.T) rig {
	if _, err := exec.LookPath("cc"); err != nil {
		t.Skip(err)
	}
	r := rig{folder: t.TempDir()}
	script := "#!/bin/sh\nfor out; do :; done\nrig=${0%/*}\n. \"$rig/first\"\nexec cc \"$@\"\n"
	must(0, os.WriteFile(filepath.Join(r.folder, "rigged"), []byte(script), 0o700))
	must(0, syscall.Mkfifo(filepath.Join(r.folder, "alive"), 0o600))
	t.Setenv("CC", filepath.Join(r.folder, "rigged"))
	t.Setenv("KILN_CACHE", filepath.Join(r.folder, "cache"))
	r.first("")
	r.compiler = must(findCompiler(machine.Chips()[0].Flags))
	return r
}

func (r rig) first(lines string) {
	must(0, os.WriteFile(filepath.Join(r.folder, "first"), []byte(lines), 0o600))
}

// numbered returns a kernel that differs for each n.
func numbered(n int) []cprint.Function {
	return []cprint.Function{cprint.Print(ir.NewBuilder(fmt.Sprint("empty", n)).Kernel(), machine.Chips()[0].ISA)}
}

func (r rig) expectWorking(t *testing.T, n int) {
	t.Helper()
	r.first("")
	if addresses, err := r.load(numbered(n), interrupt.Begin()); err != nil || addresses[0] == 0 {
		t.Errorf("afterwards: %v, %v", addresses, err)
	}
	if left := must(os.ReadDir(diskcache.BuildPlaces()[0])); len(left) > 0 {
		t.Errorf("%v is left", left)
	}
}

func TestAFaultyCompilerIsAnError(t *testing.T) {
	r := newRig(t)
	for lines, want := range map[string]string{
		`echo "no luck" >&2; exit 1`:                            "failed (exit status 1): no luck",
		`ulimit -c 0; kill -SEGV $$`:                            "segmentation fault",
		`head -c 20000000 /dev/urandom; exit 1`:                 "failed (exit status 1)",
		`exit 0`:                                                "no such file",
		`echo garbage > "$out"; exit 0`:                         "not a whole library",
		`cc "$@"; truncate -s 3000 "$out"; exit 0`:              "not a whole library",
		`echo 'int other;' | cc -shared -x c - -o "$out"; exit`: "does not define empty0",
	} {
		r.first(lines)
		_, err := r.load(numbered(0), interrupt.Begin())
		if said := fmt.Sprint(err); !strings.Contains(said, want) || !strings.Contains(said, r.command[0]) || len(said) > 2*mostSaid {
			t.Errorf("%s: got %.300s, want %q", lines, said, want)
		}
	}
	r.expectWorking(t, 0)
}

// withChild starts a child that is deaf to polite signals. Both hold a pipe open for as long as they live.
const withChild = `exec 3>"$rig/alive"; trap '' INT TERM HUP; sleep 600 & echo >&3` + "\n"

// outlive calls started once withChild has run, and returns when all of its processes have ended.
func (r rig) outlive(t *testing.T, started func()) {
	t.Helper()
	alive := must(os.Open(filepath.Join(r.folder, "alive")))
	defer alive.Close() //nolint:errcheck // it is only read
	must(0, alive.SetReadDeadline(time.Now().Add(time.Minute)))
	must(bufio.NewReader(alive).ReadString('\n'))
	started()
	if _, err := io.ReadAll(alive); err != nil {
		t.Errorf("a process of the compiler's lives on: %v", err)
	}
}

func TestNothingOutlivesACompile(t *testing.T) {
	r := newRig(t)
	for n, test := range []struct {
		then    string
		limit   time.Duration
		started func()
		want    error
	}{
		{"wait", compileLimit, interrupt.Raise, interrupt.Err},
		{"wait", time.Second, func() {}, context.DeadlineExceeded},
		{"", compileLimit, func() {}, nil},
	} {
		r.first(withChild + test.then)
		c, result := *r.compiler, make(chan error)
		c.limit = test.limit
		go func() {
			_, err := c.load(numbered(n), interrupt.Begin())
			result <- err
		}()
		r.outlive(t, test.started)
		if err := <-result; !errors.Is(err, test.want) {
			t.Errorf("got %v, want %v", err, test.want)
		}
		r.expectWorking(t, n)
	}
}

func TestAnInterruptIsNoVerdictOnTheCompiler(t *testing.T) {
	defer func(was time.Duration) { probeGrace = was }(probeGrace)
	for afterwards, want := range map[string]error{"": nil, "sleep 600": context.DeadlineExceeded} {
		if probeGrace = time.Minute; want != nil {
			probeGrace = 50 * time.Millisecond
		}
		r, result := newRig(t), make(chan error)
		r.first(withChild + "wait")
		go func() {
			_, err := Open()
			result <- err
		}()
		r.outlive(t, func() { r.first(afterwards); interrupt.Raise() })
		if err := <-result; !errors.Is(err, want) {
			t.Errorf("got %v, want %v", err, want)
		}
	}
}
