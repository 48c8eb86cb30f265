// Package devicetest makes devices that behave as a GPU does but need none, and says which real ones a test must find.
package devicetest

import (
	"os"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/kiln-nb/kiln/internal/device"
	"github.com/kiln-nb/kiln/internal/interrupt"
	"github.com/kiln-nb/kiln/internal/ir"
)

// Find returns the named device, which the test Needs.
func Find(t testing.TB, name string) *device.Device {
	t.Helper()
	d, err := device.Find(name)
	Needs(t, name, err)
	return d
}

// Needs takes the error of opening the named device. If there is one the
// test is skipped, unless KILN_TEST_DEVICES lists the device: then it fails.
func Needs(t testing.TB, name string, err error) {
	t.Helper()
	if err != nil && slices.Contains(Required(), name) {
		t.Fatal(err)
	} else if err != nil {
		t.Skip(err)
	}
}

// ExpectGoToRecover checks that no library has taken the signals by which Go turns faults into panics.
func ExpectGoToRecover(t testing.TB) {
	t.Helper()
	var null *int
	zero := 0
	for _, fault := range []func(){func() { zero = *null }, func() { zero = 1 / zero }} {
		func() {
			defer func() {
				if _, ok := recover().(runtime.Error); !ok {
					t.Error("there was no panic")
				}
			}()
			fault()
		}()
	}
}

// Required returns the devices whose absence is a failure.
func Required() []string {
	return strings.Fields(strings.ToUpper(strings.ReplaceAll(os.Getenv("KILN_TEST_DEVICES"), ",", " ")))
}

// Full reports whether KILN_TEST_FULL is set, which asks for the wide run of each test that otherwise takes a sample.
func Full() bool { return os.Getenv("KILN_TEST_FULL") != "" }

// Sample returns usual, or wide if KILN_TEST_FULL is set.
func Sample[T any](usual, wide T) T {
	if Full() {
		return wide
	}
	return usual
}

// OneIn says what share of a wide test's cases d should take, if those on CPU are all that there is time for.
// PoCL and lavapipe take many times as long to compile. With KILN_TEST_FULL set, every device takes all.
func OneIn(d *device.Device) int {
	switch {
	case Full():
		return 1
	case d.Caps.Group > 0:
		return 10
	case d.Name == "LLVM":
		return 3
	}
	return 1
}

// Apart returns a device that runs kernels as GO does, in buffers that the host can reach
// only by copying. It is not registered. Package devices must be linked into the test.
func Apart(name string, lacks ...ir.Kind) *device.Device {
	b, err := OpenApart(lacks...)
	if err != nil {
		panic(err)
	}
	return device.New(name, b)
}

// OpenApart returns the back end of Apart.
func OpenApart(lacks ...ir.Kind) (device.Backend, error) {
	d, err := device.Find("GO")
	if err != nil {
		return nil, err
	}
	return &apart{Backend: d.Backend(), lacks: lacks}, nil
}

type apart struct {
	device.Backend
	lacks []ir.Kind
}

type buffer struct{ device.Buffer }

func (a *apart) Caps() device.Caps {
	caps := a.Backend.Caps()
	caps.Apart, caps.Lacks, caps.Detail = true, a.lacks, "a stand-in for a GPU"
	return caps
}

func (a *apart) Alloc(bytes int) (device.Buffer, error) {
	inner, err := a.Backend.Alloc(bytes)
	if err != nil {
		return nil, err
	}
	return &buffer{inner}, nil
}

func (a *apart) Compile(kernels []*ir.Kernel, stop interrupt.Watch) ([]device.Executable, error) {
	built, err := a.Backend.Compile(kernels, stop)
	for i, inner := range built {
		built[i] = executable{inner}
	}
	return built, err
}

type executable struct{ inner device.Executable }

// Run panics for another device's buffer, which a real one could not read.
func (e executable) Run(l *device.Launch) error {
	unwrapped := *l
	unwrapped.Buffers = make([]device.Buffer, len(l.Buffers))
	for i, b := range l.Buffers {
		unwrapped.Buffers[i] = b.(*buffer).Buffer
	}
	return e.inner.Run(&unwrapped)
}
