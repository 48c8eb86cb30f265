package webgpu

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/kiln-nb/kiln/internal/device"
	"github.com/kiln-nb/kiln/internal/device/devicetest"
	"github.com/kiln-nb/kiln/internal/events"
	"github.com/kiln-nb/kiln/internal/interrupt"
	"github.com/kiln-nb/kiln/internal/ir"
	"github.com/kiln-nb/kiln/internal/origin"
	"github.com/kiln-nb/kiln/internal/wgsl"
)

func opened(t testing.TB) *backend {
	t.Helper()
	b, err := open()
	devicetest.Needs(t, "WEBGPU", err)
	return b
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// handWritten builds a shader whose buffers are b0, b1 and so on, of u32, and whose argument is x.
func handWritten(t testing.TB, status bool, body string, written ...bool) *pipeline {
	t.Helper()
	var source strings.Builder
	for i, w := range written {
		fmt.Fprintf(&source, "@group(0) @binding(%d) var<storage, %s> b%[1]d: array<u32>;\n", i, map[bool]string{false: "read", true: "read_write"}[w])
	}
	fmt.Fprintf(&source, `@group(0) @binding(%d) var<uniform> launch: array<vec4<u32>, 2>;
@compute @workgroup_size(1) fn main(@builtin(workgroup_id) group: vec3<u32>) {
  let task = launch[0].x + group.x; let x = launch[1].x; %s
}`, len(written), body)
	p, err := opened(t).build("test", wgsl.Shader{Source: source.String(), Written: written, Status: status, UniformBytes: 32})
	must(t, err)
	return p
}

func zeros(t testing.TB, words int) device.Buffer {
	t.Helper()
	buf, err := opened(t).Alloc(4 * words)
	must(t, err)
	t.Cleanup(buf.Free)
	must(t, buf.Write(make([]byte, 4*words), 0))
	return buf
}

func wordAt(t testing.TB, buf device.Buffer, i int) int {
	t.Helper()
	var raw [4]byte
	must(t, buf.Read(raw[:], 4*i))
	return int(binary.LittleEndian.Uint32(raw[:]))
}

func launch(tasks, x int, buffers ...device.Buffer) *device.Launch {
	return &device.Launch{Tasks: tasks, Buffers: buffers, Scalars: []uint64{uint64(x)}, Stop: interrupt.Begin()}
}

func TestOtherVersionsAreRefused(t *testing.T) {
	for version, want := range map[uint32]string{
		27<<24 | 4<<8: "<nil>",
		29 << 24:      "lib is wgpu-native 29, and Kiln needs 27",
		0:             "lib does not say which version of wgpu-native it is, and Kiln needs 27",
	} {
		if got := fmt.Sprint(checkVersion("lib", version)); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestAGPUIsPreferred(t *testing.T) {
	var all []*adapter
	for _, kind := range []uint32{adapterCPU, adapterIntegrated, adapterUnknown, adapterDiscrete} {
		all = append(all, &adapter{info: adapterInfo{kind: kind}})
	}
	if all = bestFirst(all); all[0].info.kind != adapterDiscrete || all[3].info.kind != adapterCPU {
		t.Errorf("kind %d is first and %d last", all[0].info.kind, all[3].info.kind)
	}
}

func TestOpeningIsQuietAndNamesTheCure(t *testing.T) {
	if os.Getenv("KILN_TEST_CHILD") != "" {
		_, err := Open()
		fmt.Print(err, os.Getenv("XDG_RUNTIME_DIR"))
		os.Exit(0)
	}
	opened(t)
	cases := map[string]string{"A=": "<nil>", "KILN_LIBRARY_PATH=only": "was not found; install it with `conda install"}
	if strings.Contains(opened(t).caps.Detail, "Vulkan") {
		cases["VK_ICD_FILENAMES=none.json"] = "no adapter; install your GPU's Vulkan driver"
	}
	for setting, want := range cases {
		child := exec.Command(os.Args[0], "-test.run="+t.Name())
		child.Env = slices.DeleteFunc(os.Environ(), func(s string) bool { return strings.HasPrefix(s, "XDG_RUNTIME_DIR=") })
		child.Env = append(child.Env, "KILN_TEST_CHILD=1", setting)
		out, err := child.CombinedOutput()
		if err != nil || !strings.Contains(string(out), want) || strings.ContainsAny(string(out), "\n/") {
			t.Errorf("with %s: got %q and %v, want %q", setting, out, err, want)
		}
	}
}

func TestCapsAreAtLeastWebGPUsOwn(t *testing.T) {
	c := opened(t).caps
	t.Logf("%+v, %+v", c, opened(t).driver)
	if c.Group != 256 || c.SharedBytes < 16<<10 || c.LargestBuffer < 128<<20 || c.MostBuffers < 7 || opened(t).limits.groups < 65535 {
		t.Errorf("got %+v", c)
	}
}

func TestReadsAndWritesAtAnyByte(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for size, turns := range map[int]int{0: 1, 1: 10, 23: 200, 2*stagingBytes + 7: 2} {
		buf, err := opened(t).Alloc(size)
		must(t, err)
		want, noise := make([]byte, size), rand.NewChaCha8([32]byte{})
		for turn := range turns {
			lo, hi := 0, size
			if turn > 0 {
				lo = random.IntN(min(size, 9))
				hi = max(lo, size-random.IntN(min(size, 23)))
			}
			_, _ = noise.Read(want[lo:hi])
			must(t, buf.Write(want[lo:hi], lo))
			from := random.IntN(min(size, 6) + 1)
			got := make([]byte, size-from)
			must(t, buf.Read(got, from))
			if !bytes.Equal(got, want[from:]) {
				t.Fatalf("of %d bytes, after writing %d to %d, those from %d differ", size, lo, hi, from)
			}
		}
		if buf.Read(make([]byte, 8), size) == nil {
			t.Error("it read past the end")
		}
		buf.Free()
	}
}

func TestEverythingHappensInOrder(t *testing.T) {
	add := handWritten(t, false, "b0[0] = b0[0] * 3u + b1[0] + x;", true, false)
	var wg sync.WaitGroup
	for range 3 {
		sum, term := zeros(t, 1), zeros(t, 1)
		wg.Go(func() {
			var want, written uint32
			for i := range 2500 { // more than a batch holds
				if i%1200 < 3 {
					written = uint32(i)
					must(t, term.Write(binary.LittleEndian.AppendUint32(nil, written), 0))
				}
				must(t, add.Run(launch(1, i, sum, term)))
				want = want*3 + written + uint32(i)
			}
			if got := wordAt(t, sum, 0); got != int(want) {
				t.Errorf("got %d, want %d", got, want)
			}
		})
	}
	wg.Wait()
}

func TestMoreTasksThanADispatchHolds(t *testing.T) {
	const tasks = 2*65535 + 3
	buf, raw := zeros(t, tasks+1), make([]byte, 4*tasks)
	must(t, handWritten(t, false, "b0[task] += task + launch[0].z;", true).Run(launch(tasks, 0, buf)))
	must(t, buf.Read(raw, 0))
	for i := range tasks {
		if got := binary.LittleEndian.Uint32(raw[4*i:]); got != uint32(i+tasks) {
			t.Fatalf("task %d wrote %d", i, got)
		}
	}
	if wordAt(t, buf, tasks) != 0 {
		t.Error("a task too many ran")
	}
}

func TestABufferMayBeBoundTwiceOrBeEmptyOrBeFreed(t *testing.T) {
	p := handWritten(t, false, "b0[0] = b1[0] + b2[0] + x; b3[1] = 7u; _ = arrayLength(&b4);", true, false, false, true, false)
	buf := zeros(t, 2)
	empty, err := opened(t).Alloc(0)
	must(t, err)
	for range 3 {
		must(t, p.Run(launch(1, 1, buf, buf, buf, buf, empty)))
	}
	empty.Free()
	if x, y := wordAt(t, buf, 0), wordAt(t, buf, 1); x != 7 || y != 7 {
		t.Errorf("got %d and %d", x, y)
	}
}

func TestFaults(t *testing.T) {
	p := handWritten(t, true, "if x != 0u { b0[0] = x; b0[2] = 9u; }", true)
	var fault *device.Fault
	if err := p.Run(launch(1, 4)); !errors.As(err, &fault) || fault.Number != 3 || fault.Detail != 9 {
		t.Errorf("got %v", err)
	}
	must(t, p.Run(launch(1, 0)))
	if err := p.Run(launch(1, wgsl.FaultLoopsCut+1)); errors.As(err, &fault) || !strings.Contains(fmt.Sprint(err), "65,535 turns") {
		t.Errorf("got %v", err)
	}
}

func TestErrorsLeaveTheDeviceUsable(t *testing.T) {
	b, buf := opened(t), zeros(t, 1)
	add := handWritten(t, false, "b0[0] += x;", true)
	build := func(s wgsl.Shader) error { _, err := b.build("bad", s); return err }
	for want, fail := range map[string]func() error{
		"cannot compile kernel bad": func() error { return build(wgsl.Shader{Source: "fn main( {"}) },
		"entry point":               func() error { return build(wgsl.Shader{Source: "fn other() {}"}) },
		"split it in two":           func() error { return build(wgsl.Shader{Written: make([]bool, b.caps.MostBuffers+2)}) },
		"bytes of arguments":        func() error { return build(wgsl.Shader{UniformBytes: 1 << 20}) },
		"work groups":               func() error { return add.Run(launch(1<<31, 0, buf)) },
		"cannot launch":             func() error { return add.Run(launch(1, 0)) },
		"size":                      func() error { _, err := b.Alloc(1 << 60); return err },
	} {
		before := wordAt(t, buf, 0)
		must(t, add.Run(launch(1, 1, buf)))
		must(t, add.Run(launch(1, 1, buf)))
		if err := fail(); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %q", err, want)
		}
		if got := wordAt(t, buf, 0); got != before+2 {
			t.Errorf("after %q, %d launches of 2 had run", want, got-before)
		}
	}
}

func TestAnInterruptEndsALongLaunch(t *testing.T) {
	const tasks, turns = 1 << 30, 60000
	p, buf := handWritten(t, false, "var h = task; for (var i = 0u; i < x; i++) { h = h * h + i; } b0[0] = h | 1u;", true), zeros(t, 1)
	l := launch(tasks, turns, buf)
	l.Work = tasks * turns * 3
	time.AfterFunc(50*time.Millisecond, interrupt.Raise)
	if err := p.Run(l); !errors.Is(err, interrupt.Err) {
		t.Errorf("got %v", err)
	}
	if wordAt(t, buf, 0) == 0 {
		t.Error("nothing had run")
	}
	devicetest.ExpectGoToRecover(t)
}

func TestAnAbandonedReadLeavesTheDeviceUsable(t *testing.T) {
	q, buf := opened(t).queue, zeros(t, 1)
	must(t, handWritten(t, false, "var h = task; for (var i = 0u; i < x; i++) { h = h * h + i; } b0[0] = min(h | 8u, 5u);", true).Run(launch(200, 60000, buf)))
	must(t, q.Wait(interrupt.Begin()))
	stop := interrupt.Begin()
	interrupt.Raise()
	q.Lock()
	_, err := q.fetch(buf.(*buffer).handle, 0, word, stop)
	q.Unlock()
	if got := wordAt(t, buf, 0); got != 5 || err != nil && !errors.Is(err, interrupt.Err) {
		t.Errorf("got %d, after %v", got, err)
	}
}

// fixed is the back end, but compiles every kernel to one pipeline.
type fixed struct {
	*backend
	p *pipeline
}

func (fixed) Caps() device.Caps                  { return device.Caps{} }
func (fixed) Source(*ir.Kernel) (string, string) { return "", "" }
func (f fixed) Compile([]*ir.Kernel, interrupt.Watch) ([]device.Executable, error) {
	return []device.Executable{f.p}, nil
}

func TestEachLaunchIsReportedOnce(t *testing.T) {
	b, buf := opened(t), zeros(t, 1)
	d := device.New("WEBGPU", fixed{b, handWritten(t, false, "b0[0] = task;", true)})
	p, err := d.Program(ir.NewBuilder("timed").Kernel())
	must(t, err)
	must(t, d.Compile([]*device.Program{p}, []origin.Pos{0}, interrupt.Begin()))
	original := b.clock
	defer func() { b.clock = original }()
	for _, b.clock = range []*clock{original, nil} {
		var times []time.Duration
		unwatch := events.Watch(func(e events.Event) { times = append(times, e.Duration) })
		for range mostLaps + 10 {
			must(t, p.Launch(launch(1, 0, buf), device.Bill{}))
		}
		must(t, p.Launch(launch(3*65535, 0, buf), device.Bill{}))
		must(t, device.Sync())
		unwatch()
		if len(times) != mostLaps+11 || times[len(times)-1] <= 0 {
			t.Errorf("with clock %v: got %d reports, the last of %v", b.clock, len(times), times[len(times)-1])
		}
	}
}

func BenchmarkLaunch(b *testing.B) {
	p, buf := handWritten(b, false, "b0[0] += x;", true), zeros(b, 1)
	b.Run("queued", func(b *testing.B) {
		for b.Loop() {
			must(b, p.Run(launch(1, 1, buf)))
		}
	})
	b.Run("and read", func(b *testing.B) {
		for b.Loop() {
			must(b, p.Run(launch(1, 1, buf)))
			wordAt(b, buf, 0)
		}
	})
}
