package live

import (
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"github.com/kiln-nb/kiln/internal/display"
	"github.com/kiln-nb/kiln/viz/internal/viztest"
)

func number(i int) func() display.Bundle {
	return func() display.Bundle { return display.Text(fmt.Sprint(i)) }
}

func showBlank() *Output { return Show(display.Text(""), 100*time.Millisecond) }

func TestOnlySentUpdatesAreDrawnAndTheLastArrives(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		notebook := viztest.Attach(t)
		o, drawn := showBlank(), 0
		for i := range 1050 {
			o.Update(func() display.Bundle { drawn++; return number(i)() })
			time.Sleep(time.Millisecond)
		}
		time.Sleep(time.Second)
		if sent := len(notebook.History(0)) - 1; sent != 11 || drawn != sent || notebook.Text(0) != "1049" {
			t.Errorf("drew %d, sent %d, the last %q", drawn, sent, notebook.Text(0))
		}
	})
}

func TestCostlyDrawingIsRarer(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		notebook := viztest.Attach(t)
		o := showBlank()
		for range 1000 {
			o.Update(func() display.Bundle { time.Sleep(50 * time.Millisecond); return display.Text("") })
			time.Sleep(10 * time.Millisecond)
		}
		time.Sleep(time.Second)
		if sent := len(notebook.History(0)); sent < 10 || sent > 20 {
			t.Errorf("%d drawings of 50 ms in 10 s", sent)
		}
	})
}

func TestManyOutputsStayUnderTheServersLimit(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		notebook := viztest.Attach(t)
		var outputs []*Output
		for range 500 {
			outputs = append(outputs, showBlank())
		}
		for step := range 60 {
			for _, o := range outputs {
				o.Update(number(step))
			}
			time.Sleep(50 * time.Millisecond)
		}
		Flush()
		sent := 0
		for i := range outputs {
			if sent += len(notebook.History(i)); notebook.Text(i) != "59" {
				t.Fatalf("output %d ends as %q", i, notebook.Text(i))
			}
		}
		if sent > 2000 {
			t.Errorf("%d messages in 3 s", sent)
		}
	})
}

func TestFlushWaitsForADrawingUnderWay(t *testing.T) {
	notebook := viztest.Attach(t)
	o, started := showBlank(), make(chan struct{})
	o.Update(func() display.Bundle {
		close(started)
		time.Sleep(20 * time.Millisecond)
		return display.Text("drawn")
	})
	<-started
	Flush()
	if got := notebook.Text(0); got != "drawn" {
		t.Errorf("shows %q", got)
	}
}

func TestPanicWhileDrawingIsShown(t *testing.T) {
	notebook := viztest.Attach(t)
	showBlank().Update(func() display.Bundle { panic("out of memory") })
	Flush()
	if got := notebook.Text(0); got != "cannot show this value: out of memory" {
		t.Errorf("shows %q", got)
	}
}
