package storage

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"unsafe"

	"github.com/kiln-nb/kiln/internal/device"
	"github.com/kiln-nb/kiln/internal/device/devicetest"
	"github.com/kiln-nb/kiln/internal/fields/storage/internal/trial"
	"github.com/kiln-nb/kiln/internal/ir"
)

const scriptLength = 40

// launch lends a field's memory, as the first buffer, to one launch.
func launch(f *Field, run trial.Launcher, tasks int, others ...device.Buffer) error {
	buffer, err := f.Memory().Lend(true)
	if err != nil {
		return err
	}
	defer f.Memory().Settle()
	return run(tasks, append([]device.Buffer{buffer}, others...)...)
}

func int64Of(b *ir.Builder, n int) *ir.Value { return b.Word(ir.Scalar(ir.Int64), uint64(n)) }

// scriptKernel follows a script of operations in order. Each is a verb, a value that is replaced by the result, and an index.
func scriptKernel(s *subject, race Race) *ir.Kernel {
	b := ir.NewBuilder("script")
	tree, script, e := b.Argument(ir.Mixed), b.Argument(ir.Int64), NewEmitter(b, 0)
	l, part := s.mustLayout(), Part{Kind: s.kind}
	b.For(b.Index(0), b.Index(scriptLength*(2+len(s.shape))), 2+len(s.shape), func(at *ir.Value) {
		word := func(n int) *ir.Value { return b.With(ir.Add, at, int64(n)) }
		verb, x, c := b.Load(script, at), b.Cast(b.Load(script, word(1)), s.kind), Cell{Layout: l, Buffer: tree}
		for axis := range s.shape {
			c.Index = append(c.Index, b.Load(script, word(2+axis)))
		}
		b.Store(script, word(1), int64Of(b, 0))
		answer := func(v *ir.Value) { b.Store(script, word(1), b.Cast(v, ir.Int64)) }
		when := func(n int64, do func()) { b.If(b.With(ir.Eq, verb, n), do, nil) }
		e.Read(c, part) // what this finds must not mislead the accesses after it
		when(doWrite, func() { e.Write(c, part, x, race) })
		when(doAdd, func() { answer(e.Update(ir.Add, c, part, x, race)) })
		when(doRead, func() { answer(e.Read(c, part)) })
		when(doActive, func() { answer(e.IsActive(c)) })
		when(doDeactivate, func() { e.Deactivate(c) })
		if last := len(s.shape) - 1; l.IsList {
			list := Cell{l, tree, c.Index[:last:last]}
			when(doLen, func() { answer(e.Len(list)) })
			when(doAppend, func() {
				position := e.Append(list, race)
				answer(position)
				b.If(b.With(ir.Lt, position, int64(s.shape[last])), func() { e.Write(Cell{l, tree, append(list.Index, position)}, part, x, race) }, nil)
			})
		}
	})
	return b.Kernel()
}

func (s *subject) follow(t *testing.T, run trial.Launcher, script []operation) (results []int32) {
	var words []int
	for _, o := range script {
		words = append(append(words, o.verb, int(o.x)), o.index...)
	}
	if err := launch(s.Field, run, 1, trial.Buffer(words)); err != nil {
		t.Fatal(err)
	}
	for o := range slices.Chunk(words, 2+len(s.shape)) {
		results = append(results, int32(o[1]))
	}
	return results
}

// visitKernel numbers the active cells in the order of its visit. In each it deactivates what holds 1, and otherwise adds 1.
func visitKernel(s *subject, lanes bool) *ir.Kernel {
	b := ir.NewBuilder("visit")
	tree, list, order, e := b.Argument(ir.Mixed), b.Argument(ir.Mixed), b.Argument(ir.Int32), NewEmitter(b, 0)
	l, part, race := s.mustLayout(), Part{Kind: s.kind}, Race{lanes, lanes}
	visit := func(block *ir.Value) {
		e.Visit(l, list, block, lanes, func(index []*ir.Value) {
			n, c, one := int64Of(b, 0), Cell{l, tree, index}, b.Word(ir.Scalar(s.kind), 1)
			for axis, i := range index {
				n = b.Add(b.With(ir.Mul, n, int64(s.shape[axis])), i)
			}
			turn := b.Atomic(ir.Add, order, b.Index(product(s.shape)), e.int32(1))
			b.Store(order, b.Convert(n, ir.Index), b.With(ir.Add, turn, 1))
			if !lanes {
				b.If(b.Op(ir.Eq, e.Read(c, part), one), func() { e.Deactivate(c) }, func() { e.Update(ir.Add, c, part, one, race) })
				return
			}
			e.Write(c, part, b.Add(e.Read(c, part), one), race)
		})
	}
	if lanes {
		visit(b.Task())
	} else {
		b.For(b.Index(0), b.Convert(b.Load(order, b.Index(product(s.shape)+1)), ir.Index), 1, visit)
	}
	return b.Kernel()
}

func (s *subject) indices() (all [][]int) {
	for index := range s.Indices() {
		all = append(all, slices.Clone(index))
	}
	return all
}

func (m *model) visit(t *testing.T, d *device.Device, s *subject, lanes bool) {
	before, every := s.indices(), s.everyIndex()
	list, blocks := s.Survey()
	order, tasks := append(make([]int32, len(every)+1), int32(blocks)), 1
	if lanes {
		tasks = blocks
	}
	buffer, _ := list.Lend(false)
	if err := launch(s.Field, trial.Compile(t, d, visitKernel(s, lanes)), tasks, buffer, trial.Buffer(order)); err != nil {
		t.Fatal(err)
	}
	if visited := int(order[len(every)]); visited != len(before) {
		t.Fatalf("visited %d cells, want %d", visited, len(before))
	}
	for turn, index := range before {
		n, _ := slices.BinarySearchFunc(every, index, slices.Compare)
		if order[n] == 0 || !lanes && int(order[n]) != turn+1 {
			t.Fatalf("cell %v had turn %d, want %d", index, order[n], turn+1)
		}
		if !lanes && m.apply(s, operation{doRead, index, 0}) == 1 {
			m.apply(s, operation{doDeactivate, index, 0})
		} else {
			m.apply(s, operation{doAdd, index, 1})
		}
	}
}

// compare checks all of a field's cells against the model.
func (m *model) compare(t *testing.T, s *subject) {
	t.Helper()
	var active [][]int
	every, size := s.everyIndex(), s.kind.Size()
	values := make([]byte, len(every)*size+8)
	s.CopyOut("Values", values[:len(every)*size])
	for n, index := range every {
		var word uint64
		move(unsafe.Pointer(&word), pointer(values, n*size), size)
		if want := m.apply(s, operation{doRead, index, 0}); int32(s.kind.Wrap(word)) != want {
			t.Fatalf("field %d has %d at %v, want %d", s.id, int32(s.kind.Wrap(word)), index, want)
		}
		if m.apply(s, operation{doActive, index, 0}) == 1 {
			active = append(active, index)
		}
	}
	if got := slices.SortedFunc(slices.Values(s.indices()), slices.Compare); fmt.Sprint(got) != fmt.Sprint(active) {
		t.Fatalf("field %d has the active cells %v, want %v", s.id, got, active)
	}
}

// checkAllFree checks that each block is in its pool once, and that nothing but the header and the stacks is not zero.
func checkAllFree(t *testing.T, m *Memory) {
	t.Helper()
	fixed := roundUp(m.start+m.root.cellSize, unit)
	unaccounted, seen := m.top()-fixed, map[int32]bool{}
	for pool, units := range m.pools {
		stack := m.freeBlocks(pool)
		unaccounted -= len(stack)*units*unit + max(0, 8*cap(stack)-unit)
		for _, block := range stack {
			if seen[block] || !isZero(m.data[int(block)*unit:][:units*unit]) {
				t.Fatalf("the free block %d is listed twice, or is not zero", block)
			}
			seen[block] = true
		}
	}
	if unaccounted != 0 || !isZero(m.data[:unit]) {
		t.Fatalf("%d bytes are lost, and the first are %v", unaccounted, m.data[:unit])
	}
}

// exercise works on a random tree from Go and, unless d is nil, from kernels.
func exercise(t *testing.T, seed uint64, d *device.Device) {
	random := rand.New(rand.NewPCG(seed, 0))
	subjects, m := randomTree(random), &model{map[string]int32{}, map[string]bool{}, map[string]int{}}
	defer func() {
		if t.Failed() {
			t.Log("seed", seed, subjects[0].tree.text)
		}
	}()
	star := slices.MaxFunc(subjects, func(a, b *subject) int { return a.innermost() - b.innermost() })
	if seed%2 == 0 {
		star = subjects[random.IntN(len(subjects))]
	}
	var run trial.Launcher
	if racing := random.IntN(2) == 0; d != nil {
		run = trial.Compile(t, d, scriptKernel(star, Race{racing, racing}))
	}
	for round := range 12 {
		s := subjects[random.IntN(len(subjects))]
		if round%2 == 1 {
			s = star
		}
		script, got := make([]operation, scriptLength), []int32(nil)
		for i := range script {
			script[i] = s.randomOperation(random)
		}
		if d != nil && round%2 == 1 {
			got = s.follow(t, run, script)
		} else {
			if round == 4 {
				_, _ = s.Memory().Lend(true) // as while another goroutine's kernel runs
			}
			for _, o := range script {
				got = append(got, s.apply(o))
			}
			if round == 4 {
				s.Memory().Settle()
			}
		}
		for i, o := range script {
			if want := m.apply(s, o); got[i] != want {
				t.Fatalf("round %d, field %d: %v gave %d, want %d", round, s.id, o, got[i], want)
			}
		}
		if fill := uint64(round % 4); round%5 == 3 {
			s.Fill(unsafe.Pointer(&fill))
			for _, index := range s.indices() {
				m.apply(s, operation{doWrite, index, int32(fill)})
			}
		}
	}
	if d != nil && star.innermost() >= 0 {
		m.visit(t, d, star, true)
		m.visit(t, d, star, false)
	}
	for _, s := range subjects {
		m.compare(t, s)
	}
	for _, s := range subjects {
		if s.innermost() >= 0 && seed%3 == 0 {
			s.DeactivateAll()
		} else if s.innermost() >= 0 {
			for index := range s.Indices() {
				s.Deactivate(index)
			}
		}
	}
	if memory := star.Memory(); memory.heap != nil {
		checkAllFree(t, memory)
	}
}

func TestRandomTreesFromGo(t *testing.T) {
	for seed := range devicetest.Sample[uint64](80, 600) {
		exercise(t, seed, nil)
	}
}

func TestRandomTreesFromKernels(t *testing.T) {
	trial.OnDevices(t, func(t *testing.T, d *device.Device) {
		for seed := range devicetest.Sample(map[string]uint64{"GO": 45, "CPU": 6}, map[string]uint64{"GO": 350, "CPU": 40})[d.Name] {
			exercise(t, 1000+seed, d)
		}
	})
}
