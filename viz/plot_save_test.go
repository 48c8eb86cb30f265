package viz_test

import (
	"bytes"
	"encoding/xml"
	"errors"
	"image"
	"image/color"
	"image/png"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/kiln-nb/kiln/viz"
)

func saved(t testing.TB, p *viz.Plot, name string) []byte {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := p.Save(path); err != nil {
		t.Fatal(err)
	}
	contents, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return contents
}

// parseSVG returns how many elements of each name there are, and the texts.
func parseSVG(t *testing.T, svg []byte) (elements map[string]int, texts []string) {
	t.Helper()
	elements = map[string]int{}
	for decoder := xml.NewDecoder(bytes.NewReader(svg)); ; {
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			return elements, texts
		} else if err != nil {
			t.Fatal(err)
		}
		switch token := token.(type) {
		case xml.StartElement:
			elements[token.Name.Local]++
		case xml.CharData:
			texts = append(texts, string(token))
		}
	}
}

func TestSavePNG(t *testing.T) {
	p, err := png.Decode(bytes.NewReader(saved(t, viz.Bar(nil, []int{1}).Size(200, 100), "a plot.PnG")))
	if err != nil {
		t.Fatal(err)
	}
	if size, ground := p.Bounds().Size(), color.NRGBAModel.Convert(p.At(0, 0)); size != image.Pt(400, 200) || ground != white || find(p, blue).Empty() {
		t.Errorf("size %v, ground %v, bar in %v", size, ground, find(p, blue))
	}
}

func TestSVGKeepsTextAsText(t *testing.T) {
	const text, unfit = `<script>"&'pt"]]>`, "\x00\xff\uffff"
	p := viz.Bar([]string{"0" + text}, []int{1}).Title("1" + text).XLabel("2" + text).YLabel("3" + text).Label("4" + text).YTicks(unfit)
	elements, texts := parseSVG(t, saved(t, viz.Subplots(1, p, viz.Image([][]int{{1}}).Captions("5"+text)).Title("6"+text), "p.SVG"))
	for _, number := range "0123456" {
		if !slices.Contains(texts, string(number)+text) {
			t.Errorf("text %c is not among %q", number, texts)
		}
	}
	if elements["script"] > 0 || elements["svg"] != 1 || elements["image"] != 1 {
		t.Errorf("elements %v", elements)
	}
}

func TestCellsThatDifferReadDifferently(t *testing.T) {
	for want, cells := range map[[2]string][]float64{
		{"1000.13", "1000.19"}: {1000.13, 1000.19}, {"0.121", "0.124"}: {0.1212, 0.1238}, {"0.12", "12.3"}: {0.1234, 12.34},
	} {
		_, texts := parseSVG(t, saved(t, viz.Heatmap(cells), "p.svg"))
		if !slices.Contains(texts, want[0]) || !slices.Contains(texts, want[1]) {
			t.Errorf("the texts of %v are %q", cells, texts)
		}
	}
}

func TestSVGStaysSmall(t *testing.T) {
	wave := func(n int, turns float64) []float64 {
		return sample(n, func(x float64) float64 { return math.Sin(turns * x) })
	}
	x, y := wave(100_000, 50_000), wave(100_000, 70_001)
	for name, c := range map[string]struct {
		plot   *viz.Plot
		images int
	}{
		"few marks": {viz.Scatter(x[:1000], y[:1000]), 0},
		"long line": {viz.Line(nil, y), 0},
		"tangle":    {viz.Line(x, y), 1},
		"marks":     {viz.Scatter(x, y), 1},
		"bars":      {viz.Bar(nil, y), 1},
	} {
		svg := saved(t, small(c.plot), "p.svg")
		if elements, _ := parseSVG(t, svg); len(svg) > 500_000 || elements["image"] != c.images || bytes.Count(svg, []byte("data:image/png;")) != c.images {
			t.Errorf("%s: %d bytes, with %v", name, len(svg), elements)
		}
	}
}

func TestFailedSaveChangesNothing(t *testing.T) {
	folder := t.TempDir()
	if err := errors.Join(os.WriteFile(filepath.Join(folder, "p.jpg"), []byte("old"), 0o600), os.Mkdir(filepath.Join(folder, "d.png"), 0o700)); err != nil {
		t.Fatal(err)
	}
	for name, want := range map[string]string{"p.jpg": "must end in .png or .svg", "png": "must end in", "d.png": "it is a folder", "absent/p.svg": "p.svg"} {
		if err := viz.Line(nil, []int{1}).Save(filepath.Join(folder, name)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", name, err, want)
		}
	}
	entries, _ := os.ReadDir(folder)
	if old, _ := os.ReadFile(filepath.Join(folder, "p.jpg")); string(old) != "old" || len(entries) != 2 {
		t.Errorf("the folder has %v, and the old file %q", entries, old)
	}
}
