package tensor_test

import (
	"errors"
	"io/fs"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/kiln-nb/kiln/devices"
	"github.com/kiln-nb/kiln/tensor"
)

func succeed(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func expectError(t *testing.T, err error, wants ...string) {
	t.Helper()
	for _, want := range wants {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error containing %q", err, want)
		}
	}
}

func openDisk(t *testing.T, path string, d tensor.DType, shape ...int) *tensor.Tensor {
	t.Helper()
	x, err := tensor.Open(path, d, shape...)
	succeed(t, err)
	return x
}

func TestDiskIsWrittenWhenRealised(t *testing.T) {
	t.Chdir(t.TempDir())
	x := tensor.New([]int16{1, -2}).To("Disk:A.bin")
	if _, err := os.Stat("A.bin"); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("before Realize: %v", err)
	}
	x.Realize()
	raw, err := os.ReadFile("A.bin")
	expectText(t, "[1 0 254 255] <nil> disk:A.bin [1 -2] int16 [2]", raw, err, x.Device(), x)
	expectText(t, "[-2] [1 0 254 255]", x.Slice(0, 1, 2).To("disk:b.bin").Int64s(), openDisk(t, "A.bin", tensor.Uint8, -1).Int64s())
	expectText(t, "[1 0 1 1]", openDisk(t, "A.bin", tensor.Bool, 4).To("GO").Cast(tensor.Int8).Int64s())
	expectText(t, "[[254 255]] uint8x2 [1]", openDisk(t, "A.bin", tensor.Uint8.Vec(2), -1).Slice(0, 1, 2))
	expectText(t, "[] float32 [0 3]", tensor.Zeros(0, 3).To("disk:empty.bin").To("GO"))

	faulty := tensor.Arange(2).To("GO").Take(0, tensor.New([]int{7}).To("GO"))
	expectFailure(t, "out of range", func() { faulty.To("disk:A.bin").Realize() })
	files, _ := os.ReadDir(".")
	expectText(t, "[1 -2] 3", openDisk(t, "A.bin", tensor.Int16, 2).Int64s(), len(files))
}

func TestDiskViewsAgreeWithMemory(t *testing.T) {
	t.Chdir(t.TempDir())
	r := rand.New(rand.NewPCG(1, 2))
	for range 60 {
		inMemory := tensor.Arange(360).To("GO")
		whole := inMemory.To("disk:x.bin")
		view := whole
		for range 4 {
			shape := []int{1, 1, view.Size()}
			for axis := range 2 {
				if n := 2 + r.IntN(4); shape[2]%n == 0 {
					shape[axis], shape[2] = n, shape[2]/n
				}
			}
			axis := r.IntN(3)
			lo, hi := r.IntN(shape[axis]/2+1), shape[axis]-r.IntN(shape[axis]/3+1)
			inMemory, view = inMemory.Reshape(shape...).Slice(axis, lo, hi), view.Reshape(shape...).Slice(axis, lo, hi)
		}
		picked, earlier := inMemory.Int64s(), view.To("GO")
		view.Assign(inMemory.Add(1000))
		want := tensor.Arange(360).To("GO").Int64s()
		for _, i := range picked {
			want[i] += 1000
		}
		if !slices.Equal(earlier.Int64s(), picked) || !slices.Equal(openDisk(t, "x.bin", tensor.Int64, 360).Int64s(), want) {
			t.Fatalf("picking %v read %v, and left %v", picked, earlier.Int64s(), whole.Int64s())
		}
	}
}

func TestDiskLargerThanMemory(t *testing.T) {
	t.Chdir(t.TempDir())
	const side = 1 << 19 // a terabyte, nearly all of it a hole
	succeed(t, os.WriteFile("huge.bin", nil, 0o600))
	succeed(t, os.Truncate("huge.bin", 4*side*side))
	x := openDisk(t, "huge.bin", tensor.Float32, -1, side)
	corner := x.Slice(0, side-2, side).Slice(1, side-3, side)
	corner.Slice(1, 1, 3).Assign(tensor.New([]int{7, 8}))
	expectText(t, "[0 7 8 0 7 8] true", corner.To(devices.Default()).Float32s(), strings.HasSuffix(x.String(), "7 8]] float32 [524288 524288]"))
	expectFailure(t, "Slice first", func() { x.To(devices.Default()) })
	expectFailure(t, "out of memory", func() { x.Float32s() })
}

func TestDiskRefusals(t *testing.T) {
	t.Chdir(t.TempDir())
	x := tensor.Arange(4096).To("disk:x.bin").Realize()
	x.Slice(0, 1, 4).Assign(x.Slice(0, 0, 3))
	expectText(t, "[0 0 1 2 4]", x.Slice(0, 0, 5).Int64s())
	expectFailure(t, "move it first", func() { x.Add(1) })
	expectFailure(t, "move it first", func() { tensor.Arange(4096).Assign(x) })
	expectFailure(t, "cannot assign shape [3]", func() { x.Assign(tensor.Ones(3)) })
	expectFailure(t, "path is empty", func() { x.To("disk:") })
	for want, shape := range map[string][]int{"needs 32776": {4097}, "not a whole number": {-1, 3}, "give -1": {}} {
		_, err := tensor.Open("x.bin", tensor.Int64, shape...)
		expectError(t, err, "x.bin", want)
	}

	succeed(t, os.Chmod("x.bin", 0o400))
	expectFailure(t, "read-only", func() { openDisk(t, "x.bin", tensor.Int64, 2).Assign(tensor.Ones()) })
	succeed(t, os.Chmod("x.bin", 0o600))

	succeed(t, os.Truncate("x.bin", 16))
	expectFailure(t, "shrunk to 16 bytes", func() { x.Int64s() })
	expectFailure(t, "shrunk to 16 bytes", func() { x.Slice(0, 2, 3).Item() })
	expectFailure(t, "shrunk to 16 bytes", func() { x.Assign(tensor.Ones()) })

	tensor.Ones(9).To("disk:x.bin").Realize()
	expectText(t, "[0 0]", x.Slice(0, 0, 2).Int64s())
	expectFailure(t, "replaced", func() { x.Slice(0, 0, 2).Assign(tensor.Ones()) })
}

func TestDiskSavesAsTable(t *testing.T) {
	t.Chdir(t.TempDir())
	succeed(t, tensor.Save("x.csv", tensor.New([][]int{{1, 2}, {3, 4}}).To("disk:x.bin")))
	back, err := tensor.Load("x.csv")
	succeed(t, err)
	expectText(t, "[1 2 3 4]", back.Int64s())
}
