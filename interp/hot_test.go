//go:build (linux || darwin) && !race

package interp

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/kiln-nb/kiln/devices"
	"github.com/kiln-nb/kiln/internal/device/devicetest"
	"github.com/kiln-nb/kiln/internal/events"
	"github.com/kiln-nb/kiln/interp/internal/hot"
	"github.com/kiln-nb/kiln/interp/internal/randkernel"
	"github.com/kiln-nb/kiln/interp/internal/randprog"
)

var hotCount = flag.Int("hot", devicetest.Sample(2, 20), "how many random programs of each kind to run with compilation forced")

// forceCompilation has every loop and function compiled as soon as it is reached, until the test ends.
func forceCompilation(t *testing.T) {
	hot.Forced.Store(true)
	t.Cleanup(func() { hot.Forced.Store(false) })
}

// compilers returns the devices that can compile plain Go here, and restores the default when the test ends.
func compilers(t *testing.T) []string {
	earlier := devices.Default()
	t.Cleanup(func() { useDevice(t, earlier) })
	found := slices.DeleteFunc([]string{"CPU", "LLVM"}, func(name string) bool { return devices.Use(name) != nil })
	if len(found) == 0 {
		t.Fatal("neither the CPU nor the LLVM device works")
	}
	return found
}

// runForced returns what a program prints, and the names of what ran compiled.
func runForced(t *testing.T, source string) (output string, ran map[string]bool) {
	ran = map[string]bool{}
	defer events.Watch(func(e events.Event) { ran[e.Program.Name] = true })()
	s := newSession(t)
	execute(t, s, 1, &scriptCell{code: "%profile off"})
	got := execute(t, s, 2, &scriptCell{code: source})
	if report := execute(t, s, 3, &scriptCell{code: "%profile"})["out"]; strings.Contains(report, "was not compiled") {
		t.Error(report)
	}
	return got["out"] + got["error"], ran
}

func TestCompiledProgramsAgreeWithGo(t *testing.T) {
	forceCompilation(t)
	paths, _ := filepath.Glob("testdata/hot/*.go")
	for _, path := range paths {
		source, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		want := outputOfGo(t, string(source))
		for _, device := range compilers(t) {
			useDevice(t, device)
			got, ran := runForced(t, string(source))
			if difference := firstDifference(got, want); difference != "" {
				t.Errorf("%s on %s, %s", path, device, difference)
			}
			for _, name := range regexp.MustCompile(`func (hot\w+)`).FindAllStringSubmatch(string(source), -1) {
				if !ran[name[1]] {
					t.Errorf("%s was not compiled on %s", name[1], device)
				}
			}
		}
	}
}

func TestCompiledRandomProgramsAgreeWithGo(t *testing.T) {
	forceCompilation(t)
	t.Run("general", func(t *testing.T) { compareForced(t, randprog.New) })
	t.Run("numeric", func(t *testing.T) { compareForced(t, randkernel.New) })
}

func compareForced(t *testing.T, generate func(seed uint64) randprog.Program) {
	var programs []randprog.Program
	for i := range uint64(*hotCount) {
		programs = append(programs, generate(*randomSeed+i))
	}
	available, compiled := compilers(t), 0
	for batch := range slices.Chunk(programs, 100) {
		outputs, err := randprog.Outputs(t.TempDir(), batch)
		if err != nil {
			t.Fatal(err)
		}
		for i, p := range batch {
			useDevice(t, available[int(p.Seed)%len(available)])
			got, ran := runForced(t, strings.ReplaceAll(p.Source(), "//kiln:kernel", ""))
			if difference := firstDifference(got, outputs[i]); difference != "" {
				t.Errorf("%s of -seed %d, %s", p.Entry, p.Seed, difference)
			}
			compiled += len(ran)
		}
	}
	if t.Logf("%d programs, in which %d functions ran compiled", len(programs), compiled); compiled < len(programs) {
		t.Error("too little was compiled to show anything")
	}
}

func TestCompiledCodeInASession(t *testing.T) {
	forceCompilation(t)
	for _, c := range readScript(t, "testdata/hot/session.cells") {
		t.Run(c.name, func(t *testing.T) { runCase(t, c.cells) })
	}
}

// Nothing is forced. Interpreted, the loop would outlast any compile.
func TestARunningLoopIsTakenOver(t *testing.T) {
	s := newSession(t)
	execute(t, s, 1, &scriptCell{code: "%profile off"})
	var launched atomic.Bool
	defer events.Watch(func(e events.Event) { launched.Store(e.Origin.Line() == 2) })()
	got := execute(t, s, 2, &scriptCell{code: "x := uint32(1)\nfor range 1 << 29 { x = x*1664525 + 1013904223 }\nx"})
	factor, term := uint32(1664525), uint32(1013904223)
	for range 29 { // each time, the step becomes two of itself
		factor, term = factor*factor, term*factor+term
	}
	if want := factor + term; !launched.Load() || got["result"] != fmt.Sprint(want) {
		t.Errorf("launched: %v, result %v, want %d", launched.Load(), got, want)
	}
}
