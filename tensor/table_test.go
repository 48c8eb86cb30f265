package tensor_test

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/kiln-nb/kiln/tensor"
)

func TestLoadOfATableIsAMatrix(t *testing.T) {
	for contents, want := range map[string]string{
		"1,2\n3,4\n":                  "int64 [2 2] [1 2 3 4]",
		"a;b\n1;2,5\n3;\n":            "float64 [2 2] [1 2.5 3 NaN]",
		",a,b\n0,true,2\n1,false,4\n": "int64 [2 2] [1 2 0 4]",
		gzipped("a\n1.5\n"):           "float64 [1 1] [1.5]",
		"a,b\n":                       "float64 [0 2] []",
		"a,b\n1,x\n":                  `t.CSV: column "b" holds text, such as "x"; use LoadTable`,
		"9007199254740993,0.5\n":      "too long",
		"18446744073709551615,-1\n":   "too long",
		gzipped("a\n1.5\n")[:20]:      "cut off",
	} {
		x, err := loadBytes(t, "t.CSV", contents)
		got := fmt.Sprint(err)
		if err == nil {
			got = fmt.Sprint(x.DType(), x.Shape(), x.Float64s())
		}
		if !strings.Contains(got, want) {
			t.Errorf("%q gives %s, want %s", contents, got, want)
		}
	}
}

func TestSavedTablesReadBack(t *testing.T) {
	columns := map[string]*tensor.Tensor{
		"=1+1":  tensor.New([]float32{0.1, float32(math.Inf(1))}),
		"a, b":  tensor.New([]int8{-1, 2}),
		"big":   tensor.New([]uint64{math.MaxUint64, 0}),
		"truth": tensor.New([]bool{true, false}),
	}
	for _, name := range []string{"t.csv", "t.tsv", "t.csv.gz"} {
		path := filepath.Join(t.TempDir(), name)
		if err := tensor.SaveAll(path, columns); err != nil {
			t.Fatal(err)
		}
		const want = "'=1+1,\"a, b\",big,truth\n0.10000000149011612,-1,18446744073709551615,true\ninf,2,0,false\n"
		if text, _ := os.ReadFile(path); name == "t.csv" && string(text) != want {
			t.Errorf("wrote %q", text)
		}
		got, err := tensor.LoadAll(path)
		if err != nil {
			t.Fatal(err)
		}
		for key, c := range columns {
			if !slices.Equal(got[key].Float64s(), c.Float64s()) {
				t.Errorf("%s: %s is %v", name, key, got[key])
			}
		}
		if err := tensor.Save(path, tensor.Arange(6).Reshape(2, 3).T()); err != nil {
			t.Fatal(err)
		}
		for want, err := range map[string]error{
			"one or two axes": tensor.Save(path, tensor.Ones(1, 1, 1)),
			"empty tensor":    tensor.Save(path, tensor.Ones(2, 0)),
			"one axis":        tensor.SaveAll(path, map[string]*tensor.Tensor{"a": tensor.Ones(1, 1)}),
			"has 2 rows":      tensor.SaveAll(path, map[string]*tensor.Tensor{"a": tensor.Ones(1), "b": tensor.Ones(2)}),
			"not read back":   tensor.SaveAll(path, map[string]*tensor.Tensor{"a ": tensor.Ones(1)}),
		} {
			if err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("got %v, want %s", err, want)
			}
		}
		if x, err := tensor.Load(path); err != nil || fmt.Sprint(x.Shape(), x.Int64s()) != "[3 2] [0 3 1 4 2 5]" {
			t.Errorf("%s after refused saves: %v, %v", name, x, err)
		}
	}
}

func TestTablePrintsItsEnds(t *testing.T) {
	path := filepath.Join(t.TempDir(), "t.txt")
	if err := os.WriteFile(path, []byte("n,kind\n1,\"a\nb\"\n"+strings.Repeat("2,c\n", 20)+"3,\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	table, err := tensor.LoadTable(path)
	if err != nil {
		t.Fatal(err)
	}
	const want = `table [22 2] n kind int64 text 0 1 "a\nb" 1 2 c 2 2 c 3 2 c 4 2 c … … … 17 2 c 18 2 c 19 2 c 20 2 c 21 3 NA`
	if got := strings.Join(strings.Fields(table.String()), " "); got != want {
		t.Errorf("prints %s", got)
	}
	delete(table.Columns, "n")
	if got := table.String(); !strings.Contains(got, "<nil>") {
		t.Errorf("without a column, prints %s", got)
	}
}
