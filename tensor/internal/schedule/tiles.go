package schedule

import (
	"math"

	"github.com/kiln-nb/kiln/internal/device"
)

const (
	deepestSlab  = 256 // a strip of the left side this deep stays in the first cache
	tallestBlock = 1024
	nearBytes    = 32 << 10   // a side this small stays in the first cache, however it lies
	farBytes     = 1024 << 10 // a side this large comes from beyond the second, and is worth fetching ahead
	fewLines     = 32         // with no more of them, packing the other side costs about as much as the product
	mostDots     = 4
	rowsAhead    = 8 // of the row being packed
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
	dots                      bool // lanes go along k
	lanes                     int  // in one vector
	tileRows, tileColumns     int
	rows, columns, depth      int // of a block
	down, across              int // how many blocks
	packsLeft, packsRight     bool
	fetchesLeft, fetchesRight bool // ahead of need
	work                      int
}

func (t *tiling) vectors() int { return t.tileColumns / t.lanes }

func ceilDiv(a, b int) int { return (a + b - 1) / b }

// evenly returns the size of the parts when n is cut into that many, each a multiple of unit.
func evenly(n, parts, unit int) int { return ceilDiv(ceilDiv(n, unit), parts) * unit }

// isEasierTransposed reports whether swapping the sides lets a large one be read as it lies, for the price of a scattered result.
func isEasierTransposed(left, right layout, k int) bool {
	suits := func(large, small layout) bool {
		return small.lines < large.lines && (small.lines == 1 || large.plain && small.lines <= fewLines && k >= 8*small.lines && large.lines >= 4*small.lines)
	}
	return !left.alongK && suits(left, right) || right.alongK && suits(right, left)
}

func tile(p problem) tiling {
	m, n := p.left.lines, p.right.lines
	t := tiling{lanes: max(1, p.VectorBytes/p.size)}
	isFar := func(f layout) bool { return f.plain && p.batch*f.lines*p.k*p.size > farBytes }
	if p.FullSpeed && p.left.alongK && p.left.run == 0 && n <= mostDots && n < t.lanes && (n == 1 || p.k >= 8*t.lanes) {
		t.dots, t.packsRight, t.fetchesLeft = true, !p.right.alongK, isFar(p.left)
		t.tileRows, t.tileColumns = min(m, 4, max(2, p.Registers/2/n-1)), n
		t.depth = evenly(p.k, ceilDiv(p.k*n*p.size, nearBytes), 4*t.lanes)
		t.work = p.batch * m * p.k * (1 + n) * p.size / 8
		t.cut(p, 256, n)
		return t
	}
	t.shape(p)
	liesNear := func(f layout) bool {
		return f.plain && max(f.kStep, -f.kStep)*p.size*min(p.k, deepestSlab) <= 2*nearBytes
	}
	loadable := p.right.plain && (p.right.lineStep == 1 || t.lanes == 1)
	streams := loadable && !liesNear(p.right) && m <= 2*fewLines
	t.packsLeft = !liesNear(p.left)
	t.packsRight = !loadable || !streams && (!liesNear(p.right) || m > 2*fewLines && n%t.lanes != 0)
	t.fetchesLeft = p.left.alongK && isFar(p.left) && m > 2*fewLines && p.k*p.size > 256
	t.fetchesRight = isFar(p.right) && (streams || t.packsRight)

	deepest := deepestSlab
	if streams {
		deepest = min(64, max(16, 2*m))
	} else if narrow := t.tileColumns * p.size; n <= t.tileColumns && p.left.alongK && !t.packsLeft {
		deepest = max(deepest, 64<<10/max(64, narrow))
	}
	t.depth = evenly(p.k, ceilDiv(p.k, deepest), max(1, p.left.run))
	// The panels stay in the second cache, which is larger on chips with wider vectors.
	panelBytes := min(512, max(256, 8*p.VectorBytes)) << 10
	tallest := tallestBlock
	if t.packsLeft && !p.left.alongK {
		tallest = 256
	}
	widest := panelBytes / (t.depth * p.size)
	if p.k > t.depth {
		widest = min(widest, 4<<10)
	}
	t.work = p.batch * (ceilDiv(m, t.tileRows)*t.tileRows*ceilDiv(n, t.lanes)*(p.k+4)*4 + (m+n)*p.k*p.size/8)
	t.cut(p, tallest, widest)
	return t
}

// shape chooses the tile that covers the result in the fewest cycles, by a rough count of them.
func (t *tiling) shape(p problem) {
	m, n := p.left.lines, p.right.lines
	mostRows, mostVectors := 8, 8 // more rows would evict each other, if they lie a power of two apart
	switch {
	case p.PaysPerLane:
		t.lanes, mostRows, mostVectors = min(t.lanes, ceilPower(n)), 12, 1
	case n*p.size < 16:
		t.lanes = 1
	default:
		t.lanes = min(t.lanes, floorPower(n))
	}
	least := math.MaxInt
	for vectors := 1; vectors <= min(mostVectors, ceilDiv(n, t.lanes)); vectors++ {
		// A tile's sums, one row of the right side and one element of the left must all be in registers.
		for rows := 1; rows <= min(m, mostRows, (p.Registers-vectors-2)/vectors); rows++ {
			// It takes about eight sums to hide the wait for each one's last result.
			turn := 8*max(8, rows*vectors) + 4*vectors + rows + 4
			if cost := turn * ceilDiv(m, rows) * ceilDiv(n, vectors*t.lanes); cost < least {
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
	price := func(packs bool, f layout) float64 {
		if packs {
			return 12
		}
		return 4
	}
	rowPrice, columnPrice := price(t.packsLeft, p.left), price(t.packsRight, p.right)
	fewestDown := ceilDiv(m, tallest)
	fewestAcross := ceilDiv(ceilDiv(n, t.tileColumns), max(1, widest/t.tileColumns))
	least := math.Inf(1)
	for down := fewestDown; down < fewestDown+2*threads; down++ {
		for across := fewestAcross; across < fewestAcross+2*threads; across++ {
			rows, columns := evenly(m, down, t.tileRows), evenly(n, across, t.tileColumns)
			tasks := p.batch * ceilDiv(m, rows) * ceilDiv(n, columns)
			rounds := float64(ceilDiv(tasks, threads))
			if threads > 1 {
				rounds += 1.0 / 16 // threads differ in speed, which small tasks even out
			}
			if cost := rounds * (float64(rows*columns) + rowPrice*float64(rows) + columnPrice*float64(columns)); cost < least {
				least, t.rows, t.columns = cost, rows, columns
			}
		}
	}
	t.down, t.across = ceilDiv(m, t.rows), ceilDiv(n, t.columns)
}
