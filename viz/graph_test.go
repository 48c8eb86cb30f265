package viz_test

import (
	"encoding/base64"
	"encoding/xml"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/kiln-nb/kiln/internal/display"
	"github.com/kiln-nb/kiln/internal/origin"
	"github.com/kiln-nb/kiln/tensor"
	"github.com/kiln-nb/kiln/tensor/nn"
	"github.com/kiln-nb/kiln/viz"
)

type graphPicture struct {
	Width  int      `xml:"width,attr"`
	Height int      `xml:"height,attr"`
	Texts  []string `xml:"text"`
}

func graphPictureOf(t *testing.T, v *viz.View) (p graphPicture, markup string) {
	t.Helper()
	markup = display.Render(v).Data["text/html"].(string)
	svg, err := base64.StdEncoding.DecodeString(regexp.MustCompile(`base64,([^']*)`).FindStringSubmatch(markup)[1])
	if err == nil {
		err = xml.Unmarshal(svg, &p)
	}
	if err != nil {
		t.Fatal(err)
	}
	return p, markup
}

// graphCell stands in for a cell: at goes to the first call of a function on a line.
func graphCell(t *testing.T, count int, lines ...string) (at func(line int, function string)) {
	origin.Remember(count, strings.Join(lines, "\n"))
	t.Cleanup(func() { origin.Set(0) })
	return func(line int, function string) {
		origin.Set(origin.At(count, line, strings.Index(lines[line-1], "."+function+"(")+len(function)+2))
	}
}

func TestGraphSpeaksAsTheUserWrote(t *testing.T) {
	x, w := tensor.New(make([][3]float32, 4)), tensor.New(make([][5]float32, 3)).RequireGrad()
	at := graphCell(t, 903, "h := x.MatMul(w).Mul(0.5)", "p := h.Softmax(1)", "loss := p.Mean()")
	at(1, "MatMul")
	h := x.MatMul(w)
	at(1, "Mul")
	h = h.Mul(0.5)
	at(2, "Softmax")
	p := h.Softmax(1)
	at(3, "Mean")
	loss := p.Mean()

	v := viz.Graph(map[string]*tensor.Tensor{"loss": loss, "w": w})
	picture, _ := graphPictureOf(t, v)
	for _, want := range []string{"data", "w", "float32 [3 5]", "MatMul", "0.5", "Mul", "Softmax", "Mean", "loss", "In[903]:1", "In[903]:2–3", "#1 matmul_mul"} {
		if !slices.Contains(picture.Texts, want) {
			t.Errorf("no %q in %q", want, picture.Texts)
		}
	}
	for _, want := range []string{"4 operations in 2 kernels", "1  matmul_mul  In[903]:1\n", "2 tensors → MatMul, Mul → float32 [4 5]", "#1 → Softmax, Mean → float32", "w: float32 [3 5], computed"} {
		if !strings.Contains(v.String(), want) {
			t.Errorf("no %q in\n%s", want, v)
		}
	}
	if text := viz.Graph(tensor.Grad(loss, w)).String(); !strings.Contains(text, "∇MatMul") || !strings.Contains(text, "∇Softmax") {
		t.Errorf("the gradient's work is not told from the rest:\n%s", text)
	}
}

func TestGraphNamesVariables(t *testing.T) {
	at := graphCell(t, 905, "a, b := tensor.New(data), tensor.Ones(2).Realize()", "c := tensor.Rand(2).Realize().Add(a)", "viz.Graph(c.Mul(b), pair) // both")
	at(1, "New")
	a := tensor.New([]float32{1, 2})
	at(1, "Ones")
	b := tensor.Ones(2).Realize()
	at(2, "Rand")
	unnamed := tensor.Rand(2).Realize()
	at(2, "Add")
	c := unnamed.Add(a)
	product, pair := c.Mul(b), []*tensor.Tensor{c, c.Neg()}
	at(3, "Graph")
	picture, _ := graphPictureOf(t, viz.Graph(product, pair))
	for _, want := range []string{"a", "b", "computed", "c.Mul(b)", "pair[1]"} {
		if !slices.Contains(picture.Texts, want) {
			t.Errorf("no %q in %q", want, picture.Texts)
		}
	}
}

func TestGraphKeepsTheTurnsOfALoopApart(t *testing.T) {
	x := tensor.New([]float32{1, 2})
	at := graphCell(t, 904, "x = x.Add(1)", "x = x.Sigmoid()", "x = x.Sign()")
	for range 3 {
		at(1, "Add")
		x = x.Add(1)
	}
	for range 2 {
		at(2, "Sigmoid")
		x = x.Sigmoid()
	}
	for range 2 {
		at(3, "Sign")
		x = x.Sign()
	}
	if text := viz.Graph(x).String(); !strings.Contains(text, "Add ×3, Sigmoid ×2, Lt ×2, Where ×2, Sign →") {
		t.Error(text)
	}
}

// graphModel returns a transformer's loss and gradients.
func graphModel(layers int) []*tensor.Tensor {
	const width = 16
	type block struct {
		Norm          *nn.LayerNorm
		Q, K, V, Feed *nn.Linear
	}
	square := func() *nn.Linear { return nn.NewLinear(width, width) }
	var blocks []block
	x := tensor.Randn(2, 8, width)
	for range layers {
		b := block{nn.NewLayerNorm(width), square(), square(), square(), square()}
		h := b.Norm.Forward(x)
		x = x.Add(nn.Attention(b.Q.Forward(h), b.K.Forward(h), b.V.Forward(h), true))
		x, blocks = x.Add(b.Feed.Forward(x).GELU()), append(blocks, b)
	}
	loss := nn.CrossEntropy(x, tensor.RandInt(width, 2, 8))
	return append(tensor.Grad(loss, nn.Params(blocks)...), loss)
}

func TestGraphNamesTheKernelsOfTheSchedule(t *testing.T) {
	x := tensor.New([][]float32{{3, 1, 2}, {0, 5, 4}})
	order := x.ArgSort(1)
	for _, ts := range [][]*tensor.Tensor{
		{x.Softmax(1), x.T().MatMul(x).CumSum(0)},
		{tensor.Concat(0, x.Exp(), x, x.Gather(1, order)).Sum(), x.ScatterAdd(1, order, x), tensor.Zeros(0), tensor.Ones(2)},
	} {
		var got, want []string
		for _, row := range regexp.MustCompile(`(?m)^ *\d+  (\w+)$`).FindAllStringSubmatch(viz.Graph(ts).String(), -1) {
			got = append(got, row[1])
		}
		for _, k := range tensor.Schedule(ts...) {
			want = append(want, k.Name)
		}
		if len(want) == 0 || !slices.Equal(got, want) {
			t.Errorf("listed %q, and the schedule has %q", got, want)
		}
	}
}

func TestGraphComputesNothing(t *testing.T) {
	x := tensor.New([]int32{1, 0})
	y := x.Quo(x) // fails if it is computed
	if first := viz.Graph(y).String(); !strings.HasPrefix(first, "Not computed yet") || viz.Graph(y).String() != first {
		t.Errorf("first\n%s\nand then\n%s", first, viz.Graph(y))
	}
	onDisk := x.To("disk:" + filepath.Join(t.TempDir(), "x"))
	want := "Already computed: there is nothing to launch.\nresult: int32 [2], on disk\nresult: int32 [2], computed"
	if got := viz.Graph(onDisk, x.Add(1).Realize()).String(); got != want {
		t.Error(got)
	}
}

func largeGraphs() map[string][]*tensor.Tensor {
	x := tensor.New([]float32{1, 2})
	deep, wide := x, []*tensor.Tensor{}
	for range 20000 {
		deep = deep.Add(1)
	}
	for i := range 3000 {
		wide = append(wide, tensor.New([]float32{1, float32(i)}).Mul(2))
	}
	return map[string][]*tensor.Tensor{"deep": {deep}, "wide": wide, "joined": {tensor.Concat(0, wide...)}, "model": graphModel(3)}
}

func TestLargeGraphsFold(t *testing.T) {
	for name, ts := range largeGraphs() {
		v := viz.Graph(ts)
		p, markup := graphPictureOf(t, v)
		if p.Width > 1400 || p.Height > 2400 || len(markup) > 150_000 || len(v.String()) > 50_000 {
			t.Errorf("%s: %d × %d pixels, %d bytes of markup and %d of text", name, p.Width, p.Height, len(markup), len(v.String()))
		}
		// The folded boxes have every kernel once.
		next, count := 1, 0
		for _, text := range p.Texts {
			var from, to int
			if n, _ := fmt.Sscanf(text, "#%d–%d", &from, &to); n > 0 && from == next {
				next = max(from, to) + 1
			}
		}
		_, _ = fmt.Sscanf(strings.ReplaceAll(v.String(), ",", ""), "Not computed yet: %d operations in %d kernels", new(int), &count)
		if count < 20 || next != count+1 {
			t.Errorf("%s: of %d kernels, the boxes stop before #%d", name, count, next)
		}
	}
}

func BenchmarkGraph(b *testing.B) {
	for name, ts := range largeGraphs() {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				viz.Graph(ts)
			}
		})
	}
}

func TestGraphKeepsNamesAsText(t *testing.T) {
	const name = `<script>"a"&'b'</script>`
	p, markup := graphPictureOf(t, viz.Graph(map[string]any{name: tensor.Ones(2).Exp(), "\x00\xff": tensor.New(1)}))
	if !slices.Contains(p.Texts, name) || strings.Contains(markup, "<script") {
		t.Errorf("%q in %s", p.Texts, markup)
	}
}

func TestGraphFindsTensorsOrRefuses(t *testing.T) {
	type model struct {
		self   *model
		layers []*nn.Linear
	}
	m := &model{layers: []*nn.Linear{nn.NewLinear(2, 3)}}
	m.self = m
	if text := viz.Graph(m).String(); !strings.Contains(text, "layers[0].W: float32 [2 3], from #1") {
		t.Error(text)
	}
	for want, args := range map[string][]any{
		"one or more tensors": nil, "argument 2 ([]int) has no tensor": {m, []int{1}}, "(<nil>) has no tensor": {nil},
		"nil tensor": {(*tensor.Tensor)(nil)}, "is a field": {&grid{}}, "zero Tensor": {new(tensor.Tensor)},
	} {
		func() {
			defer func() {
				if err, _ := recover().(error); err == nil || !strings.Contains(err.Error(), want) {
					t.Errorf("got %v, want %q", err, want)
				}
			}()
			viz.Graph(args...)
		}()
	}
}
