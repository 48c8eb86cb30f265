package tests

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/kiln-nb/kiln/devices"
	"github.com/kiln-nb/kiln/tensor"
)

// A savedFormat is how a file in saved/ was once written, and what every later Kiln must find in it.
type savedFormat struct {
	write func(path string)
	check func(t *testing.T, path string)
}

// -record writes the files that are missing, and never replaces one. A format that changes gets a new row.
var savedFormats = map[string]savedFormat{
	"array.npy":              savedArray(everyDType["float32"]),
	"array.npy.gz":           savedArray(everyDType["int16"]),
	"array.idx":              savedArray(everyDType["int32"]),
	"image.png":              savedArray(plainTensor{tensor.Uint8, []int{1, 2, 3}, []int64{255, 0, 7, 1, 128, 254}}),
	"image.jpg":              savedArray(plainTensor{tensor.Uint8, []int{2, 2}, []int64{128, 128, 128, 128}}), // nothing to lose
	"matrix.csv":             savedArray(savedMatrix),
	"matrix.tsv":             savedArray(savedMatrix),
	"columns.csv":            savedByName(savedColumns),
	"columns.tsv":            savedByName(savedColumns),
	"dtypes.npz":             savedByName(everyDType, "bfloat16"),
	"dtypes.safetensors":     savedByName(everyDType),
	"disk.raw":               savedOnDisk(everyDType["bfloat16"]),
	"checkpoint.safetensors": {writeCheckpoint, checkCheckpoint},
	"executed.ipynb":         {writeExecuted, checkExecuted},
	"profile.json":           {writeProfile, checkProfile},
}

func TestSavedFilesStillOpen(t *testing.T) {
	earlier := devices.Default()
	must(0, devices.Use("GO")) // which compiles nothing
	defer func() { must(0, devices.Use(earlier)) }()
	for _, name := range slices.Sorted(maps.Keys(savedFormats)) {
		t.Run(name, func(t *testing.T) {
			path := filepath.Join("saved", name)
			if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) && *recording {
				savedFormats[name].write(path)
			} else if err != nil {
				t.Fatalf("%v; for a new format, run: go test ./tests -run TestSaved -record", err)
			}
			savedFormats[name].check(t, path)
		})
	}
}

// A plainTensor is a tensor as plain Go.
type plainTensor struct {
	dtype  tensor.DType
	shape  []int
	values any // a slice of bool, int64, uint64 or float64
}

var (
	everyDType = map[string]plainTensor{
		"bool":     {tensor.Bool, []int{3}, []bool{true, false, true}},
		"int8":     {tensor.Int8, []int{3}, []int64{-128, 1, 127}},
		"int16":    {tensor.Int16, []int{3, 1}, []int64{-32768, 258, 32767}},
		"int32":    {tensor.Int32, []int{2, 2}, []int64{math.MinInt32, 0x01020304, -1, math.MaxInt32}},
		"int64":    {tensor.Int64, []int{3}, []int64{math.MinInt64, 1<<53 + 1, math.MaxInt64}},
		"uint8":    {tensor.Uint8, []int{}, []uint64{255}},
		"uint16":   {tensor.Uint16, []int{2}, []uint64{258, 65535}},
		"uint32":   {tensor.Uint32, []int{2}, []uint64{258, math.MaxUint32}},
		"uint64":   {tensor.Uint64, []int{2}, []uint64{258, math.MaxUint64}},
		"float16":  {tensor.Float16, []int{3}, []float64{65504, 0x1p-24, -1.5}},
		"bfloat16": {tensor.BFloat16, []int{2, 2}, []float64{0x1p127, -1.5, 0x1.02p-100, 3}},
		"float32":  {tensor.Float32, []int{2, 3}, []float64{0x1.000002p0, math.Copysign(0, -1), math.NaN(), math.Inf(-1), 0x1p-149, math.MaxFloat32}},
		"float64":  {tensor.Float64, []int{1, 1, 2}, []float64{math.Pi, 5e-324}},
		"empty":    {tensor.Float32, []int{0, 3}, []float64{}},
	}
	savedMatrix  = plainTensor{tensor.Float64, []int{3, 2}, []float64{0.1, -2, 1e-300, math.Pi, 1234.5, 6e23}}
	savedColumns = map[string]plainTensor{
		"count":             {tensor.Int64, []int{3}, []int64{-1, 0, 1<<53 + 1}},
		"done":              {tensor.Bool, []int{3}, []bool{true, false, true}},
		`größe, in "units"`: {tensor.Float64, []int{3}, []float64{0.1, math.NaN(), -2.5e10}},
	}
)

func (s plainTensor) tensor() *tensor.Tensor {
	return tensor.New(s.values).Cast(s.dtype).Reshape(s.shape...)
}

func (s plainTensor) check(t *testing.T, x *tensor.Tensor) {
	t.Helper()
	got := plainTensor{dtype: x.DType(), shape: x.Shape()}
	switch s.values.(type) {
	case []bool:
		got.values = tensor.Values[bool](x)
	case []int64:
		got.values = x.Int64s()
	case []uint64:
		got.values = tensor.Values[uint64](x)
	default:
		got.values = x.Float64s()
	}
	if fmt.Sprint(got) != fmt.Sprint(s) { // as text, NaN equals itself and -0 is not 0
		t.Errorf("read %v as %v, want %v as %v", got, got.dtype, s, s.dtype)
	}
}

func succeed(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func savedArray(s plainTensor) savedFormat {
	return savedFormat{
		write: func(path string) { must(0, tensor.Save(path, s.tensor())) },
		check: func(t *testing.T, path string) {
			x, err := tensor.Load(path)
			succeed(t, err)
			s.check(t, x)
		},
	}
}

func savedByName(samples map[string]plainTensor, except ...string) savedFormat {
	samples = maps.Clone(samples)
	maps.DeleteFunc(samples, func(name string, _ plainTensor) bool { return slices.Contains(except, name) })
	return savedFormat{
		write: func(path string) {
			all := map[string]*tensor.Tensor{}
			for name, s := range samples {
				all[name] = s.tensor()
			}
			must(0, tensor.SaveAll(path, all))
		},
		check: func(t *testing.T, path string) {
			all, err := tensor.LoadAll(path)
			succeed(t, err)
			if diff := cmp.Diff(slices.Sorted(maps.Keys(samples)), slices.Sorted(maps.Keys(all))); diff != "" {
				t.Fatal(diff)
			}
			for name, s := range samples {
				s.check(t, all[name])
			}
		},
	}
}

func savedOnDisk(s plainTensor) savedFormat {
	return savedFormat{
		write: func(path string) { s.tensor().To("disk:" + path).Realize() },
		check: func(t *testing.T, path string) {
			x, err := tensor.Open(path, s.dtype, -1, s.shape[1])
			succeed(t, err)
			s.check(t, x.To(devices.Default()))
		},
	}
}

const unexecuted = `{"nbformat": 4, "nbformat_minor": 5,
	"metadata": {"kernelspec": {"name": "kiln", "display_name": "Go (Kiln)", "language": "go"}, "unknown": {"kept": [1.50, null]}},
	"cells": [
	{"id": "prose", "cell_type": "markdown", "metadata": {}, "source": "# Größe\n![](attachment:dot.svg)",
		"attachments": {"dot.svg": {"image/svg+xml": "<svg xmlns=\"http://www.w3.org/2000/svg\"/>"}}},
	{"id": "raw", "cell_type": "raw", "metadata": {}, "source": "not run"},
	{"id": "parameters", "cell_type": "code", "metadata": {"tags": ["parameters"]}, "source": "n := 2"},
	{"id": "streams", "cell_type": "code", "metadata": {}, "source": "fmt.Println(\"n is\", n)"},
	{"id": "display", "cell_type": "code", "metadata": {}, "source": "viz.Markdown(\"*shown*\")"},
	{"id": "kernels", "cell_type": "code", "metadata": {}, "source": "tensor.Arange(n).Mul(3).Sum().Item()"},
	{"id": "error", "cell_type": "code", "metadata": {"tags": ["raises-exception"]}, "source": "panic(\"meant\")"}]}`

func runOnGo(arguments ...string) {
	cmd := exec.Command(kiln(), append([]string{"run"}, arguments...)...)
	cmd.Env = append(os.Environ(), "KILN_DEVICE=GO")
	if output, err := cmd.CombinedOutput(); err != nil {
		panic(fmt.Sprintf("%v: %v\n%s", cmd, err, output))
	}
}

func writeExecuted(path string) {
	must(0, os.WriteFile(path, []byte(unexecuted), 0o644))
	runOnGo(path, "-o", path, "-p", "n=5")
}

const profileType = "application/vnd.kiln.profile+json"

// An executed notebook, less what differs from run to run or is only looks.
type executed struct {
	Metadata struct{ Kernelspec, Unknown any }
	Cells    []struct {
		ID          string
		Type        string `json:"cell_type"`
		Count       int    `json:"execution_count"`
		Metadata    any
		Source      any
		Attachments any
		Outputs     []struct {
			Type          string `json:"output_type"`
			Name          string
			Ename, Evalue string
			Text          []string
			Data          map[string]any
		}
	}
}

// readExecuted sets the panel aside, since it holds timings.
func readExecuted(path string) (n executed, profile any) {
	must(0, json.Unmarshal(must(os.ReadFile(path)), &n))
	for _, c := range n.Cells {
		for _, o := range c.Outputs {
			if found, ok := o.Data[profileType]; ok {
				profile = found
				clear(o.Data)
			}
		}
	}
	return n, profile
}

// rerun executes the saved notebook with today's Kiln.
func rerun() (n executed, profile any) {
	path := filepath.Join(scratch, "rerun.ipynb")
	if _, err := os.Stat(path); err != nil {
		runOnGo("saved/executed.ipynb", "-o", path)
	}
	return readExecuted(path)
}

func checkExecuted(t *testing.T, path string) {
	saved, _ := readExecuted(path)
	for _, want := range []string{"n is 5", "*shown*", "text/plain:[30]", "meant", "dot.svg", "kept"} {
		if !strings.Contains(fmt.Sprint(saved), want) {
			t.Errorf("no %q in %v", want, saved)
		}
	}
	today, _ := rerun()
	if diff := cmp.Diff(saved, today); diff != "" {
		t.Errorf("running it again changes it:\n%s", diff)
	}
}

func writeProfile(path string) {
	_, profile := rerun()
	must(0, os.WriteFile(path, append(must(json.MarshalIndent(profile, "", " ")), '\n'), 0o644))
}

// Other tools read the profile, so today's must have each key of the saved one, with the same meaning.
func checkProfile(t *testing.T, path string) {
	var saved, today struct{ Kernels []map[string]any }
	_, profile := rerun()
	must(0, json.Unmarshal(must(os.ReadFile(path)), &saved))
	must(0, json.Unmarshal(must(json.Marshal(profile)), &today))
	if len(saved.Kernels) != 1 || len(today.Kernels) != 1 {
		t.Fatalf("want one kernel in each of %v and %v", saved, today)
	}
	for key, want := range saved.Kernels[0] {
		got, steady := today.Kernels[0][key], slices.Contains([]string{"origin", "device", "calls"}, key)
		if reflect.TypeOf(got) != reflect.TypeOf(want) || steady && got != want {
			t.Errorf("%q is %#v, and was %#v", key, got, want)
		}
	}
}
