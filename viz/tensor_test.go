package viz_test

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/kiln-nb/kiln/internal/display"
	"github.com/kiln-nb/kiln/tensor"
	"github.com/kiln-nb/kiln/viz"
	"github.com/kiln-nb/kiln/viz/internal/viztest"
)

type grid struct{ values *tensor.Tensor }

func (g *grid) Tensor() *tensor.Tensor { return g.values }

func TestTensorsDrawAsSlicesDo(t *testing.T) {
	y := tensor.New([]float32{1, 0, 2})
	want := viz.Line(nil, []int{1, 0, 2})
	for _, v := range []any{y, y.Unsqueeze(1), y.Cast(tensor.Float32.Vec(3)), &grid{y}, []*tensor.Tensor{tensor.New(1), tensor.New(0), tensor.New(2)}} {
		if !drawAlike(viz.Line(nil, v), want) {
			t.Errorf("%v draws differently", v)
		}
	}
	batch := make([][2][2]uint8, 300)
	batch[255][1][0] = 100
	if !drawAlike(viz.Image(tensor.New(batch)), viz.Image(batch)) {
		t.Error("a batch of uint8 images draws differently")
	}
}

func TestUpdateIsNotChangedByAssign(t *testing.T) {
	w := tensor.New([]float32{1.5})
	notebook := runCell(t, func() {
		viz.Show(nil).Update(w)
		w.Assign(tensor.Zeros(1))
		w.Realize()
	})
	if got := notebook.Text(0); !strings.Contains(got, "1.5") {
		t.Errorf("shows %q", got)
	}
}

func TestKernelsLaunchedForDisplayAreInThePanel(t *testing.T) {
	for name, show := range map[string]func(any){
		"result": func(v any) { display.Render(v) },
		"update": func(v any) { viz.Show(nil).Update(v) },
	} {
		notebook := viztest.Attach(t)
		end := display.BeginCell(true)
		show(tensor.New([]float32{1.5, 2.5}).Add(1))
		end()
		if got := notebook.Text(notebook.Outputs() - 1); !strings.Contains(got, "· 1 launch in") {
			t.Errorf("%s: the panel is %q", name, got)
		}
	}
}

func TestDiskTensorsAreShown(t *testing.T) {
	t.Chdir(t.TempDir())
	large := tensor.Arange(1100*1000).Reshape(1100, 1000).To("disk:x.bin")
	notebook := runCell(t, func() { viz.Show(large) })
	if got := notebook.Text(0); !strings.Contains(got, "1099999") {
		t.Errorf("shown as %s", got)
	}
	if !drawAlike(viz.Line(nil, large.Reshape(-1).Slice(0, 0, 3)), viz.Line(nil, []int{0, 1, 2})) {
		t.Error("a disk tensor draws differently")
	}
}

func TestPlotsReadOnlyWhatTheyDrawOfAFile(t *testing.T) {
	t.Chdir(t.TempDir())
	if err := errors.Join(os.WriteFile("x.bin", nil, 0o600), os.Truncate("x.bin", 1<<38)); err != nil {
		t.Fatal(err)
	}
	vast, err := tensor.Open("x.bin", tensor.Uint8, -1, 8, 8)
	if err != nil {
		t.Fatal(err)
	}
	if got, want := viz.Image(vast).String(), "[plot: 4,294,967,296 images of 8×8]"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	defer func() {
		if got := fmt.Sprint(recover()); !strings.Contains(got, "draw a slice or a summary") {
			t.Error(got)
		}
	}()
	viz.Hist(vast, 10)
}
