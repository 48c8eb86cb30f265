package preview

import (
	"math"
	"regexp"
	"strings"
	"testing"

	"github.com/kiln-nb/kiln/tensor"
)

// lines returns the heading and then each row, with single spaces between the cells.
func lines(t *tensor.Tensor) []string {
	markup := regexp.MustCompile(`<figure.*</summary>`).ReplaceAllString(Tensor(t).Data["text/html"].(string), "")
	markup = strings.NewReplacer("</tr>", "\n", "</div>", "\n", " · "+t.Device(), "").Replace(markup)
	var lines []string
	for line := range strings.Lines(regexp.MustCompile(`<[^>]*>`).ReplaceAllString(markup, " ")) {
		if words := strings.Fields(line); len(words) > 0 {
			lines = append(lines, strings.Join(words, " "))
		}
	}
	return lines
}

func TestSmallTensors(t *testing.T) {
	for want, v := range map[string]*tensor.Tensor{
		"scalar float32|0.1":                                        tensor.New(float32(0.1)),
		"scalar float64|3.141592653589793":                          tensor.New(math.Pi),
		"[0 3] float32 · empty":                                     tensor.Zeros(0, 3),
		"[2] float32|0 1|2.50 3.25":                                 tensor.New([]float32{2.5, 3.25}),
		"[2] float64|0 1|1.000e+00 1.000e-09":                       tensor.New([]float64{1, 1e-9}),
		"[2] float64|0 1|1.0000 2.0000":                             tensor.New([]float64{1.00001, 2}),
		"[2] float64|0 1|2.5000 1.0000":                             tensor.New([]float64{2.5, 1.00001}),
		"[2] bool|0 1|true false":                                   tensor.New([]bool{true, false}),
		"[2] int64|0 1|9007199254740993 -9223372036854775808":       tensor.New([]int64{1<<53 + 1, math.MinInt64}),
		"[1] uint64|0|18446744073709551615":                         tensor.New([]uint64{math.MaxUint64}),
		"[1] float32x2|0 1|0 1 2":                                   tensor.New([][]float32{{1, 2}}).Cast(tensor.Float32.Vec(2)),
		"[2 1 1 2] int64|0 1|[0, 0, :, :]|0 0 1|[1, 0, :, :]|0 2 3": tensor.Arange(4).Reshape(2, 1, 1, 2),
		"[2 4] float64 · min -1 · max 5 · mean 2 · 1 NaN · 2 Inf|0 1 2 3|0 NaN +Inf -Inf -1|1 1 2 3 5": tensor.New(
			[][]float64{{math.NaN(), math.Inf(1), math.Inf(-1), -1}, {1, 2, 3, 5}}),
	} {
		if got := strings.Join(lines(v), "|"); got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
}

func TestLongAxesLoseTheirMiddle(t *testing.T) {
	for _, c := range []struct {
		tensor *tensor.Tensor
		want   map[int]string // by line
	}{
		{tensor.Arange(100), map[int]string{
			0: "[100] int64 · min 0 · max 99 · mean 49.5", 2: "0 1 2 3 4 ⋯ 95 96 97 98 99",
		}},
		{tensor.Arange(40).Reshape(20, 2), map[int]string{6: "4 8 9", 7: "⋮ ⋮", 8: "15 30 31", 12: "19 38 39"}},
		// This one is too large to be copied whole.
		{tensor.Arange(2_000_000).Reshape(20, 100, 1000), map[int]string{
			0:  "[20 100 1000] int64 · min 0 · max 2e+06 · mean 1e+06",
			1:  "0 1 2 3 4 995 996 997 998 999",
			4:  "1 1000 1001 1002 1003 1004 ⋯ 1995 1996 1997 1998 1999",
			10: "⋮ 18 more matrices",
			11: "[19, :, :]",
			18: "99 1999000 1999001 1999002 1999003 1999004 ⋯ 1999995 1999996 1999997 1999998 1999999",
		}},
	} {
		got := lines(c.tensor)
		for i, want := range c.want {
			if i >= len(got) || got[i] != want {
				t.Errorf("line %d is not %q in\n%s", i, want, strings.Join(got, "\n"))
			}
		}
	}
}
