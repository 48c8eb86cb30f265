package schedule

import (
	"math"

	"github.com/kiln-nb/kiln/internal/device"
	"github.com/kiln-nb/kiln/internal/ints"
	"github.com/kiln-nb/kiln/internal/ir"
)

const (
	deepestSlab  = 256 // a strip of the left side this deep stays in the first cache
	tallestTile  = 8   // more rows would evict each other, if they lie a power of two apart
	tallestBlock = 1024
	widestBlock  = 4096
	nearBytes    = 64 << 10 // a slab that spans no more is read as quickly where it lies as from a packed copy
	farBytes     = 1 << 20  // a side this large comes from beyond the second cache, and is worth fetching ahead
	// With so few lines on one side, packing the other would cost about as much as the product.
	fewLines = 32
	mostDots = 4
	// A product with less work than this is done by one thread.
	sharedWork = 1 << 17
)

// A problem is what a tiling depends on.
type problem struct {
	device.Caps
	size        int // of an element
	batch, k    int
	left, right layout
}

// A tiling cuts a matrix product into blocks for the caches, and those into tiles for the registers.
// Only dots and depth bear on the order of a sum, and they do not depend on the number of threads.
type tiling struct {
	dots                  bool // lanes go along k
	lanes                 int  // in one vector
	tileRows, tileColumns int
	rows, columns, depth  int // of a block
	down, across          int // how many blocks
	work                  int

	packsLeft, packsRight bool
	packedRows            int // at once, of a left side that lies by column
	// A tile's loop may ask ahead for the next strip, the next slab, its own earlier sums, and its place in the result.
	fetchesLeft, fetchesRight, fetchesSums, fetchesResult bool
}

func (t *tiling) vectors() int { return t.tileColumns / t.lanes }

// evenly returns the size of the parts when n is cut into that many, each a multiple of unit.
func evenly(n, parts, unit int) int { return ints.CeilDiv(ints.CeilDiv(n, unit), parts) * unit }

// isEasierTransposed reports whether swapping the sides lets a large one be read as it lies, for the price of a scattered result.
func isEasierTransposed(left, right layout, k int) bool {
	suits := func(large, small layout) bool {
		if small.lines == 1 {
			return large.lines > 1
		}
		return large.plain && small.lines <= min(fewLines, k/8, large.lines/4)
	}
	return !left.alongK && suits(left, right) || right.alongK && suits(right, left)
}

func tile(p problem) tiling {
	m, n := p.left.lines, p.right.lines
	t := tiling{lanes: max(1, p.VectorBytes/p.size)}
	if p.FullSpeed && p.left.alongK && p.left.run == 0 && n <= mostDots && n < t.lanes && (n == 1 || p.k >= 8*t.lanes) {
		t.dots, t.packsRight = true, !p.right.alongK
		t.tileRows, t.tileColumns = min(m, tallestTile, max(2, p.Registers/2/n-1)), n
		t.depth = evenly(p.k, ints.CeilDiv(p.k*n*p.size, nearBytes/2), 4*t.lanes)
		t.work = p.batch * m * p.k * (1 + n) * p.size / 8
		t.cut(p, tallestBlock/4, n)
		return t
	}
	t.shape(p)
	t.depth = evenly(p.k, ints.CeilDiv(p.k, t.route(p)), max(1, p.left.run))
	t.work = p.batch * (evenly(m, 1, t.tileRows)*ints.CeilDiv(n, t.lanes)*(p.k+4)*4 + (m+n)*p.k*p.size/8)
	// The panels take half of the second cache, which is larger on chips with the widest vectors.
	panelBytes := min(512, max(256, 8*p.VectorBytes)) << 10
	t.cut(p, tallestBlock, min(widestBlock, panelBytes/(t.depth*p.size)))
	t.packedRows = min(t.rows, 16*t.tileRows)
	t.fetchesSums = p.FullSpeed && p.k > t.depth && t.rows*t.columns*p.size > farBytes/4
	// Only a large tile's loop has cycles to spare for that.
	t.fetchesResult = p.FullSpeed && p.k <= t.depth && p.k >= 32 && t.tileRows*t.vectors() >= 16 && p.batch*m*n*p.size >= farBytes/2
	return t
}

// route decides how each side reaches the tiles, and returns the depth of slab that suits that.
func (t *tiling) route(p problem) (deepest int) {
	m, n := p.left.lines, p.right.lines
	liesNear := func(f layout) bool { return max(f.kStep, -f.kStep)*p.size*min(p.k, deepestSlab) <= nearBytes }
	loadable := p.right.plain && (p.right.lineStep == 1 || t.lanes == 1)
	short := m <= 2*fewLines
	streams := loadable && short && !liesNear(p.right)
	t.packsLeft = !p.left.plain && !p.left.pieced || !liesNear(p.left)
	// Loads that straddle cache lines are slower, which only many strips make up for.
	t.packsRight = !loadable || !short && (!liesNear(p.right) || n%t.lanes != 0)
	t.fetchesLeft = p.left.far && p.left.alongK && !short && p.k*p.size > 4*ir.ScratchAlignment
	t.fetchesRight = p.right.far && m > t.tileRows && m <= 8*fewLines && (streams || t.packsRight)
	switch {
	case streams: // few enough rows for the processor to follow, and for them not to evict each other
		return min(32, max(8, 4*m))
	case t.fetchesRight: // the cache holds two slabs, and the first comes unfetched
		return deepestSlab / 2
	case n <= t.tileColumns && p.left.plain && p.left.alongK: // a strip is read once, so it need not stay
		return max(deepestSlab, nearBytes/max(ir.ScratchAlignment, t.tileColumns*p.size))
	}
	return deepestSlab
}

// shape chooses the tile that covers the result in the fewest cycles, by a rough count of them.
func (t *tiling) shape(p problem) {
	m, n := p.left.lines, p.right.lines
	mostRows, mostVectors := tallestTile, 8
	switch {
	case p.PaysPerLane:
		t.lanes, mostRows, mostVectors = min(t.lanes, ceilPower(n)), 12, 1
	case n*p.size < 16:
		t.lanes = 1
	default:
		t.lanes = min(t.lanes, floorPower(n))
	}
	least := math.MaxInt
	for vectors := 1; vectors <= min(mostVectors, ints.CeilDiv(n, t.lanes)); vectors++ {
		// A tile's sums, one row of the right side and one element of the left must all be in registers.
		for rows := 1; rows <= min(m, mostRows, (p.Registers-vectors-2)/vectors); rows++ {
			// It takes about eight sums to hide the wait for each one's last result.
			turn := 8*max(8, rows*vectors) + 4*vectors + rows + 4
			if cost := turn * ints.CeilDiv(m, rows) * ints.CeilDiv(n, vectors*t.lanes); cost < least {
				least, t.tileRows, t.tileColumns = cost, rows, vectors*t.lanes
			}
		}
	}
}

// cut chooses the blocks with which the last thread finishes soonest.
func (t *tiling) cut(p problem, tallest, widest int) {
	m, n, threads := p.left.lines, p.right.lines, p.Threads
	if t.work < sharedWork {
		threads = 1
	}
	// Bringing a line into a block costs about as much as multiplying it by so many others.
	price := func(packs bool) float64 {
		if packs {
			return 12
		}
		return 4
	}
	rowPrice, columnPrice := price(t.packsLeft), price(t.packsRight)
	fewestDown := ints.CeilDiv(m, tallest)
	fewestAcross := ints.CeilDiv(ints.CeilDiv(n, t.tileColumns), max(1, widest/t.tileColumns))
	least := math.Inf(1)
	for down := fewestDown; down < fewestDown+2*threads; down++ {
		for across := fewestAcross; across < fewestAcross+2*threads; across++ {
			rows, columns := evenly(m, down, t.tileRows), evenly(n, across, t.tileColumns)
			tasks := p.batch * ints.CeilDiv(m, rows) * ints.CeilDiv(n, columns)
			rounds := float64(ints.CeilDiv(tasks, threads))
			if threads > 1 {
				rounds += 1.0 / 16 // threads differ in speed, which small tasks even out
			}
			if cost := rounds * (float64(rows*columns) + rowPrice*float64(rows) + columnPrice*float64(columns)); cost < least {
				least, t.rows, t.columns = cost, rows, columns
			}
		}
	}
	t.down, t.across = ints.CeilDiv(m, t.rows), ints.CeilDiv(n, t.columns)
}
