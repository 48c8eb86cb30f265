package tensor_test

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"sync"
	"testing"

	"github.com/kiln-nb/kiln/internal/events"
	"github.com/kiln-nb/kiln/internal/interrupt"
	"github.com/kiln-nb/kiln/tensor"
)

func Example() {
	x := tensor.New([][]float32{{1, 2}, {3, 4}}).RequireGrad()
	y := x.MatMul(x).Sub(10).ReLU()
	y.Sum().Backward()
	fmt.Println(y)
	fmt.Println(x.Grad().Float32s())
	// Output:
	// [[ 0  0]
	//  [ 5 12]] float32 [2 2]
	// [3 3 7 11]
}

// count returns how many events of a kind f causes.
func count(kind events.Kind, f func()) (n int) {
	defer events.Watch(func(e events.Event) {
		if e.Kind == kind {
			n++
		}
	})()
	f()
	return n
}

func TestFusion(t *testing.T) {
	x, w, b := tensor.Rand(256, 256).Realize(), tensor.Rand(256, 256).Realize(), tensor.Rand(256).Realize()
	centred := x.Sub(x.Mean(1).Unsqueeze(1))
	for name, c := range map[string]struct {
		t       *tensor.Tensor
		kernels int
	}{
		"a chain through views":       {x.T().Sin().Add(b).Slice(0, 3, 9).Exp(), 1},
		"into and out of a reduction": {x.Mul(w).Sum(1).Sqrt().Add(b), 1},
		"a product's epilogue":        {x.MatMul(w.T()).Add(b).GELU(), 1},
		"softmax":                     {x.Softmax(1), 1},
		"layer norm":                  {centred.Div(centred.Pow(2).Mean(1).Add(1e-5).Sqrt().Unsqueeze(1)), 1},
		"a product's computed side":   {x.Exp().MatMul(w), 2},
		"a reshape":                   {x.Reshape(-1), 0},
	} {
		if got := tensor.Schedule(c.t); len(got) != c.kernels {
			t.Errorf("%s takes %d kernels, want %d", name, len(got), c.kernels)
		}
		if got := count(events.Launch, func() { c.t.Realize() }); got != c.kernels {
			t.Errorf("%s launched %d kernels, want %d", name, got, c.kernels)
		}
	}
}

func TestScalarsOffsetsAndLengthsCompileNothing(t *testing.T) {
	data := tensor.Arange(5000).Cast(tensor.Float32).Realize()
	inputs := []*tensor.Tensor{tensor.Ones(100).Realize(), tensor.Ones(3, 7).Realize(), tensor.Ones(70_001).Realize()}
	use := func(i int) {
		expectText(t, fmt.Sprint(float64((20*i+1)*(i+2))), data.Slice(0, 10*i, 10*i+2).Mul(i+2).Sum().Item())
		expectText(t, fmt.Sprint(float32(1+i)), inputs[i].Add(i).Float32s()[20])
	}
	use(0)
	if n := count(events.Compile, func() { use(1); use(2) }); n != 0 {
		t.Errorf("%d kernels were compiled", n)
	}
}

func TestWorkIsNotRepeatedForEver(t *testing.T) {
	useNarrow(t)
	x := tensor.Rand(64, 64).Realize()
	product := x.MatMul(x)
	for range 3 {
		product.Sum().Item()
	}
	if got := len(tensor.Schedule(product)); got != 0 {
		t.Errorf("a product that was needed three times is still not kept")
	}

	state, mean := tensor.Zeros(8), tensor.Zeros(8)
	for range 500 {
		state = state.Add(1)
		state.Max().Item()
	}
	for range 500 {
		mean.Assign(mean.Mul(0.5).Add(state))
	}
	if got := len(tensor.Schedule(state, mean)); got > 2 {
		t.Errorf("the loops left %d kernels of pending work", got)
	}
	expectText(t, "500 1000", state.Max().Item(), mean.Max().Item())
}

func TestALoopThatExtendsAChainAndReadsItStopsCompiling(t *testing.T) {
	type T = *tensor.Tensor
	for name, step := range map[string]func(x T) T{
		"a sum":       func(x T) T { return x.Add(1) },
		"and a view":  func(x T) T { return x.Add(1).Flip(0) },
		"and a cast":  func(x T) T { return x.Add(1).Cast(tensor.Float16).Cast(tensor.Float32) },
		"and a roll":  func(x T) T { return x.Add(1).Roll(0, 1) },
		"and a slice": func(x T) T { return x.Add(1).Pad(0, 1, 0, 0).Slice(0, 1, 9) },
		"only a roll": func(x T) T { return x.Roll(0, 1) },
		"only a take": func(x T) T { return x.Take(0, tensor.New([]int{1, 2, 3, 4, 5, 6, 7, 0})) },
	} {
		t.Run(name, func(t *testing.T) {
			useNarrow(t) // which has compiled nothing yet
			x := tensor.Arange(24).Cast(tensor.Float32).Reshape(8, 3).Realize()
			want := x
			turns := func(n int) {
				for range n {
					x, want = step(x), step(want).Realize()
					x.Max().Item()
				}
			}
			turns(12)
			if n := count(events.Compile, func() { turns(25) }); n != 0 {
				t.Errorf("%d more kernels were compiled", n)
			}
			expectText(t, fmt.Sprint(want), x)
		})
	}
}

func TestNewAndValues(t *testing.T) {
	type celsius float32
	source := []int{1, 2}
	copied := tensor.New(source)
	source[0] = 9
	expectText(t, "[1 2] int64 [2]", copied)
	expectText(t, "true bool []", tensor.New(true))
	expectText(t, "[1 2 3 4] [2 2]", tensor.Values[celsius](tensor.New([2][]celsius{{1, 2}, {3, 4}})), tensor.New([][2]int8{{1, 2}, {3, 4}}).Shape())
	expectText(t, "[0 3] [2 0]", tensor.New([][3]float32{}).Shape(), tensor.New([][]float32{{}, {}}).Shape())
	expectText(t, "[18446744073709551615]", tensor.Values[uint64](tensor.New([]uint64{math.MaxUint64})))
	expectText(t, "[0 1 2 ... 1997 1998 1999] int64 [2000]", tensor.Arange(2000))
}

func TestGoNumbers(t *testing.T) {
	bytes, halves := tensor.New([]uint8{1, 200}), tensor.New([]float32{1000}).Cast(tensor.Float16)
	expectText(t, "[101 44] uint8 [2]", bytes.Add(100))
	expectText(t, "[0.5 100] float32 [2]", bytes.Mul(0.5))
	expectText(t, "[true true] [true true] [false false]", tensor.Values[bool](bytes.Lt(300)), tensor.Values[bool](bytes.Gt(-1)), tensor.Values[bool](bytes.Eq(257)))
	expectText(t, "[0 2] int64 [2]", bytes.Gt(1).Mul(2))
	expectText(t, "[1.0014e-05] float16 [1]", halves.Mul(1e-8))
	expectText(t, "[0.5 7] float32 [2]", tensor.Where(bytes.Lt(2), 0.5, 7))
}

func TestEmptyTensors(t *testing.T) {
	none := tensor.Zeros(0, 3)
	expectText(t, "[0 0 0] [] 1 NaN", none.Sum(0).Float32s(), none.Max(1).Float32s(), none.Prod().Item(), none.Mean().Item())
	expectText(t, "[0 0 0 0 0 0 0 0 0]", none.T().MatMul(none).Float32s())
	expectText(t, "[1 1 1] [0 3]", tensor.Concat(0, none, tensor.Ones(1, 3)).Float32s(), none.Softmax(0).Shape())
	expectText(t, "[] float32 [0 3]", none)
}

func TestMisuseFailsAtTheCall(t *testing.T) {
	x := tensor.Ones(2, 3)
	for want, f := range map[string]func(){
		"cannot broadcast shapes [2 3] and [2]": func() { x.Add(tensor.Ones(2)) },
		"axis 5 out of range for shape [2 3]":   func() { x.Sum(5) },
		"axis 1 is named twice":                 func() { x.Sum(1, -1) },
		"3 != 2; transpose the right side?":     func() { x.MatMul(x) },
		"cannot reshape [2 3] to [4 -1]":        func() { x.Reshape(4, -1) },
		"slice [1:4] is out of range":           func() { x.Slice(1, 1, 4) },
		"negative length":                       func() { tensor.Zeros(-1) },
		"more elements than any memory":         func() { tensor.Zeros(1<<40, 1<<40) },
		"the row at [1] has length 1":           func() { tensor.New([][]int{{1, 2}, {3}}) },
		"from []string":                         func() { tensor.New([]string{"a"}) },
		"not []float32":                         func() { x.Add([]float32{1}) },
		"the tensor is nil":                     func() { x.Grad().Sum() },
		"zero Tensor":                           func() { new(tensor.Tensor).Sum() },
		"one operand is on CPU and another on":  func() { x.To("cpu").Add(x.To("go")) },
		"no device \"abacus\"":                  func() { x.To("abacus") },
		"only floats have gradients":            func() { tensor.Arange(2).RequireGrad() },
		"take its Sum or Mean":                  func() { x.Detach().RequireGrad().Backward() },
		"cannot assign shape [3 2]":             func() { x.Assign(x.T()) },
		"Item needs a tensor of one number":     func() { x.Item() },
		"300 is out of range for uint8":         func() { x.Cast(tensor.Uint8).Quo(300) },
	} {
		expectFailure(t, want, f)
	}
}

func TestFaultsLoseNothing(t *testing.T) {
	onQuickDevices(t, func(t *testing.T) {
		x := tensor.Arange(40).Realize()
		expectFailure(t, "index -1 is out of range for an axis of length 40", func() { x.Take(0, x.Sub(1)).Realize() })
		expectFailure(t, "index 40 is out of range", func() { x.ScatterAdd(0, x.Add(1), x).Realize() })
		expectFailure(t, "division by zero", func() { x.Quo(x).Realize() })
		expectFailure(t, "out of memory", func() { tensor.Ones(1<<22, 1<<22).Realize() })
		// Padding computes nothing in its margins, so it divides by no zero there.
		expectText(t, "39", x.Quo(x.Add(1)).Add(1).Slice(0, 1, 40).Pad(0, 5, 5, 0).Sum().Item())

		bad := tensor.Arange(40)
		bad.Assign(x.Quo(x))
		expectText(t, "780", x.Sum().Item())
		expectFailure(t, "division by zero", func() { bad.Realize() })
	})
}

func TestInterruptLeavesTheTensorPending(t *testing.T) {
	x := tensor.Rand(64, 64).Realize()
	y := x.MatMul(x).MatMul(x)
	stop := events.Watch(func(e events.Event) { interrupt.Raise() })
	func() {
		defer stop()
		defer func() {
			if err, _ := recover().(error); !errors.Is(err, interrupt.Err) {
				t.Errorf("got %v, want an interrupt", err)
			}
		}()
		y.Realize()
	}()
	if !slices.Equal(y.Float32s(), x.MatMul(x).MatMul(x).Float32s()) {
		t.Error("the tensor is wrong after the interrupt")
	}
}

func drawFromSeed() (uniform, normal, dice, order *tensor.Tensor) {
	tensor.Seed(7)
	return tensor.Rand(100_000), tensor.Randn(100_000), tensor.RandInt(6, 100_000), tensor.RandPerm(50)
}

func TestRandomNumbers(t *testing.T) {
	uniform, normal, dice, order := drawFromSeed()
	for i, c := range []struct{ got, want float64 }{
		{uniform.Mean().Item(), 0.5}, {uniform.Var().Item(), 1.0 / 12}, {normal.Mean().Item(), 0}, {normal.Std().Item(), 1},
		{normal.Abs().Lt(1).Mean().Item(), 0.6827}, {dice.Mean().Item(), 2.5}, {uniform.Sub(0.5).Mul(normal).Mean().Item(), 0},
	} {
		if math.Abs(c.got-c.want) > 0.015 {
			t.Errorf("statistic %d is %v, want %v", i, c.got, c.want)
		}
	}
	if places := order.Float64s(); slices.IsSorted(places) || !slices.Equal(slices.Sorted(slices.Values(places)), tensor.Arange(50).Float64s()) {
		t.Errorf("%v is not a shuffle", places)
	}
	onQuickDevices(t, func(t *testing.T) {
		u, n, d, o := drawFromSeed()
		realize(u, n, d, o)
		for i, pair := range [][2]*tensor.Tensor{{u, uniform}, {n, normal}, {d, dice}, {o, order}} {
			if !slices.Equal(pair[0].Float64s(), pair[1].Float64s()) {
				t.Errorf("draw %d gave other numbers from the same seed", i)
			}
		}
	})
}

func TestGoroutinesShareTensors(t *testing.T) {
	w := tensor.Ones(32, 32).RequireGrad()
	var group sync.WaitGroup
	for i := range 8 {
		group.Go(func() {
			for range 10 {
				loss := tensor.Full(float64(i), 4, 32).MatMul(w).Sum()
				loss.Backward()
				expectText(t, fmt.Sprint(4096*i), loss.Item())
			}
		})
	}
	group.Wait()
	expectText(t, "1120 1120", w.Grad().Min().Item(), w.Grad().Max().Item())
}
