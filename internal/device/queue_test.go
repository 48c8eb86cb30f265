package device

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/kiln-nb/kiln/internal/events"
	"github.com/kiln-nb/kiln/internal/interrupt"
	"github.com/kiln-nb/kiln/internal/ir"
)

// A card is a fake that is apart, queues its launches, and is one of three.
type card struct {
	fake
	receipts []Receipt
	late     error
	waits    int
}

func (*card) Caps() Caps                { return Caps{Apart: true, Memory: 1 << 20, LargestBuffer: 1000} }
func (*card) Count() int                { return 3 }
func (*card) Open(int) (Backend, error) { return &card{}, nil }

func (c *card) Compile([]*ir.Kernel, interrupt.Watch) ([]Executable, error) {
	return []Executable{c}, nil
}

func (c *card) Run(l *Launch) error {
	c.receipts = append(c.receipts, l.TakeReceipt())
	return nil
}

func (c *card) Wait(interrupt.Watch) error {
	c.waits++
	for _, r := range c.receipts {
		r.Took(time.Hour)
	}
	c.receipts = nil
	return c.late
}

func launchOn(t *testing.T, c *card) {
	t.Helper()
	d := New("CARD", c)
	p := fill(t, d, "a", 1)
	if err := errors.Join(compile(d, p), p.Launch(&Launch{Stop: interrupt.Begin()}, Bill{})); err != nil {
		t.Fatal(err)
	}
}

func TestAQueuedLaunchIsReportedWithItsOwnTime(t *testing.T) {
	var seen []time.Duration
	defer events.Watch(func(e events.Event) {
		if e.Kind == events.Launch {
			seen = append(seen, e.Duration)
		}
	})()
	launchOn(t, &card{})
	before := len(seen)
	if err := Sync(); err != nil || before != 0 || fmt.Sprint(seen) != "[1h0m0s]" {
		t.Errorf("got %d events and then %v, with error %v", before, seen, err)
	}
}

func TestALateErrorIsReportedOnce(t *testing.T) {
	launchOn(t, &card{late: errRefused})
	if err := Drain(interrupt.Begin()); fmt.Sprint(err) != "kernel a, or one launched before it, failed on CARD: refused" {
		t.Errorf("got %v", err)
	}
	if err := Sync(); err != nil {
		t.Errorf("the second time: got %v", err)
	}
}

func TestOnlySyncResumesAnAbandonedWait(t *testing.T) {
	c := &card{late: interrupt.Err}
	launchOn(t, c)
	first, second := Drain(interrupt.Begin()), Drain(interrupt.Begin())
	c.late = nil
	if third := Sync(); !errors.Is(first, interrupt.Err) || second != nil || third != nil || c.waits != 2 {
		t.Errorf("got %v, %v and %v in %d waits", first, second, third, c.waits)
	}
}

func TestOrdinals(t *testing.T) {
	for _, c := range []struct{ exclude, name, want, listed string }{
		{"", "card:0", "CARD", "CARD CARD:1 CARD:2"},
		{"", " card:2 ", "CARD:2", "CARD CARD:1 CARD:2"},
		{"", "CARD:3", "device CARD:3 is not available: this machine's last is CARD:2", "CARD CARD:1 CARD:2"},
		{"", "CARD:-1", `there is no device "CARD:-1"; the devices are FAST, SLOW, CARD`, "CARD CARD:1 CARD:2"},
		{"card", "CARD:1", "device CARD:1 is not available: " + errExcluded.Error(), ""},
		{"card:0,card:2", "CARD:1", "CARD:1", "CARD:1"},
	} {
		t.Run(c.exclude+c.name, func(t *testing.T) {
			setUp(t, true, "", c.exclude)
			Register("CARD", func() (Backend, error) { return &card{}, nil }, nil)
			d, err := Find(c.name)
			if err == nil && d.Name != c.want || err != nil && err.Error() != c.want {
				t.Errorf("got %v and %v, want %s", d, err, c.want)
			}
			var listed []string
			for _, s := range Report()[2:] {
				if s.Err == nil {
					listed = append(listed, s.Name)
				}
			}
			if strings.Join(listed, " ") != c.listed {
				t.Errorf("listed %q, want %s", listed, c.listed)
			}
		})
	}
}

func TestADeviceApartIsUsedOnlyByName(t *testing.T) {
	setUp(t, false, "", "SLOW")
	Register("CARD", func() (Backend, error) { return &card{}, nil }, nil)
	if d, err := Default(); err == nil || !strings.Contains(err.Error(), "CARD is used only if") {
		t.Errorf("got %v and %v", d, err)
	}
}

func TestHost(t *testing.T) {
	for named, want := range map[string]string{"CARD": "FAST", "SLOW": "SLOW"} {
		t.Run(named, func(t *testing.T) {
			setUp(t, true, named, "")
			Register("CARD", func() (Backend, error) { return &card{}, nil }, nil)
			if d, err := Host(); err != nil || d.Name != want {
				t.Errorf("got %v and %v, want %s", d, err, want)
			}
		})
	}
}

func TestLargestBuffer(t *testing.T) {
	c := &card{}
	d := New("CARD", c)
	if _, err := d.Alloc(1001); err == nil || !strings.Contains(err.Error(), "too much for one buffer on CARD, which allows 1000") {
		t.Errorf("got %v", err)
	}
	if _, err := d.Alloc(999); err != nil || c.held != 1000 {
		t.Errorf("it holds %d bytes, with error %v", c.held, err)
	}
}
