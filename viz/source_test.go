package viz

import (
	"fmt"
	"strings"
	"testing"

	"github.com/kiln-nb/kiln/internal/origin"
	"github.com/kiln-nb/kiln/tensor"
)

func wantWords(t *testing.T, text string, words ...string) {
	t.Helper()
	for _, word := range words {
		if !strings.Contains(text, word) {
			t.Errorf("%q is not in\n%.3000s", word, text)
		}
	}
}

func markupOfListing(v *View) string { return v.bundle().Data["text/html"].(string) }

func TestSourceForAbsentDevices(t *testing.T) {
	x := tensor.Ones(64, 64).To("GO").Realize()
	y := x.MatMul(x).Softmax(1)
	t.Setenv("KILN_EXCLUDE_DEVICES", "CUDA,OPENCL,WEBGPU") // so that no driver is loaded
	for name, word := range map[string]string{
		"cuda:7": "__global__", "OpenCL:7": "__kernel", "WEBGPU:7": "@compute", "LLVM:7": "define i32", "CPU:7": "char *scratch", "GO:7": "tuned kernel",
	} {
		wantWords(t, Source(y, name).String(), word, "2 kernels for", "softmax", "is not available here, so this is for a typical one")
		wantWords(t, Passes(y, name).String(), "-- as built", "-- expand maths +", "-- no change: ")
	}
	if len(tensor.Schedule(y)) != 2 {
		t.Error("showing the source computed the tensor")
	}
}

func TestSourceIsWhatTheDeviceRuns(t *testing.T) {
	work := func(x *tensor.Tensor) []*tensor.Tensor {
		return []*tensor.Tensor{x.Exp().Sum(0), x.Reshape(-1).CumSum(0), x.Reshape(-1, 4).Max(0), x.Softmax(1)}
	}
	own := tensor.Ones(4096, 256)
	elsewhere := own.To("GO").Realize()
	own.Realize()
	for _, x := range []*tensor.Tensor{own, elsewhere} {
		text := Source(work(x), own.Device()).String()
		kernels := tensor.Schedule(work(own)...)
		wantWords(t, text, fmt.Sprint(len(kernels), " kernels for"))
		for _, k := range kernels {
			for line := range strings.Lines(k.Source) {
				wantWords(t, text, strings.TrimSpace(line[:min(len(line), 300)]))
			}
		}
	}
}

func TestSourceShowsEachKernelsLines(t *testing.T) {
	defer origin.Set(0)
	origin.Remember(900, "a := x.MatMul(x) // <script>\"'\nunused := x.Neg()\nb := a.Softmax(1)")
	x := tensor.Ones(64, 64).Realize()
	origin.Set(origin.At(900, 1, 8))
	a := x.MatMul(x)
	origin.Set(origin.At(900, 3, 8))
	b := a.Softmax(1)
	for _, v := range []*View{Source(b), Passes(b), Source(func(a *tensor.Tensor, axis int) *tensor.Tensor { return a.Softmax(axis) }, a, 1.0)} {
		first, second, _ := strings.Cut(v.String(), "== softmax")
		wantWords(t, first, "In[900]:1 | a := x.MatMul(x) // <script>\"'")
		wantWords(t, second, "In[900]:3 | b := a.Softmax(1)")
		if strings.Contains(first, "Softmax") || strings.Contains(second, "MatMul") || strings.Contains(markupOfListing(v), "<script") {
			t.Errorf("a line is beside the wrong kernel, or is not escaped:\n%s", markupOfListing(v))
		}
	}
}

func TestSourceSaysWhenItRanAFunction(t *testing.T) {
	y := tensor.Ones(8).Exp()
	wantWords(t, Source(func() *tensor.Tensor { return y }).String(), "not a kernel, so it was run")
	if text := Source(y).String(); strings.Contains(text, "was run") {
		t.Error(text)
	}
}

func TestSourceOfHugeWorkIsBounded(t *testing.T) {
	y := tensor.Ones(40, 40).Realize()
	for i := range 300 {
		y = y.MatMul(tensor.Ones(y.Dim(1), 17+i)).Tanh()
	}
	for _, v := range []*View{Source(y, "GO"), Passes(y, "GO")} {
		wantWords(t, v.String(), "300 kernels for GO", "more kernels")
		if size := max(len(v.String()), len(markupOfListing(v))); size > 1e6 {
			t.Errorf("the view takes %d bytes", size)
		}
	}
}

func TestSourceExplainsWhatItCannotShow(t *testing.T) {
	x := tensor.Ones(8).Cast(tensor.Float64).Realize()
	wantWords(t, Source(x).String(), "has been computed")
	wantWords(t, Source(x.Exp(), "WEBGPU:7").String(), "WEBGPU cannot run this")
	for want, args := range map[string][]any{
		"it takes lazy tensors":             {[]float32{1}},
		"not <nil>":                         {nil},
		"not string":                        {"CUDA"},
		"the tensor is nil":                 {(*tensor.Tensor)(nil)},
		`no device "TPU"`:                   {x.Exp(), "TPU"},
		"cannot compute with float64":       {x.Sum(), "WEBGPU:7"},
		"outside a notebook":                {func() { t.Error("it was run") }},
		"0 of its arguments":                {func(int) {}},
		"argument 1 must be of type int, n": {func(int) {}, 1.5},
		"of type uint, not int":             {func(uint) {}, -1},
		"of type int, not uint64":           {func(int) {}, uint64(1 << 63)},
	} {
		func() {
			defer func() { wantWords(t, fmt.Sprint(recover()), want) }()
			Source(args[0], args[1:]...)
		}()
	}
}
