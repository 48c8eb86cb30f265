package tests

import (
	"fmt"
	"os"
	"regexp"
	"strconv"
	"testing"
)

// GOMEMLIMIT stands in for a container's limit, which internal/host tests the reading of.
func TestTensorsFieldsAndGoShareOneLimit(t *testing.T) {
	t.Parallel()
	const limitMB = 400
	kernel := kernelOnCPU(t, nil, fmt.Sprintf("GOMEMLIMIT=%dMiB", limitMB))
	client := kernel.Connect()
	play(t, client, `--- cell
const n = 50 << 20 // half of the limit, as float32
var t *tensor.Tensor
var f *field.Field[float32]
var s []float32
precious := tensor.Arange(1 << 16).Realize()
`)
	type kind struct{ take, drop string }
	kinds := []kind{
		{"t = tensor.Ones(n).Add(1).Realize()", "t = nil"},
		{"f = field.New[float32](n)\nf.Fill(1)", "f = nil"},
		{"s = make([]float32, n)\nclear(s)", "s = nil"},
	}
	// Each fits alone, once the last has been dropped, and none fits beside another.
	for i, held := range kinds {
		play(t, client, "--- cell\n"+held.take)
		for j, other := range kinds {
			if i != j {
				play(t, client, "--- cell\n"+other.take+"\n--- error\nout of memory")
			}
		}
		play(t, client, "--- cell\n"+held.drop)
	}
	play(t, client, `--- cell
t = tensor.Ones(n).Add(1).Realize()
--- cell
t.Float32s()
--- error
out of memory
--- cell
func hoard() {
	var all []*tensor.Tensor
	for {
		all = append(all, tensor.Ones(1<<18).Add(1).Realize())
	}
}
hoard()
--- error
out of memory
`)
	// Pages of mapped files are not the kernel's to free.
	status := must(os.ReadFile(fmt.Sprintf("/proc/%d/status", kernel.Process.Pid)))
	megabytes := func(name string) int {
		return must(strconv.Atoi(string(regexp.MustCompile(name + `:\s*(\d+)`).FindSubmatch(status)[1]))) >> 10
	}
	if peak := megabytes("VmHWM") - megabytes("RssFile"); peak > limitMB {
		t.Errorf("the kernel took %d MB at its peak", peak)
	}

	// A sparse field grows inside a launch, where it is only watched, and so may pass the limit for a moment.
	play(t, client, `--- cell
sparse := field.Declare[float32]()
field.Root().Pointer(1 << 14).Dense(1 << 16).Place(sparse)
//kiln:kernel
func spread(rounds int) {
	for i := range 1 << 14 {
		for j := range 1 << 16 {
			v := float32(j)
			for range rounds {
				v = v*0.5 + 1
			}
			sparse.Set(v, i<<16+j)
		}
	}
}
spread(20)
--- error
out of memory
--- cell
sparse.DeactivateAll()
fmt.Println(precious.Max().Item(), t.Min().Item(), len(make([]byte, 64<<20))>>20)
--- out
65535 2 64
`)
}
