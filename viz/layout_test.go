package viz_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/kiln-nb/kiln/internal/display"
	"github.com/kiln-nb/kiln/tensor/field"
	"github.com/kiln-nb/kiln/viz"
)

func wantLayout(t *testing.T, v *viz.View, lines ...string) {
	t.Helper()
	text := regexp.MustCompile(` +`).ReplaceAllString(v.String(), " ")
	for _, want := range lines {
		if !strings.Contains(text, want) {
			t.Errorf("no %q in\n%v", want, v)
		}
	}
}

func TestLayoutOfASparseGrid(t *testing.T) {
	u, v := field.Declare[float32](), field.Declare[float64]()
	blocks := field.Root().Pointer(4, 8)
	blocks.Bitmasked(2, 3).Place(u)
	wantLayout(t, viz.Layout(blocks), "not used yet", "Pointer(4, 8) [4 8] 0 of 32 128 B")
	blocks.Dense(16, 16).Place(v) // looking has not fixed the layout
	u.Set(1, 2, 5)
	u.Set(1, 3, 3)
	u.Set(1, 7, 23)
	before := u.Bytes()
	wantLayout(t, viz.Layout("u", u, map[string]any{"v": v}), "2 fields", "Pointer(4, 8) [4 8] 2 of 32",
		"├─ Bitmasked(2, 3) [8 24] 3 of 192 56 B u float32", "└─ Dense(16, 16) [64 128] 512 of 8,192 4.10 kB v float64",
		"[0:8, 0:24] \n ········\n ·█······\n ········\n ·······█\n", "\n ·····█··················\n ···█····················\n")
	if u.Bytes() != before || u.Active(0, 0) {
		t.Error("looking activated something")
	}
}

func TestLayoutOfAVastGridAndOfLists(t *testing.T) {
	vast := field.Declare[float32]()
	field.Root().Pointer(64, 64, 64).Pointer(64, 64, 64).Dense(8, 8, 8).Place(vast)
	vast.Set(1, 20000, 8, 16)
	wantLayout(t, viz.Layout(vast), "141 TB if dense", "1 of 68,719,476,736", "[20000:20008, 8:16] axes 0 and 1, the active part")

	lists := field.Declare[int32]()
	field.Root().Dense(3).Dynamic(6).Place(lists)
	for _, i := range []int{0, 0, 2, 0} {
		lists.Append(7, i)
	}
	wantLayout(t, viz.Layout(lists), "Dynamic(6) [3 6] 4 of 18", " ███···\n ······\n █·····")
}

func TestLayoutOfBitsAndBytes(t *testing.T) {
	height, speed := field.QuantFixed(14, 2, true), field.QuantFloat(5, 9, true)
	pack := field.Bitpack(32, height, speed)
	word := "|....|s|eeeee|ffffffff|s|iiiiiiiiiiiii|"
	wantLayout(t, viz.Layout(pack), "not placed", word)
	particles := field.Declare[struct {
		Alive bool
		Mass  float64
	}]()
	field.Root().Dense(10).Place(pack, particles)
	wantLayout(t, viz.Layout("h", height, "p", particles), word, "32 bits · 4 spare", "h QuantFixed(14, 2, true) · bits 13–0", "-2 to 1.99976",
		"240 B", "24 bytes, with 11 of padding", "byte 8 p.Alive bool", "bytes 9–15 padding", "bytes 16–23 p.Mass float64")

	small := field.QuantInt(3, true)
	field.Root().Packed(8, 5).Place(small)
	wantLayout(t, viz.Layout(small), "Packed(8, 5) [5] 5 3 B", "|..|s|ii|s|ii|", "-4 to 3")
}

func TestLayoutKeepsNamesAsText(t *testing.T) {
	q, plain := field.QuantInt(3, false), field.Declare[int8]()
	field.Root().Dense(2).Place(field.Bitpack(8, q), plain)
	const name = `<script>'"`
	markup := display.Render(viz.Layout(name, q, name, plain, name, field.Declare[int8]())).Data["text/html"].(string)
	if strings.Contains(markup, "<script") || !strings.Contains(markup, "&lt;script&gt;&#39;&#34;") {
		t.Error(markup)
	}
}

func TestLayoutRefusesOtherThings(t *testing.T) {
	for _, of := range [][]any{{}, {nil}, {3}, {"name"}, {(*field.Field[int])(nil)}, {new(field.Node)}, {new(field.Field[int])}} {
		func() {
			defer func() {
				if got := fmt.Sprint(recover()); !strings.HasPrefix(got, "viz.Layout: want ") {
					t.Errorf("%#v: %s", of, got)
				}
			}()
			viz.Layout(of...)
		}()
	}
}

func BenchmarkLayout(b *testing.B) {
	vast := field.Declare[float32]()
	field.Root().Pointer(1024, 1024).Pointer(1024, 1024).Dense(4, 4).Place(vast)
	for i := range 100_000 {
		vast.Set(1, i/300*4, i%300*4)
	}
	for b.Loop() {
		viz.Layout(vast)
	}
}
