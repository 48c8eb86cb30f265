package interp

import (
	"bytes"
	"flag"
	"go/format"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/kiln-nb/kiln/devices"
	"github.com/kiln-nb/kiln/internal/device/devicetest"
	"github.com/kiln-nb/kiln/interp/internal/randkernel"
	"github.com/kiln-nb/kiln/interp/internal/randprog"
)

var (
	kernelCount  = flag.Int("kernels", devicetest.Sample(4, 60), "how many random kernels to compare with compiled Go")
	shrinkKernel = flag.Bool("shrink", false, "show the least part of each random kernel that still goes wrong")
)

func TestRandomKernelsAgreeWithGo(t *testing.T) {
	if testing.Short() {
		t.Skip("the race detector would report the plain load that starts a compare-and-swap loop")
	}
	defer useDevice(t, devices.Default())
	tried := []string{"GO", "CPU"}
	if chosen := devices.Default(); !slices.Contains(tried, chosen) { // by KILN_DEVICE
		tried = []string{chosen}
	}
	var programs []randprog.Program
	for i := range *kernelCount {
		programs = append(programs, randkernel.New(*randomSeed+uint64(i)))
	}
	for batch := range slices.Chunk(programs, 100) {
		outputs, err := randprog.Outputs(t.TempDir(), batch)
		if err != nil {
			t.Fatal(err)
		}
		for i, p := range batch {
			for _, device := range tried {
				if !slices.Contains(devices.Available(), device) {
					continue
				}
				useDevice(t, device)
				if difference := firstDifference(printed(t, p.Source()), outputs[i]); difference != "" {
					t.Errorf("-seed %d on %s, %s", p.Seed, device, difference)
					if *shrinkKernel {
						t.Log(shrink(t, p))
					}
					break
				}
			}
		}
	}
}

// A device keeps the threads that it was opened with, so each count needs a process.
func TestKernelsOnOtherThreadCounts(t *testing.T) {
	if testing.Short() {
		t.Skip("the race detector would report the plain load that starts a compare-and-swap loop")
	}
	for _, threads := range devicetest.Sample([]string{"1", "16"}, []string{"1", "2", "3", "16"}) {
		seed := devicetest.Sample("1", "100"+threads) // the first are compiled already
		cmd := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^TestScripts$/^contention$|^TestRandomKernels", "-kernels=2", "-seed="+seed, "-test.v")
		cmd.Env = append(os.Environ(), "KILN_THREADS="+threads)
		if out, err := cmd.CombinedOutput(); err != nil || !bytes.Contains(out, []byte("PASS: TestScripts/contention/")) {
			t.Errorf("on %s threads: %v\n%s", threads, err, out)
		}
	}
}

func useDevice(t *testing.T, name string) {
	if err := devices.Use(name); err != nil {
		t.Fatal(err)
	}
}

// printed runs a program in a session of its own, and returns its output and then its error.
func printed(t *testing.T, source string) string {
	s := newSession(t)
	execute(t, s, 1, &scriptCell{code: "%profile off"})
	defer execute(t, s, 3, &scriptCell{code: "%profile on"})
	got := execute(t, s, 2, &scriptCell{code: source})
	return got["out"] + got["error"]
}

// shrink drops lines and blocks from a program's declarations for as long as it runs
// without the directive, and gives something else with it.
func shrink(t *testing.T, p randprog.Program) string {
	text, err := format.Source([]byte(p.Decls))
	if err != nil {
		t.Fatal(err)
	}
	lines := strings.Split(string(text), "\n")
	differs := func(lines []string) bool {
		p.Decls = strings.Join(lines, "\n")
		plain := execute(t, newSession(t), 1, &scriptCell{code: strings.ReplaceAll(p.Source(), "//kiln:kernel", "")})
		return plain["error"] == "" && printed(t, p.Source()) != plain["out"]
	}
	for before := 0; before != len(lines); {
		before = len(lines)
		for i := 0; i < len(lines) && !strings.HasPrefix(lines[i], "func "+p.Entry); i++ {
			end := i
			if strings.HasSuffix(lines[i], "{") {
				end += max(0, slices.Index(lines[i:], lines[i][:len(lines[i])-len(strings.TrimLeft(lines[i], "\t"))]+"}"))
			} else if i+1 < len(lines) && strings.Contains(lines[i+1], "_ = ") && !strings.Contains(lines[i], "_ = ") {
				end++
			}
			if shorter := slices.Concat(lines[:i], lines[end+1:]); differs(shorter) {
				lines, i = shorter, i-1
			}
		}
	}
	source, _, _ := strings.Cut(strings.Join(lines, "\n"), "func "+p.Entry)
	return source
}
