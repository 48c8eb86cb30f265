package assist

import (
	"strings"
	"testing"

	"github.com/kiln-nb/kiln/interp/internal/check"
)

func TestInspectionWithNoGoInstalled(t *testing.T) {
	found := distribution
	distribution = func() string { return "" }
	t.Cleanup(func() { distribution = found })

	a := New(check.NewSession())
	if got, want := a.Inspect("math.Abs", 8), "func math.Abs(x float64) float64\n\n"+noDistribution; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	if got := a.Inspect("tensor", 6); !strings.Contains(got, "Package tensor ") {
		t.Errorf("Kiln's own comment is missing from %q", got)
	}
}
