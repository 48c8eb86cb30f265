package dist

import (
	"errors"
	"fmt"
	"iter"
	"maps"
	"math"
	"os"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/kiln-nb/kiln/internal/interrupt"
	"github.com/kiln-nb/kiln/internal/mpi"
	"github.com/kiln-nb/kiln/internal/mpi/mpitest"
	"github.com/kiln-nb/kiln/tensor"
	"github.com/kiln-nb/kiln/tensor/field"
	"github.com/kiln-nb/kiln/tensor/nn"
	"github.com/kiln-nb/kiln/tensor/optim"
)

// The tests named TestRanks hold on any number of ranks. They run on one as usual, and TestUnderMPI starts them on several.

func TestMain(m *testing.M) {
	Size() // before any device counts its threads
	status := m.Run()
	if status != 0 {
		mpi.Abort(status)
	}
	Finish()
	os.Exit(status)
}

// underMPI runs this program's tests that match a pattern.
func underMPI(t *testing.T, ranks int, pattern string, env ...string) (output string, err error) {
	cmd := mpitest.Command(t, "-n", fmt.Sprint(ranks), os.Args[0], "-test.v", "-test.run", pattern)
	cmd.Env = append(os.Environ(), env...)
	text, err := cmd.CombinedOutput()
	return string(text), err
}

func TestUnderMPI(t *testing.T) {
	for ranks, pattern := range map[int]string{2: "^Test(Ranks|TwoRanks)", 3: "^TestRanks"} {
		output, err := underMPI(t, ranks, pattern, "KILN_THREADS=", "GOMAXPROCS=")
		if err != nil || strings.Contains(output, "SKIP") || !strings.Contains(output, fmt.Sprintf("rank %d of %d", ranks-1, ranks)) {
			t.Errorf("on %d ranks: %v\n%s", ranks, err, output)
		}
	}
}

func TestMissingLibraryIsAnError(t *testing.T) {
	if output, err := underMPI(t, 2, "^TestRanks", "KILN_LIBRARY_PATH=only"); err == nil || !strings.Contains(output, "was not found; install it") {
		t.Errorf("%v\n%s", err, output)
	}
}

func needSeveral(t *testing.T) {
	if Size() == 1 {
		t.Skip("TestUnderMPI runs it")
	}
}

func failure(f func()) (err error) {
	defer func() { err, _ = recover().(error) }()
	f()
	return nil
}

func expectFailure(t *testing.T, want string, f func()) {
	t.Helper()
	if err := failure(f); err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got %v, want an error with %q", err, want)
	}
}

func expectClose(t *testing.T, what string, got, want *tensor.Tensor, tolerance float64) {
	t.Helper()
	near := func(a, b float64) bool { return math.Abs(a-b) <= tolerance }
	if got.DType() != want.DType() || !slices.Equal(got.Shape(), want.Shape()) || !slices.EqualFunc(got.Float64s(), want.Float64s(), near) {
		t.Errorf("%s on rank %d: got %v, want %v", what, Rank(), got, want)
	}
}

// inOrder ranges over a map alike on every rank.
func inOrder[V any](m map[string]V) iter.Seq2[string, V] {
	return func(yield func(string, V) bool) {
		for _, key := range slices.Sorted(maps.Keys(m)) {
			if !yield(key, m[key]) {
				return
			}
		}
	}
}

func each(build func(rank int) *tensor.Tensor) (all []*tensor.Tensor) {
	for rank := range Size() {
		all = append(all, build(rank))
	}
	return all
}

func TestRanksShareCoresAndSpans(t *testing.T) {
	t.Logf("rank %d of %d", Rank(), Size())
	if most := max(1, runtime.NumCPU()/Size()); Size() > 1 && runtime.GOMAXPROCS(0) > most {
		t.Errorf("a rank has %d processors, not %d", runtime.GOMAXPROCS(0), most)
	}
	for _, n := range []int{0, 1, 7} {
		lo, hi := Span(n)
		expectClose(t, "the spans", AllGather(tensor.Arange(n).Slice(0, lo, hi)), tensor.Arange(n), 0)
	}
}

func TestRanksKeepGoSignalHandlers(t *testing.T) {
	var p *int
	expectFailure(t, "nil pointer", func() { t.Log(*p) })
}

func TestRanksExchangeEveryDType(t *testing.T) {
	for d := tensor.Bool; d <= tensor.Uint64; d++ {
		all := each(func(rank int) *tensor.Tensor { return tensor.New([][]int64{{0, int64(rank), 100}, {-2, 3, 1}}).Cast(d) })
		own, sum := all[Rank()], tensor.New([][]int64{{0, 0, 100}, {-2, 3, 1}}).Cast(d)
		if Size() > 1 {
			n := int64(Size())
			sum = tensor.New([][]int64{{0, n * (n - 1) / 2, 100 * n}, {-2 * n, 3 * n, n}}).Cast(d)
		}
		expectClose(t, "AllReduce", AllReduce(own), sum, 0)
		expectClose(t, "Broadcast", Broadcast(own, Size()-1), all[Size()-1], 0)
		gathered := AllGather(own)
		if want := slices.Concat(values(all)...); gathered.DType() != d || !slices.Equal(gathered.Int64s(), want) {
			t.Errorf("AllGather of %v: got %v, want %v", d, gathered, want)
		}
	}
	if got := AllReduce(tensor.New(int64(1<<60 + 1))).Int64s()[0]; got != int64(Size())*(1<<60+1) {
		t.Errorf("large integers add up to %d", got)
	}
}

func values(all []*tensor.Tensor) (lists [][]int64) {
	for _, t := range all {
		lists = append(lists, t.Int64s())
	}
	return lists
}

func TestRanksExchangeEveryShape(t *testing.T) {
	for name, shape := range inOrder(map[string]func(*tensor.Tensor) *tensor.Tensor{
		"empty":      func(x *tensor.Tensor) *tensor.Tensor { return x.Slice(1, 0, 0) },
		"transposed": func(x *tensor.Tensor) *tensor.Tensor { return x.T() },
		"vectors":    func(x *tensor.Tensor) *tensor.Tensor { return x.Cast(tensor.Float32.Vec(4)) },
		"large":      func(x *tensor.Tensor) *tensor.Tensor { return x.Reshape(12).Add(tensor.Arange(100_003).Unsqueeze(1)) },
	}) {
		all := each(func(rank int) *tensor.Tensor {
			return shape(tensor.Arange(12).Add(rank).Cast(tensor.Float32).Reshape(3, 4))
		})
		sum := all[0]
		for _, next := range all[1:] {
			sum = sum.Add(next)
		}
		expectClose(t, "AllReduce, "+name, AllReduce(all[Rank()]), sum, 0)
		expectClose(t, "Broadcast, "+name, Broadcast(all[Rank()], 0), all[0], 0)
		expectClose(t, "AllGather, "+name, AllGather(all[Rank()]), tensor.Concat(0, all...), 0)
	}
	expectClose(t, "scalars", AllGather(tensor.New(Rank())), tensor.Arange(Size()), 0)
	uneven := each(func(rank int) *tensor.Tensor { return tensor.Arange(rank * 300_001) })
	expectClose(t, "uneven rows", AllGather(uneven[Rank()]), tensor.Concat(0, uneven...), 0)
}

func TestRanksDifferentiateCollectives(t *testing.T) {
	x, n, weight := tensor.Ones(2).RequireGrad(), float64(Size()), Rank()+1
	weights := n * (n + 1) / 2
	expectClose(t, "AllReduce", tensor.Grad(AllReduce(x).Mul(weight).Sum(), x)[0], tensor.Full(weights, 2), 0)
	rows := tensor.Arange(2 * Size()).Cast(tensor.Float32)
	expectClose(t, "AllGather", tensor.Grad(AllGather(x).Mul(rows).Sum(), x)[0], rows.Slice(0, 2*Rank(), 2*Rank()+2).Mul(n), 0)
	if Rank() > 0 {
		weights = 0
	}
	expectClose(t, "Broadcast", tensor.Grad(Broadcast(x, 0).Mul(weight).Sum(), x)[0], tensor.Full(weights, 2), 0)
}

func TestRanksFollowTheLossCurveOfOne(t *testing.T) {
	const batch = 8
	tensor.Seed(1)
	x, y := tensor.Randn(batch*Size(), 5).Realize(), tensor.RandInt(3, batch*Size()).Realize()
	train := func(seed uint64, build func([]*tensor.Tensor) *optim.Optimizer, x, y *tensor.Tensor, wrap func(*optim.Optimizer) *optim.Optimizer) (curve, weights *tensor.Tensor) {
		tensor.Seed(seed)
		l1, l2 := nn.NewLinear(5, 16), nn.NewLinear(16, 3)
		o := wrap(build(nn.Params(l1, l2)))
		o.Momentum, o.Clip = 0.5, 0.5
		var losses []float64
		for range 30 {
			loss := nn.CrossEntropy(l2.Forward(l1.Forward(x).Tanh()), y)
			o.Step(loss)
			losses = append(losses, loss.Item())
		}
		if losses[29] > 0.9*losses[0] {
			t.Errorf("it does not learn: %v", losses)
		}
		return tensor.New(losses), l1.W.Detach()
	}
	for _, build := range []func([]*tensor.Tensor) *optim.Optimizer{
		func(p []*tensor.Tensor) *optim.Optimizer { return optim.SGD(p, 0.3) },
		func(p []*tensor.Tensor) *optim.Optimizer { return optim.Adam(p, 0.02) },
	} {
		lo, hi := Span(batch * Size())
		want, _ := train(0, build, x, y, func(o *optim.Optimizer) *optim.Optimizer { return o })
		got, weights := train(uint64(Rank()), build, x.Slice(0, lo, hi), y.Slice(0, lo, hi), Parallel)
		expectClose(t, "the loss curve", AllReduce(got).Div(Size()), want, 1e-5)
		expectClose(t, "the weights", weights, Broadcast(weights, 0), 0)
	}
}

func TestRanksAverageGradientsThatSomeLack(t *testing.T) {
	shared, unused := tensor.Zeros(1_100_000).RequireGrad(), tensor.Ones(1).RequireGrad()
	half, wide := tensor.Zeros(1).Cast(tensor.Float16).RequireGrad(), tensor.Zeros(1).Cast(tensor.Float64).RequireGrad()
	o := Parallel(optim.SGD([]*tensor.Tensor{shared, unused, half, wide}, 1))
	o.Decay = 0.5
	grads := []*tensor.Tensor{tensor.Full(float64(Rank()), 1_100_000), nil, tensor.Full(60000, 1), nil}
	if Rank() == Size()-1 {
		grads[3] = tensor.Full(float64(Size()), 1)
	}
	o.Apply(grads...)
	expectClose(t, "shared", shared, tensor.Full(-float64(Size()-1)/2, 1_100_000), 1e-6)
	expectClose(t, "unused", unused, tensor.Ones(1), 0)
	expectClose(t, "half", half, tensor.Full(-60000, 1).Cast(tensor.Float16), 0)
	expectClose(t, "one rank's", wide, tensor.Full(-1, 1).Cast(tensor.Float64), 1e-15)
}

func TestRanksStartFromTheFirstOptimiser(t *testing.T) {
	step := func(o *optim.Optimizer, p *tensor.Tensor) { o.Step(p.Mul(p).Sum()) }
	own, alone := tensor.Ones(2).RequireGrad(), tensor.Ones(2).RequireGrad()
	o, reference := optim.Adam([]*tensor.Tensor{own}, 0.1), optim.Adam([]*tensor.Tensor{alone}, 0.1)
	for range 1 + 3*Rank() {
		step(o, own)
	}
	step(Parallel(o), own)
	step(reference, alone)
	step(reference, alone)
	expectClose(t, "the parameter", own, alone, 1e-6)
}

func TestRanksSplitAStencil(t *testing.T) {
	const rows, columns, width, steps = 11, 4, 2, 5
	// simulate holds rows lo to hi-1 of a grid, and its halos.
	simulate := func(lo, hi int, build func(rows int) *field.Field[int32], exchange func(*field.Field[int32])) *tensor.Tensor {
		n := hi - lo + 2*width
		now, next := build(n), build(n)
		for i, j := range field.Grid(n, columns) {
			now.Set(int32((lo+i)*(j+3)%7), i, j)
			next.Set(now.At(i, j), i, j)
		}
		for range steps {
			exchange(now)
			for i, j := range field.Grid(hi-lo, columns) {
				next.Set((now.At(i, j)+2*now.At(i+1, (j+1)%columns)+3*now.At(i+3, j)+now.At(i+4, j))%5, i+width, j)
			}
			now, next = next, now
		}
		return now.Tensor().Slice(0, width, n-width)
	}
	wrapAround := func(f *field.Field[int32]) {
		for i, j := range field.Grid(width, columns) {
			f.Set(f.At(rows+i, j), i, j)
			f.Set(f.At(width+i, j), rows+width+i, j)
		}
	}
	lo, hi := Span(rows)
	for name, build := range inOrder(map[string]func(int) *field.Field[int32]{
		"dense": func(n int) *field.Field[int32] { return field.New[int32](n, columns) },
		"sparse": func(n int) *field.Field[int32] {
			f := field.Declare[int32]()
			field.Root().Pointer(n, 2).Dense(1, 2).Place(f)
			return f
		},
		"quantised": func(n int) *field.Field[int32] {
			f := field.QuantInt(4, false)
			field.Root().Dense(n, columns).Place(field.Bitpack(8, f))
			return f
		},
	}) {
		split := simulate(lo, hi, build, func(f *field.Field[int32]) { ExchangeHalo(f, width) })
		expectClose(t, name, AllGather(split), simulate(0, rows, build, func(*field.Field[int32]) {}), 0)
		split = simulate(lo, hi, build, func(f *field.Field[int32]) { ExchangePeriodicHalo(f, width) })
		expectClose(t, name+", periodic", AllGather(split), simulate(0, rows, build, wrapAround), 0)
	}
}

func TestRanksExchangeLongHalos(t *testing.T) {
	const columns = 100_001
	f := field.New[field.Vec3](3, 1, columns)
	for j := range columns {
		f.Set(field.Vec3{float32(Rank()), float32(j), 1}, 1, 0, j)
	}
	ExchangePeriodicHalo(f, 1)
	for i, j := range field.Grid(3, columns) {
		if want := (field.Vec3{float32((Rank() + Size() + i - 1) % Size()), float32(j), 1}); f.At(i, 0, j) != want {
			t.Fatalf("cell %d, %d is %v, not %v", i, j, f.At(i, 0, j), want)
		}
	}
}

func TestMisuse(t *testing.T) {
	list := field.Declare[int32]()
	field.Root().Dense(3).Dynamic(4).Place(list)
	for want, f := range map[string]func(){
		"the tensor is nil":     func() { AllReduce(nil) },
		"the ranks are 0 to 0":  func() { Broadcast(tensor.Ones(), 1) },
		"cannot share out -1":   func() { Span(-1) },
		"the optimiser is nil":  func() { Parallel(nil) },
		"the field is nil":      func() { ExchangeHalo((*field.Field[int32])(nil), 1) },
		"before it is placed":   func() { ExchangeHalo(field.Declare[int32](), 1) },
		"cannot exchange lists": func() { ExchangeHalo(list, 1) },
		"has shape [5 9]":       func() { ExchangeHalo(field.New[int32](5, 9), 2) },
		"a width of 0 or more":  func() { ExchangeHalo(field.New[int32](5), -1) },
	} {
		expectFailure(t, want, f)
	}
}

func TestRanksThatDisagreeAllFailAndGoOn(t *testing.T) {
	needSeveral(t)
	odd, x := min(1, Rank()), tensor.Ones(2, 3).RequireGrad()
	for _, test := range []struct {
		want string
		f    func()
	}{
		{"rank 0 is at AllReduce of float32 [2 3], but rank 1 is at AllReduce of float32 [3 2]", func() { AllReduce(x.Reshape(2+odd, 3-odd)) }},
		{"AllReduce of int32", func() { AllReduce(x.Cast([]tensor.DType{tensor.Float32, tensor.Int32}[odd])) }},
		{"Broadcast from rank 1", func() { Broadcast(x, odd) }},
		{"rows of shape [2]", func() { AllGather(x.Reshape(2+odd, 3-odd)) }},
		{"rank 1 is at Barrier", []func(){func() { AllGather(x) }, Barrier}[odd]},
		{"ExchangeHalo of width 2", func() { ExchangeHalo(field.New[int32](6), 1+odd) }},
		{"parameter 0 of 1 (moments: 1) of float32 [2]", func() { Parallel(optim.SGD([]*tensor.Tensor{tensor.Ones(1 + odd).RequireGrad()}, 1)) }},
		{"Rate 2", func() { Parallel(optim.SGD([]*tensor.Tensor{x}, float64(1+odd))).Step(x.Sum()) }},
	} {
		expectFailure(t, test.want, test.f)
	}
	expectClose(t, "afterwards", AllReduce(x), tensor.Full(float64(Size()), 2, 3), 0)
}

func TestTwoRanksCountPastInt32(t *testing.T) {
	needSeveral(t)
	const length = 1<<31 + 13
	next := 0
	move := func(part []byte, offset int) {
		if mark := byte(offset >> 22); Rank() == 0 {
			part[len(part)-1] = mark
		} else if offset != next || part[len(part)-1] != mark {
			t.Errorf("the part at %d is wrong", offset)
		}
		next += len(part)
	}
	together(0, func(x *mpi.Exchange) error { return x.Broadcast(0, length, move, move) }, "a long stream")
	if next != length {
		t.Errorf("%d bytes were moved", next)
	}
}

func TestWaitCanBeInterrupted(t *testing.T) {
	switch {
	case Size() == 1:
		if output, _ := underMPI(t, 2, "^"+t.Name()); !strings.Contains(output, "interrupted, and then: the ranks are out of step") {
			t.Error(output)
		}
	case Rank() == 1:
		time.Sleep(time.Hour)
	default:
		go func() {
			for range time.Tick(50 * time.Millisecond) {
				interrupt.Raise()
			}
		}()
		if err := failure(Barrier); errors.Is(err, interrupt.Err) {
			fmt.Println("interrupted, and then:", failure(Barrier))
		}
		mpi.Abort(0)
	}
}

func TestRankThatFinishesEarlyEndsTheJob(t *testing.T) {
	if Size() == 1 {
		if output, err := underMPI(t, 2, "^"+t.Name()); err == nil || !strings.Contains(output, "rank 1 is at its end") {
			t.Errorf("%v\n%s", err, output)
		}
	} else if Rank() == 0 {
		Barrier()
	}
}
