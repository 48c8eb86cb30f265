package llvm

import (
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/kiln-nb/kiln/devices/internal/diskcache"
	"github.com/kiln-nb/kiln/internal/device/devicetest"
	"github.com/kiln-nb/kiln/internal/interrupt"
	"github.com/kiln-nb/kiln/internal/ir"
	"github.com/kiln-nb/kiln/internal/llprint"
	"github.com/kiln-nb/kiln/internal/native"
)

// What kernels compute is tested by the suite in package devices.

func open(t *testing.T) *backend {
	t.Helper()
	t.Setenv("KILN_CACHE", t.TempDir())
	b, err := Open()
	devicetest.Needs(t, "LLVM", err)
	return b.(*backend)
}

func function(symbol, body, declarations string) llprint.Module {
	return llprint.Module{Symbol: symbol, Text: "define i32 @" + symbol + "(i32 %x) nounwind {\n" + body + "\n}\n" + declarations}
}

func expectWorking(t *testing.T, b *backend) {
	t.Helper()
	address, err := b.load(function("twice", "%y = add i32 %x, %x\nret i32 %y", ""))
	if err != nil {
		t.Fatal(err)
	}
	if got := int32(native.Call(address, 21)); got != 42 {
		t.Errorf("twice 21 is %d", got)
	}
}

func TestBadModulesAreErrorsAndTheDeviceGoesOn(t *testing.T) {
	b := open(t)
	foreign := map[string]string{"amd64": "llvm.aarch64.crc32w", "arm64": "llvm.x86.sse42.crc32.32.32"}[runtime.GOARCH]
	for want, m := range map[string]llprint.Module{
		"expected instruction": function("unparsed", "nonsense", ""),
		"does not dominate":    function("unverified", "%y = add i32 %z, 1\n%z = add i32 %x, 1\nret i32 %y", ""),
		"kiln_absent":          function("unlinked", "%y = call i32 @kiln_absent()\nret i32 %y", "declare i32 @kiln_absent()"),
		// By default LLVM exits for the first of these, and aborts for the second.
		"allocate":      function("diagnosed", `%y = call i32 asm "", "={absent}"()`+"\nret i32 %y", ""),
		"Cannot select": function("fatal", "%y = call i32 @"+foreign+"(i32 %x, i32 %x)\nret i32 %y", "declare i32 @"+foreign+"(i32, i32)"),
	} {
		if _, err := b.load(m); err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), m.Symbol) {
			t.Errorf("%s: got %v, want an error that says %q", m.Symbol, err, want)
		}
	}
	expectWorking(t, b)
}

func TestAMissingFunctionIsAnError(t *testing.T) {
	lib := open(t).compiler.library
	if err := lib.guard(func() error { lib.call("LLVMAbsent"); return nil }); err == nil || !strings.Contains(err.Error(), "has no LLVMAbsent") {
		t.Errorf("got %v", err)
	}
}

func TestAbsenceGivesTheCure(t *testing.T) {
	if errUnsupported != nil {
		t.Skip(errUnsupported)
	}
	folder := t.TempDir()
	t.Setenv("KILN_LIBRARY_PATH", folder+":only")
	expect := func(reason string) {
		if _, err := Open(); err == nil || !strings.Contains(err.Error(), reason) || !strings.Contains(err.Error(), "apt install llvm") {
			t.Errorf("got %v, want %q and the cure", err, reason)
		}
	}
	expect("libLLVM was not found")
	files, _ := names()
	if err := os.WriteFile(filepath.Join(folder, files[0]), []byte("half a download"), 0o600); err != nil {
		t.Fatal(err)
	}
	expect("cannot load " + folder)
}

func TestObjectsComeFromTheCache(t *testing.T) {
	b := open(t)
	expectWorking(t, b)
	m, other := function("f", "ret i32 1", ""), function("f", "ret i32 2", "")
	object, err := b.compiler.compile(other.Text)
	if err != nil {
		t.Fatal(err)
	}
	diskcache.Remember(b.compiler.identity()+m.Text, object)
	if address, err := b.load(m); err != nil || int32(native.Call(address)) != 2 {
		t.Errorf("the cached object was not used (%v)", err)
	}
}

func TestAnInterruptAbandonsACompile(t *testing.T) {
	b := open(t)
	kernels := make([]*ir.Kernel, 2000) // some seconds of work
	for i := range kernels {
		k := ir.NewBuilder("store")
		k.Store(k.Argument(ir.Index), k.Task(), k.Index(i))
		kernels[i] = k.Kernel()
	}
	t.Setenv("KILN_CACHE", os.DevNull) // what is abandoned must not write in a folder that is being removed
	stop := interrupt.Begin()
	time.AfterFunc(10*time.Millisecond, interrupt.Raise)
	if _, err := b.Compile(kernels, stop); !errors.Is(err, interrupt.Err) {
		t.Errorf("got %v", err)
	}
	if _, err := b.Compile(kernels[:2], interrupt.Begin()); err != nil {
		t.Error(err)
	}
	expectWorking(t, b)
}

func TestGoStillRecoversFromFaults(t *testing.T) {
	expectWorking(t, open(t))
	devicetest.ExpectGoToRecover(t)
}
