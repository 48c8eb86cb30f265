package schedule

import (
	"encoding/binary"
	"os"
	"path/filepath"
	"reflect"
	"testing"

	_ "github.com/kiln-nb/kiln/devices"
	"github.com/kiln-nb/kiln/internal/device"
	"github.com/kiln-nb/kiln/internal/ir"
	"github.com/kiln-nb/kiln/tensor/internal/graph"
)

func TestASavedPlanIsThePlan(t *testing.T) {
	if fields := reflect.TypeFor[step]().NumField(); fields != 11 {
		t.Fatalf("a step has %d fields now; give savedStep the new one", fields)
	}
	cache := t.TempDir()
	t.Setenv("KILN_CACHE", cache)
	cpu, err := device.Find("CPU")
	if err != nil {
		t.Skip(err)
	}
	session := func() *device.Device { return device.New("CPU", cpu.Recaller().(device.Backend)) }
	const size, turns = 5, leastNodesToSave
	sum := func(d *device.Device, add uint64) *graph.Node {
		n := graph.NewIota(d, ir.Int64, size)
		for range turns {
			n = graph.NewMap(ir.Add, 0, ir.Int64, n, graph.NewScalar(d, ir.Int64, size, add))
		}
		n = graph.NewGather(n, graph.Axis{Outer: 1, Len: size, Inner: 1}, graph.NewIota(d, ir.Int64, size))
		return graph.NewReduce(ir.Add, n, graph.Axis{Outer: 1, Len: size, Inner: 1})
	}
	// Each call is as in a new process, whose first device is d.
	run := func(add uint64) (steps []step, wasSaved bool) {
		plans, devices = map[string]*plan{}, nil
		n := sum(session(), add)
		r := walk([]*graph.Node{n}, false)
		wasSaved, key := savedSteps(r) != nil, string(r.key)
		r.finish()
		var result [8]byte
		if err := Realize(n); err != nil || Read(n, result[:], 0) != nil {
			t.Fatal(err)
		}
		if got, want := binary.LittleEndian.Uint64(result[:]), 10+size*turns*add; got != want {
			t.Errorf("got %d, want %d", got, want)
		}
		for _, s := range plans[key].steps {
			s.program = nil
			steps = append(steps, s)
		}
		return steps, wasSaved
	}
	written, savedAtFirst := run(1)
	read, savedThen := run(2)
	if savedAtFirst || !savedThen || !reflect.DeepEqual(written, read) {
		t.Errorf("saved: %v and then %v; steps %+v and then %+v", savedAtFirst, savedThen, written, read)
	}
	entries, _ := filepath.Glob(filepath.Join(cache, "entries", "*"))
	for _, entry := range entries {
		if err := os.Truncate(entry, 40); err != nil {
			t.Fatal(err)
		}
	}
	if _, saved := run(3); saved {
		t.Error("a damaged plan was used")
	}
}
