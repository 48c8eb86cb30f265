package storage

import (
	"errors"
	"os"
	"runtime"
	"runtime/debug"
	"testing"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/kiln-nb/kiln/internal/device"
	"github.com/kiln-nb/kiln/internal/fields/storage/internal/trial"
	"github.com/kiln-nb/kiln/internal/host"
	"github.com/kiln-nb/kiln/internal/ints"
	"github.com/kiln-nb/kiln/internal/ir"
)

// resident returns how much of a reservation has pages, or -1 if it is no longer mapped.
func resident(data []byte) (bytes int) {
	states := make([]byte, ints.CeilDiv(len(data), os.Getpagesize()))
	if _, _, errno := unix.Syscall(unix.SYS_MINCORE, uintptr(unsafe.Pointer(&data[0])), uintptr(len(data)), uintptr(unsafe.Pointer(&states[0]))); errno != 0 {
		return -1
	}
	for _, state := range states {
		bytes += int(state&1) * os.Getpagesize()
	}
	return bytes
}

func TestDeactivationGivesPagesBack(t *testing.T) {
	const cells = 4 << 20
	for name, node := range map[string]*Node{
		"small blocks": Root().Child(Pointer, 0, []int{1 << 20}).Child(Dense, 0, []int{64}),
		"large blocks": Root().Child(Pointer, 0, []int{1 << 10}).Child(Dense, 0, []int{1 << 16}),
		"masks":        Root().Child(Pointer, 0, []int{1 << 16}).Child(Bitmasked, 0, []int{1 << 10}),
		"one mask":     Root().Child(Bitmasked, 0, []int{1 << 26}),
		"a list":       Root().Child(Dynamic, 0, []int{1 << 26}),
	} {
		f := placeInt32(node)
		for _, atOnce := range []bool{false, true} {
			for i := 0; i < cells; i += 64 {
				set(f, 1, i)
			}
			pages, bytes := resident(f.Memory().data), f.Bytes()
			if min(pages, bytes) < cells || max(pages, bytes) > 3*4*cells {
				t.Errorf("%s: %d cells take %d bytes, and Bytes says %d", name, cells, pages, bytes)
			}
			for i := 0; i < cells && !atOnce; i += 64 {
				f.Deactivate([]int{i})
			}
			if atOnce {
				f.DeactivateAll()
			}
			if left := resident(f.Memory().data); left > pages/5 || f.Bytes() > bytes/100 {
				t.Errorf("%s: %d of %d bytes are left, and Bytes says %d", name, left, pages, f.Bytes())
			}
			checkAllFree(t, f.Memory())
		}
	}
}

func TestALaunchGrowsATreeUpToTheMemoryLimit(t *testing.T) {
	const room, blocks = 32 << 20, 1 << 16
	trial.OnDevices(t, func(t *testing.T, d *device.Device) {
		debug.FreeOSMemory()
		limit := host.Measure().Total() + room
		defer debug.SetMemoryLimit(debug.SetMemoryLimit(int64(limit)))
		// One cell is written in each block, which takes a page whatever its size.
		activate := func(f *Field, turns, cells int) error {
			return launch(f, trial.Compile(t, d, everyTask(f, turns, func(b *ir.Builder, e *Emitter, cell func(*Field, ...*ir.Value) Cell, i *ir.Value) {
				e.Write(cell(f, b.With(ir.Mul, i, int64(cells))), int32Part, e.int32(1), contended)
			})), 2)
		}
		field := func(cells int) *Field {
			return placeInt32(Root().Child(Pointer, 0, []int{blocks}).Child(Dense, 0, []int{cells}))
		}
		if thin := field(room / 4); activate(thin, 4, room/4) != nil || at(thin, 3*room/4) != 1 {
			t.Error("blocks were refused for the parts that are never touched")
		}

		cells := os.Getpagesize() / 4
		f := field(cells)
		defer f.DeactivateAll()
		if fault, ok := errors.AsType[*device.Fault](activate(f, blocks, cells)); !ok || fault.Number != 7 {
			t.Fatalf("got the fault %v", fault)
		}
		if taken, total := resident(f.Memory().data), host.Measure().Total(); taken < room/4 || total > limit {
			t.Errorf("the tree took %d bytes, and the process %d of %d", taken, total, limit)
		}
	})
}

func TestAnUnreachableTreeIsFreed(t *testing.T) {
	for _, withPointer := range []bool{false, true} {
		f := placeInt32(Root().Child(Pointer, 0, []int{1 << 10}).Child(Dense, 0, []int{1 << 12}))
		set(f, 1, 0)
		p, layout, data := new(int32), f.mustLayout(), f.Memory().data
		if withPointer {
			p = (*int32)(f.Ptr([]int{5}))
		}
		for tries := 0; resident(data) > 0; tries++ {
			if runtime.GC(); tries == 1000 {
				t.Fatal("its memory is still there")
			}
			time.Sleep(time.Millisecond)
		}
		*p = 3 // must not crash
		runtime.KeepAlive(layout)
	}
}
