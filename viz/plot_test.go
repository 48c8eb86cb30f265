package viz_test

import (
	"bytes"
	"fmt"
	"image"
	"image/color"
	"image/png"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/kiln-nb/kiln/internal/display"
	"github.com/kiln-nb/kiln/tensor"
	"github.com/kiln-nb/kiln/viz"
	"github.com/kiln-nb/kiln/viz/internal/style"
)

var (
	nan, inf     = math.NaN(), math.Inf(1)
	blue, orange = style.Blue.Alpha(1), style.Orange.Alpha(1)
	red, green   = color.NRGBA{255, 0, 0, 255}, color.NRGBA{0, 255, 0, 255}
	black, white = color.NRGBA{0, 0, 0, 255}, color.NRGBA{255, 255, 255, 255}
)

func pngOf(v any) []byte { return display.Render(v).Data["image/png"].([]byte) }

func decodedPNG(t *testing.T, v any) image.Image {
	t.Helper()
	decoded, err := png.Decode(bytes.NewReader(pngOf(v)))
	if err != nil {
		t.Fatal(err)
	}
	return decoded
}

func drawAlike(a, b any) bool {
	first, second := viz.Pixels(a), viz.Pixels(b)
	return first.Rect == second.Rect && bytes.Equal(first.Pix, second.Pix)
}

// find returns the bounds of what has the colour ink, within a part of the picture if one is given.
func find(picture image.Image, ink color.NRGBA, within ...image.Rectangle) (found image.Rectangle) {
	near := func(a, b uint8) bool { return max(a, b)-min(a, b) < 12 }
	r := append(within, picture.Bounds())[0]
	rgba, isRGBA := picture.(*image.RGBA)
	for y := r.Min.Y; y < r.Max.Y; y++ {
		for x := r.Min.X; x < r.Max.X; x++ {
			if isRGBA && rgba.RGBAAt(x, y).A == 0 { // as most are
				continue
			}
			if c := color.NRGBAModel.Convert(picture.At(x, y)).(color.NRGBA); c.A > 40 && near(c.R, ink.R) && near(c.G, ink.G) && near(c.B, ink.B) {
				found = found.Union(image.Rect(x, y, x+1, y+1))
			}
		}
	}
	return found
}

// heightAt returns how high ink reaches at a fraction of its width, as a fraction of its height, or NaN.
func heightAt(picture image.Image, ink color.NRGBA, fraction float64) float64 {
	all := find(picture, ink)
	x := all.Min.X + int(fraction*float64(all.Dx()))
	column := find(picture, ink, image.Rect(x-2, all.Min.Y, x+3, all.Max.Y))
	if column.Empty() {
		return nan
	}
	return float64(all.Max.Y-column.Min.Y) / float64(all.Dy())
}

func sample(n int, f func(fraction float64) float64) []float64 {
	values := make([]float64, n)
	for i := range values {
		values[i] = f(float64(i) / float64(n-1))
	}
	return values
}

func TestInkIsWhereTheDataIs(t *testing.T) {
	square := func(x float64) float64 { return x * x }
	holed := func(x float64) float64 {
		if math.Abs(x-0.5) < 0.1 {
			return nan
		}
		return x
	}
	spike := make([]float32, 1_000_001)
	spike[250_000] = 1
	for name, c := range map[string]struct {
		plot       *viz.Plot
		at, height float64
	}{
		"line":          {viz.Line(nil, sample(50, square)), 0.5, 0.25},
		"long line":     {viz.Line(nil, sample(5000, square)), 0.5, 0.25},
		"given x":       {viz.Line([]int{0, 9, 10}, []int{0, 1, 10}), 0.45, 0.05},
		"gap":           {viz.Line(nil, sample(50, holed)), 0.5, nan},
		"long gap":      {viz.Line(nil, sample(5000, holed)), 0.5, nan},
		"lone point":    {viz.Line(nil, []float64{0, nan, 3, inf, 4}), 0.5, 0.75},
		"one spike":     {viz.Line(nil, spike), 0.25, 1},
		"log":           {viz.Line(nil, []float64{1, 10, 100}).LogY(), 0.5, 0.5},
		"log x":         {viz.Line([]int{0, 1, 10, 100}, []int{9, 0, 1, 2}).LogX().YLim(0, 2), 0.5, 0.5},
		"log bins":      {viz.Hist([]int{1, 1, 30, 1000, 1000}, 3).LogX(), 0.5, 0.5},
		"log bars":      {viz.Bar([]int{1, 10, 100}, []int{1, 2, 2}).LogX(), 0.1, 0.5},
		"x limits":      {viz.Line(nil, []float64{0, 1, 2, 100}).XLim(0, 2), 0.5, 0.5},
		"y limits":      {viz.Line(nil, []float64{0, 1, 2, 3, 4e200}).YLim(0, 2), 0.5, 0.5},
		"long y limits": {viz.Line(nil, sample(5000, square)).YLim(-inf, 0.25), 0.5, 0.25},
		"scatter":       {viz.Scatter(nil, []int{0, 3, 4}), 0.5, 0.75},
		"not joined":    {viz.Scatter(nil, []int{0, 3, 4}), 0.25, nan},
		"long scatter":  {viz.Scatter(nil, sample(5000, square)), 0.5, 0.25},
		"bars":          {viz.Bar([]string{"a", "b", "c"}, []int{4, 3, 2}), 0.5, 0.75},
		"many bars":     {viz.Bar(nil, sample(5000, square)), 0.5, 0.25},
		"histogram":     {viz.Hist([]int{0, 0, 0, 0, 1, 2, 2}, 3), 0.5, 0.25},
	} {
		got := heightAt(viz.Pixels(c.plot), blue, c.at)
		if math.IsNaN(got) != math.IsNaN(c.height) || math.Abs(got-c.height) > 0.025 {
			t.Errorf("%s: height %.3f at %v, want %v", name, got, c.at, c.height)
		}
	}
}

func TestAddSharesAxes(t *testing.T) {
	p := viz.Pixels(viz.Line(nil, []int{0, 1}).Add(viz.Line([]int{1, 2}, []int{1, 2})))
	if first, second := find(p, blue), find(p, orange); second.Min.X > first.Max.X || second.Min.X < first.Max.X-8 || second.Max.Y > first.Min.Y+8 {
		t.Errorf("the second line, in %v, does not go on from the first, in %v", second, first)
	}
	p = viz.Pixels(viz.Bar(nil, []int{1}).Add(viz.Bar(nil, []int{1})))
	if first, second := find(p, blue), find(p, orange); first.Empty() || first.Max.X > second.Min.X {
		t.Errorf("bars in %v and %v are not side by side", first, second)
	}
}

func TestEveryTextIsDrawn(t *testing.T) {
	bars := func() *viz.Plot { return viz.Bar(nil, []int{1, 2}) }
	for name, with := range map[string]func(string) *viz.Plot{
		"Title":    func(s string) *viz.Plot { return bars().Title(s) },
		"XLabel":   func(s string) *viz.Plot { return bars().XLabel(s) },
		"YLabel":   func(s string) *viz.Plot { return bars().YLabel(s) },
		"Label":    func(s string) *viz.Plot { return bars().Add(bars().Label(s)) },
		"Ticks":    func(s string) *viz.Plot { return bars().Ticks("", s) },
		"YTicks":   func(s string) *viz.Plot { return viz.Heatmap([][]int{{1}, {2}}).YTicks("a", s) },
		"Captions": func(s string) *viz.Plot { return viz.Image([2][5][5]int{}).Captions("a", s) },
	} {
		if drawAlike(with("12"), with("21")) {
			t.Errorf("%s makes no difference", name)
		}
		if size := viz.Pixels(with(strings.Repeat("<long> 世界\n\xff", 5000))).Bounds().Size(); size.X > 1800 || size.Y > 1200 {
			t.Errorf("a long %s makes a picture of %v", name, size)
		}
	}
}

func TestEquivalentDataDrawsTheSame(t *testing.T) {
	type celsius float32
	want := viz.Line([]float64{0, 1, 2}, []float64{1, 0, 1})
	for _, y := range []any{
		[]int{1, 0, 1}, []uint8{1, 0, 1}, [3]int16{1, 0, 1}, &[3]float32{1, 0, 1}, []celsius{1, 0, 1},
		[]bool{true, false, true}, []any{1, 0.0, uint(1)}, [][]int{{1}, {0}, {1}},
	} {
		if !drawAlike(viz.Line(nil, y), want) {
			t.Errorf("%#v draws differently", y)
		}
	}
	y := []float64{1, 0, 1}
	p := viz.Line(nil, y)
	if y[1] = 5; !drawAlike(p, want) {
		t.Error("the data was not copied")
	}
}

func TestAwkwardDataDraws(t *testing.T) {
	for _, y := range [][]float64{
		{}, {3}, {0, 0}, {-2, -2}, {nan, nan}, {inf, -inf, 1}, {1, 1 + 1e-15}, {5e-324, 1e-323},
		{-math.MaxFloat64, math.MaxFloat64}, {math.MaxFloat64}, {1e-300, 1e300},
		sample(300, func(x float64) float64 { return (x - 0.5) * 2 * math.MaxFloat64 }),
	} {
		plots := []*viz.Plot{viz.Line(y, y), viz.Scatter(y, y).LogY(), viz.Bar(y, y), viz.Bar(nil, y).LogY().XLim(1, inf), viz.Hist(y, 3)}
		if len(y) > 0 {
			plots = append(plots, viz.Heatmap(y), viz.Image([][]float64{y}).Add(viz.Line(y, y)), small(viz.Subplots(2,
				viz.Scatter(y, y).ColorBy(y).EqualAspect(), viz.Hist(y, 3).LogX(), viz.Heatmap(y).LogColor().ColorMap("diverging"),
				viz.Line(y, y).Add(viz.Arrows([][][2]float64{{{y[0], y[len(y)-1]}}})))))
		}
		for _, p := range plots {
			if size := viz.Pixels(p).Bounds().Size(); size.X < 20 || size.X > 1800 || size.Y < 20 || size.Y > 1200 {
				t.Errorf("%v has size %v", p, size)
			}
		}
	}
	for _, p := range []*viz.Plot{viz.Line(nil, []int{7, 7}), viz.Line(nil, []int{7}), viz.Hist([]int{7, 7}, 4), viz.Bar(nil, []int{7}).LogY()} {
		if find(viz.Pixels(p), blue).Empty() {
			t.Errorf("%v is blank", p)
		}
	}
}

func TestImages(t *testing.T) {
	photo := image.NewNRGBA(image.Rect(5, 5, 6, 7))
	photo.Set(5, 5, red)
	photo.Set(5, 6, green)
	for name, c := range map[string]struct {
		plot        any
		top, bottom color.NRGBA
	}{
		"uint8":       {viz.Image([][]uint8{{200}, {0}}), color.NRGBA{200, 200, 200, 255}, black},
		"unit floats": {viz.Image([][]float32{{0.2}, {1}}), color.NRGBA{51, 51, 51, 255}, white},
		"stretched":   {viz.Image([][]float64{{7}, {-3}}), white, black},
		"RGB":         {viz.Image([][][3]float32{{{1, 0, 0}}, {{0, 1, 0}}}), red, green},
		"NCHW":        {viz.Image([1][3][2][2]int{{{{1, 1}, {0, 0}}, {{0, 0}, {1, 1}}, {}}}), red, green},
		"image.Image": {viz.Image(photo), red, green},
		"bare":        {photo, red, green},
		"with axes":   {viz.Image(photo).XLabel("x"), red, green},
		"heatmap":     {viz.Heatmap([][]int{{9}, {1}}), color.NRGBA{0xfd, 0xe7, 0x25, 255}, color.NRGBA{0x44, 0x01, 0x54, 255}},
	} {
		p := decodedPNG(t, c.plot)
		if top, bottom := find(p, c.top), find(p, c.bottom); top.Empty() || bottom.Empty() || top.Max.Y > bottom.Min.Y {
			t.Errorf("%s: row 0 is in %v and row 1 in %v", name, top, bottom)
		}
	}
}

func TestBatchIsAGrid(t *testing.T) {
	batch := make([][2][2][3]uint8, 10)
	batch[1][0][0][0], batch[5][0][0][1] = 255, 255
	p := viz.Pixels(viz.Image(batch))
	if second, sixth := find(p, red), find(p, green); sixth.Empty() || sixth.Max.X > second.Min.X || sixth.Min.Y < second.Max.Y {
		t.Errorf("image 1 is in %v and image 5 in %v", second, sixth)
	}
	if size := viz.Pixels(viz.Image(make([][8][8]uint8, 60_000))).Bounds().Size(); size.X > 1600 || size.Y > 1600 {
		t.Errorf("a large batch has size %v", size)
	}
}

func TestPlotBundle(t *testing.T) {
	p := viz.Line(nil, []float64{3, nan, 1}).Label("loss").Title("Training")
	b := display.Render(p)
	if got, want := b.Data["text/plain"], `[plot "Training": loss: line of 3 points, y from 1 to 3, ending at 1, 1 not finite]`+"\n  loss █ ▁"; got != want {
		t.Errorf("text %q, want %q", got, want)
	}
	shown, size := b.Metadata["image/png"].(map[string]any), decodedPNG(t, p).Bounds().Size()
	if shown["width"] != size.X/2 || shown["height"] != size.Y/2 {
		t.Errorf("%v dots are shown at %v", size, shown)
	}
}

func TestBadDataPanicsAtTheCall(t *testing.T) {
	line, loop := func() *viz.Plot { return viz.Line(nil, []int{1}) }, []any{nil}
	loop[0] = loop
	row := make([]int8, 1<<14)
	for want, call := range map[string]func(){
		"viz.Line: x has 2 values but y has 1":             func() { viz.Line([]int{1, 2}, []int{1}) },
		"viz.Bar: x has 1 value but y has 2":               func() { viz.Bar([]string{"a"}, []int{1, 2}) },
		"viz.Line: y: want numbers or a tensor, not nil":   func() { viz.Line([]int{1}, nil) },
		"viz.Scatter: y: want numbers or a tensor, not st": func() { viz.Scatter(nil, []any{1, "2"}) },
		"y has shape [2 2 2], but must have one axis or":   func() { viz.Line(nil, [2][2][2]int{}) },
		"x has 1 value but y has shape [2 3]":              func() { viz.Line([]int{1}, [2][3]int{}) },
		"x has shape [2 2], but must have one axis or":     func() { viz.Line([2][2]int{}, [2]int{}) },
		"y has 5,000 series":                               func() { viz.Line(nil, [2][5000]int8{}) },
		"viz.Label: 2 names for 1 series":                  func() { line().Label("a", "b") },
		"viz.Label: 2 names for 3 columns":                 func() { viz.Line(nil, [2][3]int{}).Label("a", "b") },
		"viz.LogX: an axis of names":                       func() { viz.Bar([]string{"a"}, 1).LogX() },
		"cannot have an equal aspect":                      func() { line().LogX().EqualAspect() },
		"viz.ColorBy: only a Scatter":                      func() { line().ColorBy(1) },
		"viz.ColorBy: 2 values for 1 point":                func() { viz.Scatter(1, 1).ColorBy([]int{1, 2}) },
		`"grey", not "jet"`:                                func() { viz.Heatmap([]int{1}).ColorMap("jet") },
		"colour bar needs positive limits":                 func() { viz.Heatmap([]int{1}).ColorLim(0, 1).LogColor() },
		"viz.Arrows: want shape [H W 2]":                   func() { viz.Arrows([2][2]int{}) },
		"1×1 arrows do not match the 1×2 cells":            func() { viz.Heatmap([]int{1, 2}).Add(viz.Arrows([1][1][2]int{})) },
		"viz.Size: want from 100 to 4000 pixels":           func() { line().Size(8, 6) },
		"want 1 or more columns, not 0":                    func() { viz.Subplots(0, line()) },
		"plots, not 0":                                     func() { viz.Subplots(1) },
		"subplots cannot hold subplots":                    func() { viz.Subplots(1, viz.Subplots(1, line())) },
		"subplots cannot be drawn over":                    func() { line().Add(viz.Subplots(1, line())) },
		"viz.LogColor: only a Heatmap":                     func() { viz.Subplots(1, line()).LogColor() },
		"viz.Heatmap: ragged: a row of 1 follows a row of": func() { viz.Heatmap([][]int{{1, 2}, {3}}) },
		"numbers and lists are mixed":                      func() { viz.Hist([]any{1, []int{2}}, 1) },
		"nested more than 32 deep":                         func() { viz.Hist(loop, 1) },
		"draw a slice or a summary":                        func() { viz.Heatmap(slices.Repeat([][]int8{row}, 1<<14)) },
		"bins, not 0":                                      func() { viz.Hist([]int{1}, 0) },
		"not shape [2 2 2]":                                func() { viz.Heatmap([2][2][2]int{}) },
		"viz.Image: want shape [H W]":                      func() { viz.Image([]int{1, 2}) },
		"viz.Image: the *image.RGBA is nil":                func() { viz.Image((*image.RGBA)(nil)) },
		"has no pixels":                                    func() { viz.Image([][]int{{}}) },
		"viz.XLim: the lower limit 2 is not below":         func() { line().XLim(2, 1) },
		"the lower limit NaN":                              func() { line().YLim(nan, 1) },
		"viz.LogY: a logarithmic axis needs positive":      func() { line().YLim(0, 1).LogY() },
		"cannot be logarithmic":                            func() { viz.Heatmap([]int{1}).LogY() },
		"would hide what is under it":                      func() { line().Add(viz.Heatmap([]int{1})) },
		"viz.Captions: 1 caption for 2 images":             func() { viz.Image([2][2][2]int{}).Captions("a") },
		"only a Heatmap has a scale":                       func() { line().ColorLim(0, 1) },
		"viz.ColorLim: want finite limits":                 func() { viz.Heatmap([]int{1}).ColorLim(1, 1) },
		"viz.Animate: the function is nil":                 func() { viz.Animate(1, nil) },
		"want 0 or more frames, not -1":                    func() { viz.Animate(-1, nil) },
		"only an Image has captions":                       func() { line().Captions("a") },
		"a grid of images has no axes":                     func() { viz.Image([2][2][2]int{}).Add(line()) },
		"viz.Add: the plot is nil":                         func() { line().Add(nil) },
	} {
		func() {
			defer func() {
				if err, _ := recover().(error); err == nil || !strings.Contains(err.Error(), want) {
					t.Errorf("got %v, want %q", err, want)
				}
			}()
			call()
		}()
	}
}

func BenchmarkPlot(b *testing.B) {
	random := rand.New(rand.NewPCG(1, 2))
	noise := func(float64) float64 { return random.NormFloat64() }
	x, y := sample(1e6, noise), sample(1e6, noise)
	loss := sample(2000, func(x float64) float64 { return math.Exp(-9*x) + 0.03*noise(x) })
	rows := slices.Collect(slices.Chunk(y, 1000))
	names := strings.Fields(fmt.Sprint(x))
	vectors := tensor.Randn(1000, 1000, 2).Realize()
	for name, plot := range map[string]func() *viz.Plot{
		"loss":        func() *viz.Plot { return viz.Line(nil, loss).Title("Loss") },
		"line":        func() *viz.Plot { return viz.Line(nil, y) },
		"tangle":      func() *viz.Plot { return viz.Line(x, y) },
		"scatter":     func() *viz.Plot { return viz.Scatter(x, y) },
		"histogram":   func() *viz.Plot { return viz.Hist(y, 100) },
		"heatmap":     func() *viz.Plot { return viz.Heatmap(rows) },
		"log heatmap": func() *viz.Plot { return viz.Heatmap(rows).LogColor() },
		"image":       func() *viz.Plot { return viz.Image(rows) },
		"bars":        func() *viz.Plot { return viz.Bar(x, y) },
		"named bars":  func() *viz.Plot { return viz.Bar(names, y) },
		"log axes":    func() *viz.Plot { return viz.Scatter(x, y).LogX().LogY() },
		"coloured":    func() *viz.Plot { return viz.Scatter(x, y).ColorBy(x) },
		"1000 lines":  func() *viz.Plot { return viz.Line(nil, rows) },
		"10 lines":    func() *viz.Plot { return viz.Line(nil, slices.Collect(slices.Chunk(y, 10))) },
		"arrows":      func() *viz.Plot { return viz.Heatmap(rows).Add(viz.Arrows(vectors)) },
		"subplots": func() *viz.Plot {
			return viz.Subplots(2, slices.Repeat([]*viz.Plot{viz.Scatter(x[:250_000], y[:250_000])}, 4)...)
		},
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				pngOf(plot())
			}
		})
		b.Run(name+" as SVG", func(b *testing.B) {
			for b.Loop() {
				b.ReportMetric(float64(len(saved(b, plot(), "plot.svg")))/1e6, "MB")
			}
		})
	}
}
