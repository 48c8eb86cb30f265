package viz_test

import (
	"strings"
	"testing"

	"github.com/kiln-nb/kiln/internal/display"
	"github.com/kiln-nb/kiln/tensor"
	"github.com/kiln-nb/kiln/tensor/field"
	"github.com/kiln-nb/kiln/viz"
)

func TestEveryKindOfFieldDisplays(t *testing.T) {
	vast := field.Declare[float32]()
	field.Root().Pointer(512, 512).Dense(64, 64).Place(vast)
	vast.Set(7, 6400, 5)
	for want, f := range map[string]any{
		"[6400 5]:7":  vast,
		"not placed":  field.Declare[int32](),
		"{0 0} {0 0}": field.New[struct{ A, B int8 }](2),
		"[3 2]":       field.New[field.Vec2](3),
	} {
		b := display.Render(f)
		if table, _ := b.Data["text/html"].(string); !strings.Contains(b.Plain()+table, want) {
			t.Errorf("%T shows as %s, want %s", f, b.Plain(), want)
		}
	}
}

func TestPlotsKeepAFieldAsItWas(t *testing.T) {
	row, grid := field.FromTensor[int32](tensor.Arange(4)), field.FromTensor[float32](tensor.Eye(5))
	plots := func(row, grid any) []*viz.Plot {
		return []*viz.Plot{viz.Line(row, row), viz.Scatter(nil, row), viz.Bar(nil, row), viz.Hist(grid, 3), viz.Heatmap(grid), viz.Image(grid)}
	}
	got, want := plots(row, grid), plots(tensor.Arange(4), tensor.Eye(5))
	row.Fill(9)
	grid.Fill(9)
	for i := range got {
		if !drawAlike(got[i], want[i]) {
			t.Errorf("%v is not drawn as %v", got[i], want[i])
		}
	}
}
