package tests

import (
	"bufio"
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/kiln-nb/kiln/internal/jupytertest"
)

func TestASessionOutlivesItsCompiler(t *testing.T) {
	t.Parallel()
	folder := t.TempDir()
	compiler, pipe := filepath.Join(folder, "rigged"), filepath.Join(folder, "alive")
	rig := func(lines string) { must(0, os.WriteFile(compiler+".sh", []byte(lines), 0o600)) }
	must(0, os.WriteFile(compiler, []byte("#!/bin/sh\n. \"$0.sh\"\nexec cc \"$@\"\n"), 0o700))
	must(0, syscall.Mkfifo(pipe, 0o600))
	rig("")
	kernel := kernelOnCPU(t, nil, "CC="+compiler, "KILN_CACHE="+filepath.Join(folder, "cache"))
	client := kernel.Connect()
	play(t, client, "--- cell\nx := tensor.Arange(100).Realize()\ny := x.Mul(x).Sum()\n")

	rig("echo 'internal compiler error' >&2; exit 4")
	play(t, client, `--- cell
y.Item()
--- error
internal compiler error
--- cell
sum := 0
for i := range 3_000_000 {
	sum += i % 7
}
sum
--- result
8999994
`)
	for deadline := time.Now().Add(jupytertest.Patience); ; time.Sleep(10 * time.Millisecond) {
		if seen, _ := observe(client.Execute("%profile")); strings.Contains(seen["out"]+seen["display"], "was not compiled: the C compiler") {
			break
		} else if time.Now().After(deadline) {
			t.Fatalf("%%profile does not tell of the failure: %v", seen)
		}
	}

	// hang runs a cell whose compiler hangs with a child, does something about it, and waits for both to end.
	hang := func(code string, remedy func()) (request string) {
		rig("exec 3>'" + pipe + "'; trap '' INT TERM HUP; sleep 600 & echo >&3; wait")
		request = client.Send(jupytertest.Shell, "execute_request", jupytertest.Object{"code": code, "stop_on_error": false})
		alive := must(os.Open(pipe))
		defer alive.Close() //nolint:errcheck // it is only read
		must(0, alive.SetReadDeadline(time.Now().Add(jupytertest.Patience)))
		must(bufio.NewReader(alive).ReadString('\n'))
		remedy()
		if _, err := io.ReadAll(alive); err != nil {
			t.Fatalf("a process of the compiler's lives on: %v", err)
		}
		return request
	}
	request := hang("y.Item()", func() { client.Send(jupytertest.Control, "interrupt_request", jupytertest.Object{}) })
	if reply := client.Await(jupytertest.Shell, request).Reply; reply["ename"] != "Interrupt" {
		t.Errorf("got %v", reply)
	}
	rig("")
	play(t, client, "--- cell\ny.Item()\n--- result\n328350\n")

	hang("for i := range 3_000_000 {\n\tsum += i % 11\n}", func() { must(0, kernel.Process.Kill()) })
}
