package chart

import (
	"math"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"
)

func TestTickLabels(t *testing.T) {
	for want, s := range map[string]scale{
		"0 0.2 0.4 0.6 0.8 1.0":                        {Range: Range{0, 1}},
		"0 1 2":                                        {Range: Range{-0.5, 2.5}, whole: true},
		"-1e9 0 1e9 2e9 3e9":                           {Range: Range{-1e9, 3.5e9}},
		"0 1e-7 2e-7 3e-7 4e-7":                        {Range: Range{0, 4.5e-7}},
		"100.001 100.002 100.003 100.004":              {Range: Range{100.0005, 100.0045}},
		"0.2 0.5 1 2":                                  {Range: Range{-0.8, 0.5}, log: true},
		"1e-5 0.0001 0.001 0.01 0.1 1":                 {Range: Range{-5, 0}, log: true},
		"2.0 2.2 2.4 2.6 2.8 3.0":                      {Range: Range{0.3, 0.48}, log: true},
		"-1.5e308 -1.0e308 -5.0e307 0 5.0e307 1.0e308": {Range: Range{-1.6e308, 1.1e308}},
	} {
		var labels []string
		for _, tick := range s.ticks(5, nil) {
			labels = append(labels, tick.Label)
		}
		if got := strings.Join(labels, " "); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestAShortAxisHasSeveralTicks(t *testing.T) {
	if ticks := (scale{Range: Range{-4.7, 4.7}}).ticks(3, nil); len(ticks) < 2 {
		t.Errorf("ticks %v", ticks)
	}
}

// A tick must stand where the number on it belongs, at any magnitude.
func TestTicksTellTheTruth(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 5000 {
		lo := random.NormFloat64() * math.Pow10(random.IntN(560)-280)
		data := Range{lo, lo + math.Abs(lo)*math.Pow(10, 22*random.Float64()-18)}
		s := fit(data, Axis{Log: lo > 0 && random.IntN(2) == 0}, 0.05, false)
		ticks := s.ticks(5, nil)
		if len(ticks) < 2 {
			t.Fatalf("%v has ticks %v", s, ticks)
		}
		for _, tick := range ticks {
			v, err := strconv.ParseFloat(tick.Label, 64)
			if err != nil || !(math.Abs(s.position(v)-tick.Value) < 0.01) {
				t.Fatalf("on %+v, %s is at %v, but belongs at %v", s, tick.Label, tick.Value, s.position(v))
			}
		}
	}
}
