package interp

import (
	"flag"
	"strings"
	"testing"

	"github.com/kiln-nb/kiln/interp/internal/randprog"
)

var (
	randomCount = flag.Int("programs", 60, "how many random programs to compare with compiled Go")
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
			got := execute(t, s, i+1, &scriptCell{code: p.Source()})
			have, want := strings.Split(got["out"]+got["error"], "\n"), strings.Split(outputs[i], "\n")
			n := 0
			for n < min(len(have), len(want))-1 && have[n] == want[n] {
				n++
			}
			if have[n] != want[n] || len(have) != len(want) {
				t.Errorf("-seed %d, line %d:\n got %s\nwant %s", p.Seed, n+1, have[n], want[n])
				if *randomCount == 1 {
					t.Log(p.Source())
				}
				continue
			}
			agreed, lines = agreed+1, lines+n
		}
		t.Logf("%d of %d programs agree, on %d lines", agreed, first+len(programs), lines)
	}
}
