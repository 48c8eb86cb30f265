package preview

import (
	"encoding/base64"
	"image/color"
	"image/png"
	"math"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/kiln-nb/kiln/internal/device/devicetest"
	"github.com/kiln-nb/kiln/internal/erased"
	"github.com/kiln-nb/kiln/tensor"
	"github.com/kiln-nb/kiln/tensor/field"
	"github.com/kiln-nb/kiln/viz/internal/array"
)

func markupOf(t *tensor.Tensor) string { return Tensor(t).Data["text/html"].(string) }

func wantAll(t *testing.T, markup string, parts ...string) {
	t.Helper()
	markup = regexp.MustCompile(`base64,[^']*`).ReplaceAllString(markup, "")
	for _, want := range parts {
		if !strings.Contains(markup, want) {
			t.Errorf("no %q in %.1500s", want, markup)
		}
	}
}

// nanDots counts the dots of the first picture that have the colour of NaN.
func nanDots(t *testing.T, markup string) (n int) {
	encoded := regexp.MustCompile(`base64,([^']*)`).FindStringSubmatch(markup)[1]
	picture, err := png.Decode(base64.NewDecoder(base64.StdEncoding, strings.NewReader(encoded)))
	if err != nil {
		t.Fatal(err)
	}
	for y := range picture.Bounds().Dy() {
		for x := range picture.Bounds().Dx() {
			if color.NRGBAModel.Convert(picture.At(x, y)) == nanColour.Alpha(1) {
				n++
			}
		}
	}
	return n
}

func TestEachShapeHasItsKind(t *testing.T) {
	for want, shape := range map[string][]int{
		"</div><table":               {16, 12},
		"a line through":             {1, 33},
		"the scale of colours":       {17, 12},
		"1 image of 9×8 · colour":    {9, 8, 3},
		"2 images of 9×8 · colour":   {2, 3, 9, 8},
		"2 images of 9×8 · an image": {9, 8, 2},
		"the first 32 of 40 images":  {40, 1, 6, 6},
		"seen as 40×3":               {20, 2, 3},
		"a dot is the mean of 1×2":   {2, 400},
		"one pixel in 2×2":           {2, 370, 370},
	} {
		size := asMatrix(shape)
		wantAll(t, markupOf(tensor.New(make([]float32, size[0]*size[1])).Reshape(shape...)), want)
	}
}

func TestOneNaNInALargeMatrixShows(t *testing.T) {
	const rows, columns = 1031, 1033 // primes, so the last tiles are partial
	values := make([]float32, rows*columns)
	for i := range values {
		values[i] = float32(1 + i/columns)
	}
	values[515*columns], values[515*columns+900] = float32(math.NaN()), float32(math.Inf(-1))
	markup := markupOf(tensor.New(values).Reshape(rows, columns))
	wantAll(t, markup, "min 1 · max 1031 · mean 516<", ">1 NaN<", ">1 Inf<")
	if n := nanDots(t, markup); n < 100 {
		t.Errorf("the NaN has %d dots", n)
	}
}

func TestAStoredTensorIsReadWhole(t *testing.T) {
	size := devicetest.Sample(mostCopied, 1<<28) + 4096
	wantAll(t, markupOf(tensor.Arange(size).Eq(12345).Realize()), "· min 0 · max 1 ·")
}

func TestANarrowRangeHasItsFigures(t *testing.T) {
	values := make([]float64, 40*40)
	for i := range values {
		values[i] = 1 + float64(i%3/2)*3e-7
	}
	wantAll(t, markupOf(tensor.New(values).Reshape(40, 40)), "min 1 · max 1.0000003 · mean 1.0000001<", "<span>1.0000003</span>")
}

func TestVastTensorsAreSampled(t *testing.T) {
	row := tensor.Arange(1_000_000)
	vast := row.Expand(1_000_000, 1_000_000).Add(1)
	for range 4 { // what is computed again and again is otherwise kept
		b := Tensor(vast)
		wantAll(t, b.Data["text/html"].(string), "in a sample of 36,864: min 1 · max 1e+06 · mean 5", ">999996<")
		wantAll(t, b.Plain(), "[[      1       2       3 ...  999998  999999 1000000]\n", " int64 [1000000 1000000]")
	}
	if erased.TensorComputed(vast) {
		t.Error("it was stored")
	}

	t.Chdir(t.TempDir())
	if err := os.WriteFile("x.bin", append(make([]byte, 1<<21-1), 9), 0o600); err != nil {
		t.Fatal(err)
	}
	onDisk, err := tensor.Open("x.bin", tensor.Uint8, -1, 1024)
	if err != nil {
		t.Fatal(err)
	}
	wantAll(t, markupOf(onDisk), "in a sample of 4,096: min 0 · max 9")
}

func TestAVastFieldShowsItsActiveCells(t *testing.T) {
	vast := field.Declare[float32]()
	field.Root().Pointer(512, 512).Dense(64, 64).Place(vast)
	if Field(array.StorageOf(vast)) != nil {
		t.Error("a field that is not in use was read")
	}
	show := func() string { return Field(array.StorageOf(vast))("<cells>").Data["text/html"].(string) }
	vast.Set(4096, 6400, 5)
	vast.Set(float32(math.NaN()), 6430, 30)
	wantAll(t, show(), "4,096 active cells", "min 0 · max 4096 · mean 1<", ">1 NaN<", ">6,463<", "&lt;cells&gt;")
	for i := range 100 {
		vast.Set(0, 64*i, 640)
	}
	vast.Fill(2)
	wantAll(t, show(), "413,696 active cells", "in a sample of 10", ": min 2 · max 2 · mean 2<")
}

func BenchmarkTensor(b *testing.B) {
	for name, t := range map[string]*tensor.Tensor{
		"1024²": tensor.Randn(1024, 1024), "8192²": tensor.Randn(8192, 8192), "8191²": tensor.Randn(8191, 8191), "8192² with NaN": tensor.Randn(8192, 8192).Log(),
		"line of 10⁷": tensor.Randn(1e7), "60000 images": tensor.Rand(60000, 28, 28), "broadcast": tensor.Randn(1e5).Expand(1e5, 1e5),
	} {
		b.Run(name, func(b *testing.B) {
			Tensor(t)
			for b.Loop() {
				Tensor(t)
			}
		})
	}
}
