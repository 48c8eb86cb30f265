package interp

import (
	"context"
	"os"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/kiln-nb/kiln/internal/cell"
)

const edited = `// A Point is a place.
type Point struct {
	X, Y float64 // in metres
	// label is private.
	label string
}

// Norm is the length.
func (p *Point) Norm() float64 { return 0 }

type Pixel struct {
	Point
	Shade int
}
type Box[T any] struct{ Item T }

func (b Box[T]) Get() T { return b.Item }

/* scale doubles. */
func scale(factor int) int { return 2 * factor }

var pixel Pixel
var box Box[Point]
weights := tensor.Ones(2, 2) // learned
größe := 1`

func editing(t testing.TB) *session {
	s := newSession(t)
	if err := s.Execute(context.Background(), cell.Request{Code: edited, Count: 1}).Err; err != nil {
		t.Fatal(err)
	}
	return s
}

// atCursor removes the ‸ from code, and returns where it was, or else the end.
func atCursor(code string) (string, int) {
	before, after, _ := strings.Cut(code, "‸")
	return before + after, len(before)
}

var completions = map[string]string{
	"weig":                       "weights",
	"weights.Add(1).Su":          "Sub Sum",
	"weights.matm":               "MatMul",
	"\"😀\"; grö":                 "größe",
	"pixel.":                     "Norm Point Shade X Y label",
	"box.Get().N":                "Norm",
	"[]Point{}[0].N":             "Norm",
	"Point{X: 1, ":               "Y label",
	"[]*Pixel{{Sh‸}}":            "Shade",
	"Point{X: weig":              "weights",
	"http.Cookie{\n\tSam‸\n}":    "SameSite",
	"strco":                      "strconv",
	"strings.ToUpper‸(s)":        "ToUpper ToUpperSpecial",
	"template.ParseG":            "ParseGlob",
	"slices.SortF":               "SortFunc",
	"var b strings.Buil":         "Builder",
	"func f(t *tensor.Te":        "Tensor",
	"type T struct { a time.Dur": "Duration",
	"import \"encoding/js":       "encoding/json",
	"import (\n\"os\"\nr \"math/rand/‸\"\n)":         "math/rand/v2",
	"import s \"strings\"\nimport \"absent\"\ns.Rep": "Repeat Replace ReplaceAll Replacer",
	"fallt":                     "fallthrough",
	"form‸\nformer := 1":        "format",
	"former := 1\nfor":          "former format for",
	"%ti":                       "%%time %%timeit",
	"%%time\n%env A=1\npixel.S": "Shade",
	"\uFEFFpixel.S":             "Shade",
	"// pixel.":                 "",
	"1.":                        "",
	"absent.":                   "",
	"for index := range 3 {\n\tif inner := 1; inner > 0 {\n\t\tinne": "inner",
	"for index := range 3 {\n\tfmt.Println(indx, inde‸\n}":           "index",
	"for index := range 3 {\n}\ninde":                                "",
	"for index := 0; inde":                                           "index",
	"if p := (Point{}); p.N":                                         "Norm",
	"for _, p := range []Point{{}} {\n\tswitch {\n\tcase p.N":        "Norm",
	"switch v := any(1).(type) {\ncase Pixel:\n\tv.Sh":               "Shade",
	"defer pixel.N":                                        "Norm",
	"go func(q Pixel) { q.Sh":                              "Shade",
	"func f() { late‸ }\nlatest := 1":                      "latest",
	"func f() { g(late‸\n}\nfunc later() {}":               "later",
	"func (p Point) Area() int { return p.A":               "Area",
	"a := 1\na := Pixel{}\na.Sh":                           "Shade",
	"fmt.Println(1, \"oops\nq := Pixel{}\n) ? #\nq.Sh":     "Shade",
	"q := Pixel{}\nbroken := \nif true {\n\t1 2 3\n\tq.Sh": "Shade",
	"os.Open(\"testdata/prog":                              "programs/",
	"!ls editor_t":                                         "editor_test.go",
}

func TestCompletion(t *testing.T) {
	s := editing(t)
	for marked, want := range completions {
		var got []string
		for _, m := range s.Complete(atCursor(marked)).Matches {
			got = append(got, m.Text)
		}
		if !slices.Equal(got, strings.Fields(want)) {
			t.Errorf("%q: got %q, want %s", marked, got, want)
		}
	}
	got := s.Complete("1 + scal", 8)
	if want := (cell.Match{Text: "scale", Kind: "function", Signature: "(factor int) int"}); got.Start != 4 || got.Matches[0] != want {
		t.Errorf("got %v, want %v from 4", got, want)
	}
}

func TestInspection(t *testing.T) {
	s := editing(t)
	for marked, want := range map[string]string{
		"scale":                         "func scale(factor int) int\n\nscale doubles.",
		"scale(größe":                   "func scale(",
		"scale(grö‸ße)":                 "var größe int",
		"scale(len(\"a,(\") + (1‸))":    "func scale(",
		"pixel.No‸rm()":                 "func (*Point).Norm() float64\n\nNorm is the length.",
		"pixel.Y":                       "field Y float64\n\nin metres",
		"pixel.label":                   "label is private.",
		"Point":                         "\tlabel string\n}\n\nA Point is a place.\n\nMethods:\n\tNorm() float64",
		"weights":                       "var weights *tensor.Tensor\n\nlearned",
		"// f is new.\nfunc f() {}\nf(": "f is new.",
		"weights.MatMul(":               "MatMul(",
		"nn.NewLinear(1, ":              "*nn.Linear\n\nNewLinear ",
		"tensor":                        "Package tensor ",
		"fmt.Printf(\"%d‸\", 1)":        "\n\nPrintf ",
		"slices.Sort[[]int](":           "\n\nSort ",
		"var t *testing.T\nt.Errorf":    "\n\nErrorf ",
		"http.Server{Addr‸: \"\"}":      "\n\nAddr ",
		"io.Reader":                     "\n\nReader ",
		"math.Pi":                       "= 3.14159",
		"append(":                       "values ...T) []T\n\nThe append",
		"%%time‸it":                     "%%timeit [-n",
	} {
		if got := s.Inspect(atCursor(marked)); !strings.Contains(got, want) {
			t.Errorf("%q: got %q, want %q in it", marked, got, want)
		}
	}
	for _, code := range []string{"", "absent", "// scale", "scale(1)\n"} {
		if got := s.Inspect(code, len(code)); got != "" {
			t.Errorf("%q: got %q", code, got)
		}
	}
}

func TestAssessment(t *testing.T) {
	s := editing(t)
	for want, codes := range map[cell.Status][]string{
		cell.Complete:   {"", "absent", "f()\n// (", "i++", "for {\n}", "%who", "!ls (", "scale?", "%%time\n1\n"},
		cell.Incomplete: {"for {", "f(1,", "1 + // more", "x.", "`a\n", "/* a", "import (\n\"os\"\n", "%%time\n1"},
		cell.Invalid:    {")", "f(]", "1 2", "f(\"a", "f(1\n2"},
	} {
		for _, code := range codes {
			if got := s.Assess(code).Status; got != want {
				t.Errorf("%q is %s, want %s", code, got, want)
			}
		}
	}
	if got := s.Assess("for {\n\tif true {").Indent; got != "\t\t" {
		t.Errorf("the indent is %q", got)
	}
}

func TestHelpLeavesTheSessionAlone(t *testing.T) {
	s := editing(t)
	const draft = "import p \"path\"\nfunc (Point) Extra() {}\nfunc (Box[T]) Extra() {}\nfresh := os.Setenv(\"KILN_RAN\", \"1\")\nbox.Ex"
	if got := s.Complete(draft, len(draft)).Matches; len(got) != 1 {
		t.Fatalf("got %v, want Extra", got)
	}
	for _, code := range []string{"pixel.Extra", "box.Extra", "fresh", "p.Base"} {
		if err := s.Execute(context.Background(), cell.Request{Code: code}).Err; err == nil || !strings.Contains(err.Value, "undefined") {
			t.Errorf("%s gives %v", code, err)
		}
	}
	if os.Getenv("KILN_RAN") != "" {
		t.Error("the draft ran")
	}
}

func FuzzEditor(f *testing.F) {
	f.Add(edited)
	for marked := range completions {
		code, _ := atCursor(marked)
		f.Add(code)
	}
	s := editing(f)
	f.Fuzz(func(t *testing.T, whole string) {
		if len(whole) > len(edited) || !utf8.ValidString(whole) {
			t.Skip()
		}
		for cursor := range whole + " " {
			for _, code := range []string{whole, whole[:cursor]} {
				if start := s.Complete(code, cursor).Start; start < 0 || start > cursor || !utf8.ValidString(code[:start]) {
					t.Errorf("%q at %d: the matches start at %d", code, cursor, start)
				}
				s.Inspect(code, cursor)
			}
			s.Assess(whole[:cursor])
		}
	})
}
