package interp

import (
	"flag"
	"fmt"
	"strings"
	"testing"

	"github.com/kiln-nb/kiln/internal/device/devicetest"
	"github.com/kiln-nb/kiln/interp/internal/randprog"
)

var (
	randomCount = flag.Int("programs", devicetest.Sample(24, 300), "how many random programs to compare with compiled Go")
	randomSeed  = flag.Uint64("seed", 1, "the seed of the first random program")
)

func TestRandomProgramsAgreeWithGo(t *testing.T) {
	const perBinary = 100
	agreed, lines := 0, 0
	for first := 0; first < *randomCount; first += perBinary {
		var programs []randprog.Program
		for i := first; i < min(first+perBinary, *randomCount); i++ {
			programs = append(programs, randprog.New(*randomSeed+uint64(i)))
		}
		outputs, err := randprog.Outputs(t.TempDir(), programs)
		if err != nil {
			t.Fatal(err)
		}
		s := newSession(t)
		for i, p := range programs {
			difference := ""
			for _, tier := range []tier{[]tier{onYaegi, changingOver}[p.Seed%2], onClosures} {
				got := tier.execute(t, s, i+1, p.Source())
				if d := firstDifference(got["out"]+got["error"], outputs[i]); d != "" {
					difference += fmt.Sprintf("\non %s, %s", tier.name, d)
				}
			}
			if difference != "" {
				t.Errorf("-seed %d:%s", p.Seed, difference)
				if *randomCount == 1 {
					t.Log(p.Source())
				}
				continue
			}
			agreed, lines = agreed+1, lines+strings.Count(outputs[i], "\n")
		}
		t.Logf("%d of %d programs agree, on %d lines", agreed, first+len(programs), lines)
	}
}

// firstDifference shows the first line on which two outputs differ, if there is one.
func firstDifference(got, wanted string) string {
	if got == wanted {
		return ""
	}
	have, want := strings.Split(got, "\n"), strings.Split(wanted, "\n")
	n := 0
	for n < min(len(have), len(want))-1 && have[n] == want[n] {
		n++
	}
	return fmt.Sprintf("line %d:\n got %s\nwant %s", n+1, have[n], want[n])
}
