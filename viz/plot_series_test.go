package viz_test

import (
	"bytes"
	"image"
	"image/color"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/kiln-nb/kiln/tensor"
	"github.com/kiln-nb/kiln/tensor/field"
	"github.com/kiln-nb/kiln/viz"
)

// small keeps a test quick.
func small(p *viz.Plot) *viz.Plot { return p.Size(240, 180) }

// top says which colour is uppermost at the left of a heatmap's data.
func top(p *viz.Plot) color.NRGBA {
	return color.NRGBAModel.Convert(viz.Pixels(small(p)).At(80, 30)).(color.NRGBA)
}

func TestMatrixIsSeveralSeries(t *testing.T) {
	x, a, b := []int{1, 2, 4}, []int{1, 2, 3}, []int{5, 3, 4}
	columns := [][]int{{1, 5}, {2, 3}, {3, 4}}
	want := small(viz.Line(x, a).Label("w 0").Add(viz.Line(x, b).Label("w 1")))
	for name, p := range map[string]*viz.Plot{
		"columns":  viz.Line(x, columns).Label("w 0", "w 1"),
		"rows":     viz.Line(x, [][]int{a, b}).Label("w"),
		"matrix x": viz.Line([][]int{{1, 1}, {2, 2}, {4, 4}}, columns).Label("w"),
	} {
		if !drawAlike(small(p), want) {
			t.Errorf("%s: %v draws differently", name, p)
		}
	}
}

func TestAHistoryCanBeLabelledFromItsStart(t *testing.T) {
	for want, p := range map[string]*viz.Plot{
		"a: line of 0 points; b: line of 0 points":    viz.Line(nil, [][]int{}),
		"ending at 3; b: line of 1 point, y from 4":   viz.Line(nil, [][]int{{3, 4}}),
		"b: line of 1 point, x from 9 to 9, y from 4": viz.Line([]int{9}, [][]int{{3, 4}}),
	} {
		if got := p.Label("a", "b").String(); !strings.Contains(got, want) {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestLegendIsClearOfTheData(t *testing.T) {
	p := viz.Pixels(small(viz.Bar(nil, []int{1}).YLim(0, 1).Add(viz.Line(nil, []float64{nan}).Label("key"))))
	if data, key := find(p, blue), find(p, orange); key.Empty() || key.Max.Y > data.Min.Y {
		t.Errorf("the legend is in %v and the data in %v", key, data)
	}
}

func TestALongLegendLeavesRoomForTheData(t *testing.T) {
	rising := viz.Line(nil, []int{0, 1}).Add(viz.Line(nil, slices.Repeat([][]float64{slices.Repeat([]float64{nan}, 12)}, 2)))
	if ink := find(viz.Pixels(rising.Size(150, 120)), blue); ink.Dy() < 80 {
		t.Errorf("the line is only in %v", ink)
	}
}

func TestSeriesThatShareAColourAreAllDrawn(t *testing.T) {
	y := [][]float64{slices.Repeat([]float64{nan}, 40), slices.Repeat([]float64{nan}, 40)}
	y[0][0], y[1][0], y[0][32], y[1][32] = 0, 0, 1, 1
	if ink := find(viz.Pixels(small(viz.Line(nil, y))), blue); ink.Dy() < 200 {
		t.Errorf("the first colour is only in %v", ink)
	}
}

func TestColourScales(t *testing.T) {
	column := func(values ...float64) *viz.Plot { return viz.Heatmap(slices.Collect(slices.Chunk(values, 1))) }
	yellow, teal, pale := color.NRGBA{0xfd, 0xe7, 0x25, 255}, color.NRGBA{0x21, 0x91, 0x8c, 255}, color.NRGBA{0xf1, 0xef, 0xec, 255}
	for name, c := range map[string]struct {
		plot *viz.Plot
		want color.NRGBA
	}{
		"signed":          {column(0, -1, 3), pale},
		"barely signed":   {column(3, -0.01), yellow},
		"all zero":        {column(0, 0), teal},
		"signed limits":   {column(0, 1).ColorLim(-1, 1), pale},
		"told to diverge": {column(0, 1).ColorMap("Diverging"), pale},
		"told not to":     {column(0, -1, 1).ColorMap("viridis"), teal},
		"grey":            {column(2, 1).ColorMap("grey"), white},
		"log":             {column(10, 1, 100, 0).LogColor(), teal},
		"log of zero":     {column(0, 1, 100).LogColor(), color.NRGBA{}},
		"log limits":      {column(10, 20).LogColor().ColorLim(0.1, 1000), teal},
	} {
		if got := top(c.plot); got != c.want {
			t.Errorf("%s: colour %v, want %v", name, got, c.want)
		}
	}
}

func TestMarksTakeTheColourOfTheirValue(t *testing.T) {
	for _, n := range []int{20, 2000} {
		x := sample(n, func(x float64) float64 { return x })
		p := viz.Pixels(small(viz.Scatter(x, x).ColorBy(sample(n, func(x float64) float64 { return math.Round(1 - x) }))))
		data := image.Rect(0, 0, 360, 360)
		high, low := find(p, color.NRGBA{0xad, 0xdc, 0x30, 255}, data), find(p, color.NRGBA{0x3b, 0x52, 0x8b, 255}, data)
		if high.Empty() || low.Empty() || high.Max.X > low.Min.X+12 {
			t.Errorf("of %d marks, the high are in %v and the low in %v", n, high, low)
		}
	}
}

func TestEqualAspect(t *testing.T) {
	oblong := func() *viz.Plot { return viz.Line([]int{0, 2, 2, 0, 0}, []int{0, 0, 1, 1, 0}).EqualAspect() }
	for i, p := range []*viz.Plot{oblong(), oblong().Size(200, 400), oblong().XLim(-1, 3).YLim(-2, 2), viz.Subplots(1, oblong()).Size(500, 150)} {
		if ink := find(viz.Pixels(p), blue); math.Abs(float64(ink.Dx()-4)/float64(ink.Dy()-4)-2) > 0.03 {
			t.Errorf("plot %d has a 2 by 1 oblong in %v", i, ink)
		}
	}
}

func TestSubplots(t *testing.T) {
	bar := func(height float64) *viz.Plot { return viz.Bar(nil, []float64{height}).YLim(0, height) }
	second := viz.Line(nil, []int{}).Add(bar(123456)).Title("title").XLabel("x")
	whole := viz.Subplots(2, bar(1), second, nil, viz.Line(nil, []int{}).Add(viz.Line(nil, []int{})).Add(bar(1))).Size(500, 400)
	second.YLim(0, 1e9) // too late to matter
	p := viz.Pixels(whole)
	upper := image.Rect(0, 0, 1000, 380)
	first, beside, below := find(p, blue, upper), find(p, orange, upper), find(p, color.NRGBA{0x1f, 0x9d, 0x63, 255})
	if size := p.Bounds().Size(); size != image.Pt(1000, 800) {
		t.Errorf("size %v", size)
	}
	if first.Empty() || first.Min.Y != beside.Min.Y || first.Max.Y != beside.Max.Y || first.Max.X > beside.Min.X || below.Min.X != beside.Min.X || below.Min.Y < beside.Max.Y {
		t.Errorf("the plots are in %v, %v and %v", first, beside, below)
	}

	line, heatmap := func() *viz.Plot { return viz.Line(nil, []int{1, 50}) }, viz.Heatmap([]int{1, 2})
	if !drawAlike(small(viz.Subplots(2, line(), heatmap).LogY()), small(viz.Subplots(2, line().LogY(), heatmap))) {
		t.Error("LogY did not go to the one plot that it suits")
	}
}

func TestSubplotsAreShownAsTheyWere(t *testing.T) {
	pair := func(i int) *viz.Plot {
		return small(viz.Subplots(2, viz.Bar(nil, []int{i, 1}), viz.Image([][]int{{i}})))
	}
	notebook := runCell(t, func() {
		p := pair(2)
		viz.Show(pair(1)).Update(p)
		p.YLabel("later")
		viz.Animate(3, func(i int) any { return pair(i) })
	})
	if !bytes.Equal(notebook.Latest(0).Data["image/png"].([]byte), pngOf(pair(2))) {
		t.Error("Update did not show the subplots as they were")
	}
	if frames := replayed(t, notebook.Latest(1)); len(frames) != 3 {
		t.Errorf("%d frames are replayed", len(frames))
	}
}

func TestArrowsPointAlongTheirVectors(t *testing.T) {
	// An arrow is widest at its head.
	for _, v := range []field.Vec2{{1, 0}, {-1, 0}, {0, 1}, {0, -1}} {
		p := viz.Pixels(small(viz.Arrows([][]field.Vec2{{v}})))
		all := find(p, blue, image.Rect(0, 60, 480, 360))
		step := image.Pt(int(v[0])*all.Dx()/2, int(v[1])*all.Dy()/2)
		head, tail := find(p, blue, all.Intersect(all.Add(step))), find(p, blue, all.Intersect(all.Sub(step)))
		if min(head.Dx(), head.Dy()) < 2*min(tail.Dx(), tail.Dy()) || (all.Dx() > all.Dy()) != (v[0] != 0) {
			t.Errorf("%v has its head in %v and its tail in %v", v, head, tail)
		}
	}
}

func TestDenseArrowsAreThinned(t *testing.T) {
	wind := field.FromTensor[field.Vec2](tensor.Ones(200, 300, 2))
	p := viz.Pixels(small(viz.Heatmap(tensor.Zeros(200, 300)).Add(viz.Arrows(wind))))
	ink, columns := find(p, white), 0
	inked := func(x int) bool { return !find(p, white, image.Rect(x, ink.Min.Y, x+1, ink.Max.Y)).Empty() }
	for x := ink.Min.X; x < ink.Max.X; x++ {
		if inked(x) && !inked(x-1) {
			columns++
		}
	}
	if columns < 6 || columns > 12 {
		t.Errorf("%d columns of arrows", columns)
	}
}

func TestPlotsAsText(t *testing.T) {
	for want, p := range map[string]*viz.Plot{
		"[plot: up: line of 3 points, x from 1 to 3, y from 0 to 8, ending at 8; down: line of 3 points, x from 1 to 3, y from 0 to 8, ending at 0, 1 not finite]\n" +
			"  up   ▁▄█\n  down █ ▁": viz.Line([]int{1, 2, 3}, [][]float64{{0, 8}, {3, nan}, {8, 0}}).Label("up", "down"),
		"[plot: histogram of 2 bins from 1 to 100, 1 not finite or not positive]\n  █▄": viz.Hist([]int{0, 1, 2, 100}, 2).LogX(),
		"[plot: heatmap of 2×2, from 0 to 4, 1 not finite]\n  ··▒▒\n  ██  ":             viz.Heatmap([][]float64{{0, 2}, {4, nan}}),
		"[plot: 2 bars, y from 1000.1 to 1000.4]\n  a ████████████████████████ 1000.1\n  b ████████████████████████ 1000.4": viz.Bar(
			[]string{"a", "b"}, []float64{1000.1, 1000.4}),
		"[plot: arrows of 1×3, length from 0 to 5]\n  ↘ · ↑":               viz.Arrows([][][2]int{{{3, 4}, {0, 0}, {0, -1}}}),
		"[plot \"all\": 1 subplot]\n  [plot: 1 bar, y from 2 to 2]\n    █": viz.Subplots(2, nil, viz.Bar(nil, []int{2})).Title("all"),
	} {
		if got := p.String(); got != want {
			t.Errorf("got\n%s\nwant\n%s", got, want)
		}
	}
}
