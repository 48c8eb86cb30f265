package device

import (
	"errors"
	"runtime"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

const mb = 1 << 20

func alloc(t *testing.T, d *Device, bytes int) *Block {
	t.Helper()
	b, err := d.Alloc(bytes)
	if err != nil {
		t.Fatal(err)
	}
	return b
}

// withPool runs a test on a fake clock, so that the pool tidies only when the test sleeps.
func withPool(t *testing.T, f *fake, test func(*testing.T, *Device)) {
	synctest.Test(t, func(t *testing.T) { test(t, New("FAKE", f)) })
}

func TestSizeClassesWasteAnEighthAtMost(t *testing.T) {
	for bytes := 0; bytes < 1<<40; bytes += 1 + bytes/37 {
		if size := sizeClass(bytes); size < max(bytes, 1) || size > bytes+max(64, bytes/8) || sizeClass(size) != size {
			t.Fatalf("%d bytes get %d", bytes, size)
		}
	}
}

func TestReleasedBlocksAreReused(t *testing.T) {
	withPool(t, &fake{memory: 100 * mb}, func(t *testing.T, d *Device) {
		first, other := alloc(t, d, mb), alloc(t, d, mb)
		buffer := first.Buffer
		first.Keep()
		other.Keep()
		first.Release()
		first.Release()
		if lent, idle := d.MemoryHeld(); lent != mb || idle != mb {
			t.Errorf("%d bytes are lent and %d idle, want %d of each", lent, idle, mb)
		}
		if alloc(t, d, mb-100).Buffer != buffer {
			t.Error("a similar size did not get the released buffer")
		}
		if fresh := alloc(t, d, mb).Buffer; fresh == buffer || fresh == other.Buffer {
			t.Error("a buffer was lent twice")
		}
	})
}

func TestUnreachableBlocksComeBack(t *testing.T) {
	for _, f := range []*fake{{memory: 1 << 40}, {memory: 20 * mb}, {memory: 1 << 40, really: 20 * mb}} {
		withPool(t, f, func(t *testing.T, d *Device) {
			live := alloc(t, d, 4*mb)
			live.Keep()
			for range 100 {
				b := alloc(t, d, 4*mb)
				if b.Buffer == live.Buffer {
					t.Fatal("a reachable block was taken back")
				}
				b.Keep()
			}
			if f.held > 2*leastBudget {
				t.Errorf("%d MB are held for 4 MB in use", f.held/mb)
			}
			runtime.KeepAlive(live)
		})
	}
}

func TestShortage(t *testing.T) {
	for _, f := range []*fake{{memory: 1e9}, {memory: 4e9, really: 1e9}} {
		withPool(t, f, func(t *testing.T, d *Device) {
			first := alloc(t, d, 600e6)
			for _, bytes := range []int{600e6, 1 << 62} {
				if _, err := d.Alloc(bytes); err == nil || !strings.Contains(err.Error(), "out of memory on FAKE") ||
					errors.Is(err, errRefused) != (bytes < f.memory && f.really > 0) {
					t.Errorf("%d bytes: got %v", bytes, err)
				}
			}
			first.Release()
			alloc(t, d, 800e6) // needs the room of the idle block
		})
	}
}

func TestAPoolLeftAloneHoldsOnlyWhatIsUsed(t *testing.T) {
	f := &fake{memory: 1 << 40}
	withPool(t, f, func(t *testing.T, d *Device) {
		live := alloc(t, d, mb)
		live.Keep()
		alloc(t, d, 2*mb).Release()
		alloc(t, d, 4*leastBudget).Keep()
		time.Sleep(4 * shelfLife)
		if lent, idle := d.MemoryHeld(); lent != mb || idle != 0 || f.held != mb {
			t.Errorf("%d bytes are lent, %d idle and %d held; want only %d", lent, idle, f.held, mb)
		}
		runtime.KeepAlive(live)
	})
}
