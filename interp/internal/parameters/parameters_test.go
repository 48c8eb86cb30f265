package parameters

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"strings"
	"testing"
)

func declared(t testing.TB) func(string) types.Object {
	fset := token.NewFileSet()
	file, err := parser.ParseFile(fset, "", `package main
		var (n int; rate float32; name string; on bool; sizes []int; words []string; grid [][]float64; table map[int]int)
		const (k, scale, small = 1, 0.5, int8(1))`, 0)
	if err != nil {
		t.Fatal(err)
	}
	pkg, err := new(types.Config).Check("main", fset, []*ast.File{file}, nil)
	if err != nil {
		t.Fatal(err)
	}
	return pkg.Scope().Lookup
}

func TestTranslate(t *testing.T) {
	lookup := declared(t)
	for given, want := range map[string]string{
		`n = 3`:                       `n = 3`,
		`n = "-010"`:                  `n = -10`,
		`n = 0`:                       `n = 0`,
		`rate = 1e-05`:                `rate = 1e-05`,
		`rate = 0.5`:                  `rate = .5`,
		`name = 1.10`:                 `name = "1.10"`,
		`name = 'a "b" \xe9'`:         `name = "a \"b\" é"`,
		`name = "\"; os.Exit(1) //"`:  `name = "\"; os.Exit(1) //"`,
		"name = (\n    \"long\"\n)":   `name = "long"`,
		`name = ""`:                   `name = ""`,
		`on = True`:                   `on = true`,
		"sizes = [\n 1,\n 2,\n]":      `sizes = []int{1, 2}`,
		`sizes = "1,2"`:               `sizes = []int{1, 2}`,
		`words = "a, \"b c\""`:        `words = []string{"a", "b c"}`,
		`grid = "[[1], []]"`:          `grid = [][]float64{[]float64{1}, []float64{}}`,
		"k = 2\nscale = 2\nsmall = 2": "const k = 2\nconst scale = 2.0\nconst small int8 = 2",
		`n = "1; panic(0)"`:           `error: the parameter n is int: "1; panic(0)" is not a number`,
		`on = "maybe"`:                `error: the parameter on is bool: "maybe" is not true or false`,
		`sizes = [1 2]`:               `error: the parameter sizes is []int: a list is written [a, b]`,
		`table = 1`:                   `error: the parameter table is map[int]int: only numbers, strings, bools, durations and slices of them can be set`,
		`absent = 1`:                  `error: the notebook has no parameter absent; declare it in the cell tagged parameters`,
	} {
		got, err := Translate("# Parameters\n"+given+"\n", lookup)
		if got = strings.TrimSpace(strings.TrimPrefix(got, "// Parameters")); err != nil {
			got = "error: " + err.Error()
		}
		if got != want {
			t.Errorf("%s:\n got %s\nwant %s", given, got, want)
		}
	}
}

// Whatever the values, the result is only assignments of literals.
func FuzzTranslate(f *testing.F) {
	f.Add("n = 1\nwords = ['a', \"b\"]\ngrid = \"[[1.5]]\"\nk = (2)")
	lookup := declared(f)
	f.Fuzz(func(t *testing.T, text string) {
		code, err := Translate("# Parameters\n"+text, lookup)
		if err != nil {
			return
		}
		file, err := parser.ParseFile(token.NewFileSet(), "", "package p; func _() {\n"+code+"}", 0)
		if err != nil {
			t.Fatalf("%q gave %s: %v", text, code, err)
		}
		for n := range ast.Preorder(file) {
			if _, isCall := n.(*ast.CallExpr); isCall {
				t.Fatalf("%q gave a call: %s", text, code)
			}
		}
	})
}
