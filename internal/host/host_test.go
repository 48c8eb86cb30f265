package host

import (
	"runtime"
	"strings"
	"testing"
	"unsafe"

	"github.com/kiln-nb/kiln/internal/ir"
)

func TestBuffers(t *testing.T) {
	for _, size := range []int{3, 64, largestOnHeap, largestOnHeap + 1, 5 << 20} {
		allocated, err := Memory{}.Alloc(size)
		if err != nil {
			t.Fatal(err)
		}
		b, got := allocated.(*Buffer), make([]byte, 2)
		if len(b.Bytes) != size || uintptr(unsafe.Pointer(&b.Bytes[0]))%ir.ScratchAlignment != 0 {
			t.Errorf("asked for %d bytes, and got %d at %p", size, len(b.Bytes), b.Bytes)
		}
		if block := (Memory{}).Collected(size); (block != nil) != (size <= largestOnHeap) {
			t.Errorf("%d bytes: Collected is %v", size, block)
		} else if block != nil {
			if bytes := block.Buffer.(*Buffer).Bytes; len(bytes) < size || misalignment(bytes) != 0 {
				t.Errorf("asked for %d collected bytes, and got %d at %p", size, len(bytes), bytes)
			}
		}
		if b.Write([]byte("end"), size-3) != nil || b.Read(got, size-2) != nil || string(got) != "nd" {
			t.Errorf("%d bytes: read back %q", size, got)
		}
		b.Free()
	}
}

func TestThreads(t *testing.T) {
	for setting, want := range map[string]int{"": runtime.GOMAXPROCS(0), "1": 1, "48": 48, "0": 0, "-2": 0, "two": 0, "1025": 0} {
		t.Setenv("KILN_THREADS", setting)
		got, err := Threads()
		if got != want || (err != nil) != (want == 0) || err != nil && !strings.Contains(err.Error(), "KILN_THREADS") {
			t.Errorf("%q: got %d and %v, want %d", setting, got, err, want)
		}
	}
}

func TestMemoryLimitIsPlausible(t *testing.T) {
	if limit := MemoryLimit(); limit < 64<<20 || limit > 1<<50 {
		t.Errorf("got %d bytes", limit)
	}
}
