package device

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// setUp registers FAST, which may be broken, and SLOW. It returns a reader of what has gone to standard error.
func setUp(t *testing.T, fastWorks bool, device, exclude string) (said func() string) {
	t.Setenv("KILN_DEVICE", device)
	t.Setenv("KILN_EXCLUDE_DEVICES", exclude)
	log, err := os.Create(filepath.Join(t.TempDir(), "stderr"))
	if err != nil {
		t.Fatal(err)
	}
	stderr := os.Stderr
	os.Stderr = log
	t.Cleanup(func() {
		os.Stderr, registry = stderr, nil
		chosen.Store(nil)
		_ = log.Close() // nothing more is read from it
	})
	Register("FAST", func() (Backend, error) {
		if !fastWorks {
			return nil, errors.New("install a compiler")
		}
		return &fake{}, nil
	}, func() Printer { return &fake{} })
	Register("SLOW", func() (Backend, error) { return &fake{}, nil }, nil)
	return func() string {
		text, err := os.ReadFile(log.Name())
		if err != nil {
			t.Fatal(err)
		}
		return string(text)
	}
}

func TestDefault(t *testing.T) {
	const notice = "Kiln is using the slower SLOW device, because device FAST is not available: install a compiler\n"
	for _, c := range []struct {
		name            string
		fastWorks       bool
		device, exclude string
		want, said      string // want is a name, or part of an error
	}{
		{"the best", true, "", "", "FAST", ""},
		{"a fallback", false, "", "", "SLOW", notice},
		{"chosen", false, " slow ", "", "SLOW", ""},
		{"excluded", true, "", "other, fast", "SLOW", ""},
		{"chosen but broken", false, "FAST", "", "KILN_DEVICE: device FAST is not available: install a compiler", ""},
		{"chosen but excluded", true, "FAST", "FAST", "listed in KILN_EXCLUDE_DEVICES", ""},
		{"unknown", true, "TPU", "", `KILN_DEVICE: there is no device "TPU"; the devices are FAST, SLOW`, ""},
		{"none", false, "", "SLOW", "no device works: device FAST is not available: install a compiler", ""},
	} {
		t.Run(c.name, func(t *testing.T) {
			said := setUp(t, c.fastWorks, c.device, c.exclude)
			for range 3 {
				if d, err := Default(); err == nil && d.Name != c.want || err != nil && (len(c.want) == 4 || !strings.Contains(err.Error(), c.want)) {
					t.Fatalf("got %v and %v, want %s", d, err, c.want)
				}
			}
			if said() != c.said {
				t.Errorf("said %q, want %q", said(), c.said)
			}
		})
	}
}

func TestUse(t *testing.T) {
	setUp(t, true, "", "")
	slow, err := Find("Slow")
	if again, _ := Find("SLOW"); err != nil || again != slow {
		t.Fatalf("got %p and then %p, with error %v", slow, again, err)
	}
	Use(slow)
	if d, err := Default(); d != slow || Report()[0].Default || !Report()[1].Default {
		t.Errorf("the default is %v, with error %v; the report is %v", d, err, Report())
	}
}

func TestReportSaysNothingAloud(t *testing.T) {
	said := setUp(t, false, "", "")
	if got := fmt.Sprint(Report()); got != "[{FAST  install a compiler false} {SLOW a fake <nil> true}]" || said() != "" {
		t.Errorf("got %s, and it said %q", got, said())
	}
}

func TestOnlyAnAbsentDeviceHasAStandIn(t *testing.T) {
	setUp(t, false, "", "")
	for name, want := range map[string]bool{"fast": true, "FAST:1": true, "slow": false} {
		if d, err := FindOrTypical(name); err != nil || d.IsTypical() != want {
			t.Errorf("%s: got %v and %v", name, d, err)
		}
	}
	if d, err := FindOrTypical("TPU"); err == nil {
		t.Errorf("an unknown name gave %v", d)
	}
}
