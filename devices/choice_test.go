package devices_test

import (
	"flag"
	"fmt"
	"hash/crc32"
	"iter"
	"slices"
	"testing"

	"github.com/kiln-nb/kiln/devices"
	"github.com/kiln-nb/kiln/internal/device/devicetest"
	"github.com/kiln-nb/kiln/internal/ir"
)

// Which of a test's jobs a device is given.

var full = flag.Bool("full", devicetest.Full(), "run every kernel in every form on every device, and cast every 16-bit word")

// isSampled is false for a simulator, which compiles nothing.
func (s subject) isSampled() bool {
	return s.Caps.Group > 0 && slices.Contains(devices.Available(), s.Name) && !*full
}

// lacks returns what k needs and the device says that it does not have, or nothing.
func (s subject) lacks(k *ir.Kernel) (lack string) {
	if most := s.Caps.MostBuffers; most > 0 && k.Count(ir.Argument) > most {
		return fmt.Sprint("more than ", most, " buffers")
	}
	k.Body.Walk(func(v *ir.Value) {
		updates := v.Op == ir.Atomic || v.Op == ir.Swap || v.Op == ir.Update
		kind := v.Type.Kind
		if v.Op == ir.Accumulate {
			kind = v.Args[0].Type.Kind
		}
		switch {
		case slices.Contains(s.Caps.Lacks, kind) && (v.Op.IsArithmetic() || v.Op == ir.Accumulate || updates):
			lack = fmt.Sprint("arithmetic in ", kind)
		case s.Caps.LacksWideAtomics && updates && kind.Size() == 8:
			lack = "64-bit atomics"
		}
	})
	return lack
}

// runEach gives, with its number, the outcome of each job that is not beyond the device.
func (s subject) runEach(t *testing.T, jobs []job) iter.Seq2[int, outcome] {
	t.Helper()
	return s.runSample(t, jobs, 1)
}

// runSample is runEach, but for only one kernel in every so many if the device is sampled.
func (s subject) runSample(t *testing.T, jobs []job, every int) iter.Seq2[int, outcome] {
	t.Helper()
	return s.runChosen(t, jobs, func(kernel int) bool { return !s.isSampled() || kernel%every == 0 })
}

// runInTurns is runSample, but a compiler's further forms also share the kernels out among them.
func (s subject) runInTurns(t *testing.T, jobs []job, every int) iter.Seq2[int, outcome] {
	t.Helper()
	if *full || s.Name == "GO" || s.name == s.Name {
		return s.runSample(t, jobs, every)
	}
	// The turns are odd in number, since every fourth random loop is of another sort.
	const turns = 3
	turn := int(crc32.ChecksumIEEE([]byte(s.name)) % turns)
	return s.runChosen(t, jobs, func(kernel int) bool { return kernel%turns == turn })
}

// runChosen numbers the kernels that are not beyond the device, and runs the jobs of those that it is told to.
func (s subject) runChosen(t *testing.T, jobs []job, chooses func(kernel int) bool) iter.Seq2[int, outcome] {
	t.Helper()
	var chosen []job
	var numbers []int
	takes, able := map[*ir.Kernel]bool{}, 0
	for n, j := range jobs {
		if _, known := takes[j.kernel]; !known {
			lack := s.lacks(j.kernel)
			takes[j.kernel] = lack == "" && chooses(able)
			if lack == "" {
				able++
			} else {
				t.Logf("%s is left out, since it needs %s", j.kernel.Name, lack)
			}
		}
		if takes[j.kernel] {
			chosen, numbers = append(chosen, j), append(numbers, n)
		}
	}
	if len(chosen) == 0 {
		t.Fatal("the device can run none of the jobs")
	}
	outcomes := s.run(t, chosen...)
	return func(yield func(int, outcome) bool) {
		for i, n := range numbers {
			if !yield(n, outcomes[i]) {
				return
			}
		}
	}
}
