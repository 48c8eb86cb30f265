package schedule

import (
	"math/bits"

	"github.com/kiln-nb/kiln/internal/device"
)

const (
	deepestBlock = 1 << 10   // bytes of k at once: a strip of the left side this deep stays in the first cache
	packedBytes  = 256 << 10 // of the right side at once: it stays in the second cache, beside a block of sums
	tallestBlock = 256
	// A product with fewer multiplications than this is done by one thread.
	sharedProduct = 1 << 20
)

// A tiling cuts a matrix product into blocks for the caches, and those into tiles for the registers.
type tiling struct {
	lanes                 int // in one vector
	tileRows, tileColumns int
	rows, columns, depth  int // of a block
	down, across          int // how many blocks
}

func ceilDiv(a, b int) int { return (a + b - 1) / b }

// evenly returns the size of the parts when n is cut into that many, each a multiple of unit.
func evenly(n, parts, unit int) int { return ceilDiv(ceilDiv(n, unit), parts) * unit }

// tile makes each block's depth a multiple of run.
func tile(caps device.Caps, elemBytes, batch, m, n, k, run int) tiling {
	t := tiling{lanes: max(1, caps.VectorBytes/max(4, elemBytes))}
	mostVectors := max(1, caps.Registers/8)
	if caps.PaysPerLane {
		t.lanes, mostVectors = min(t.lanes, 1<<bits.Len(uint(n-1))), 1
	}
	needed := ceilDiv(n, t.lanes)
	vectors := ceilDiv(needed, ceilDiv(needed, mostVectors))
	t.tileColumns = vectors * t.lanes
	// A tile's sums, one row of the right side and one element of the left must all be in registers.
	t.tileRows = evenly(m, ceilDiv(m, min(12, (caps.Registers-vectors-1)/vectors)), 1)

	t.depth = evenly(k, ceilDiv(k*elemBytes, deepestBlock), run)
	t.down, t.across = ceilDiv(m, tallestBlock), ceilDiv(n, max(t.tileColumns, min(512, packedBytes/(t.depth*elemBytes))))
	cut := func() { t.rows, t.columns = evenly(m, t.down, t.tileRows), evenly(n, t.across, t.tileColumns) }
	for cut(); batch*m*n*k >= sharedProduct; cut() {
		tasks := batch * ceilDiv(m, t.rows) * ceilDiv(n, t.columns)
		if tasks%caps.Threads == 0 || tasks >= 8*caps.Threads {
			break
		}
		if t.columns > t.tileColumns && t.columns > t.rows {
			t.across++
		} else if t.rows > t.tileRows {
			t.down++
		} else {
			break
		}
	}
	t.down, t.across = ceilDiv(m, t.rows), ceilDiv(n, t.columns)
	return t
}
