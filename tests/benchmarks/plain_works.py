"""Plain Go as a newcomer would write it in a cell, with no annotation."""

from dataclasses import dataclass


@dataclass(frozen=True)
class PlainWork:
    name: str  # with a place for n
    sizes: tuple[int, ...]  # values of n, rising
    go: str  # declares run(n int), which returns a number; or, for a cell's own loop, computes answer from n
    python: str = ""  # defines run(n). Without it the peer is go build.


FLOAT_LOOP = """
answer := 0.0
for i := 0; i < n; i++ {
	x := (float64(i) + 0.5) / float64(n)
	answer += 4 / (1 + x*x)
}"""

SIEVE = """
composite := make([]bool, n+1)
answer := 0
for i := 2; i <= n; i++ {
	if composite[i] {
		continue
	}
	answer++
	for j := i * i; j <= n; j += i {
		composite[j] = true
	}
}"""

FIB = """
func fib(n int) int {
	if n < 2 {
		return n
	}
	return fib(n-1) + fib(n-2)
}
func run(n int) int { return fib(n) }"""

NBODY = """
type Body struct{ X, Y, Z, VX, VY, VZ, Mass float64 }

func advance(bodies []Body, dt float64) {
	for i := range bodies {
		a := &bodies[i]
		for j := i + 1; j < len(bodies); j++ {
			b := &bodies[j]
			dx, dy, dz := a.X-b.X, a.Y-b.Y, a.Z-b.Z
			square := dx*dx + dy*dy + dz*dz + 0.01
			pull := dt / (square * math.Sqrt(square))
			a.VX -= dx * b.Mass * pull
			a.VY -= dy * b.Mass * pull
			a.VZ -= dz * b.Mass * pull
			b.VX += dx * a.Mass * pull
			b.VY += dy * a.Mass * pull
			b.VZ += dz * a.Mass * pull
		}
	}
	for i := range bodies {
		b := &bodies[i]
		b.X += dt * b.VX
		b.Y += dt * b.VY
		b.Z += dt * b.VZ
	}
}

func run(n int) float64 {
	bodies := make([]Body, 16)
	for i := range bodies {
		bodies[i] = Body{X: float64(i % 4), Y: float64(i / 4), Z: float64(i % 3), Mass: 1 + float64(i)/16}
	}
	for range n {
		advance(bodies, 1e-5)
	}
	energy := 0.0
	for _, b := range bodies {
		energy += b.Mass * (b.VX*b.VX + b.VY*b.VY + b.VZ*b.VZ) / 2
	}
	return energy
}"""

COMPILED_WORKS = [
    PlainWork("Float loop, {:,} turns", (10**4, 10**6, 10**7), f"func run(n int) float64 {{{FLOAT_LOOP}\nreturn answer\n}}"),
    PlainWork("Sieve to {:,}", (10**4, 500_000, 5_000_000), f"func run(n int) int {{{SIEVE}\nreturn answer\n}}"),
    PlainWork("Recursive fib({})", (15, 27, 32), FIB),
    PlainWork("n-body on a slice of 16 structs, {:,} steps", (10, 2000, 20_000), NBODY),
]

# Each run is a new cell, which must get hot again, so these are as long as a loop that one would wait for.
CELL_LOOPS = [
    PlainWork("Float loop at a cell's top level, {:,} turns", (10**4, 3 * 10**6, 3 * 10**7, 2 * 10**8), FLOAT_LOOP),
    PlainWork("Sieve at a cell's top level, to {:,}", (10**4, 10**6, 10**7, 5 * 10**7), SIEVE),
]

WORD_COUNT = PlainWork(
    "Word count, {:,} words",
    (1000, 100_000),
    """
var text string

func run(n int) int {
	if len(text) != 6*n {
		var words strings.Builder
		for i := range n {
			fmt.Fprintf(&words, "W%04d ", i*i%9973)
		}
		text = words.String()
	}
	counts := map[string]int{}
	for _, word := range strings.Fields(text) {
		counts[strings.ToLower(word)]++
	}
	squares := 0
	for _, count := range counts {
		squares += count * count
	}
	return squares
}""",
    """
text = ""

def run(n):
    global text
    if len(text) != 6 * n:
        text = "".join(f"W{i * i % 9973:04d} " for i in range(n))
    counts = {}
    for word in text.split():
        word = word.lower()
        counts[word] = counts.get(word, 0) + 1
    return sum(count * count for count in counts.values())""",
)

TREE = PlainWork(
    "Building and walking a tree of interfaces, depth {}",
    (6, 15),
    """
type Node interface{ Value() int }
type Leaf struct{ n int }
type Sum struct{ left, right Node }
type Product struct{ left, right Node }

func (l *Leaf) Value() int    { return l.n }
func (s *Sum) Value() int     { return s.left.Value() + s.right.Value() }
func (p *Product) Value() int { return p.left.Value() * p.right.Value() % 10007 }

func build(depth, n int) Node {
	if depth == 0 {
		return &Leaf{n}
	}
	left, right := build(depth-1, 2*n), build(depth-1, 2*n+1)
	if n%3 == 0 {
		return &Product{left, right}
	}
	return &Sum{left, right}
}

func run(n int) int { return build(n, 1).Value() }""",
    """
class Leaf:
    __slots__ = ("n",)
    def __init__(self, n): self.n = n
    def value(self): return self.n

class Pair:
    __slots__ = ("left", "right")
    def __init__(self, left, right): self.left, self.right = left, right

class Sum(Pair):
    __slots__ = ()
    def value(self): return self.left.value() + self.right.value()

class Product(Pair):
    __slots__ = ()
    def value(self): return self.left.value() * self.right.value() % 10007

def build(depth, n):
    if depth == 0:
        return Leaf(n)
    left, right = build(depth - 1, 2 * n), build(depth - 1, 2 * n + 1)
    return Product(left, right) if n % 3 == 0 else Sum(left, right)

run = lambda n: build(n, 1).value()""",
)

SORT_IN_PYTHON = """
from functools import cmp_to_key

def run(n):
    scores = [i * 7919 * i % 1000003 for i in range(n)]
    order = sorted(range(n), key={})
    return sum(place * scores[i] for place, i in enumerate(order))"""

SORT_IN_GO = """
func run(n int) int {
	scores, order := make([]int, n), make([]int, n)
	for i := range n {
		scores[i], order[i] = i*7919*i%1000003, i
	}
	sort.Slice(order, func(a, b int) bool { return scores[order[a]] < scores[order[b]] })
	sum := 0
	for place, i := range order {
		sum += place * scores[i]
	}
	return sum
}"""

INTERPRETED_WORKS = [
    WORD_COUNT,
    TREE,
    PlainWork("Sort of {:,} with a closure, against a key", (200, 20_000), SORT_IN_GO, SORT_IN_PYTHON.format("lambda i: scores[i]")),
    PlainWork(
        "Sort of {:,} with a closure, against a comparison",
        (200, 20_000),
        SORT_IN_GO,
        SORT_IN_PYTHON.format("cmp_to_key(lambda i, j: scores[i] - scores[j])"),
    ),
]
