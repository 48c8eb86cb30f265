package interrupt

import (
	"errors"
	"testing"
)

func TestAnInterruptEndsOnlyTheWaitsThatBeganBeforeIt(t *testing.T) {
	never, ended := make(chan struct{}), make(chan struct{})
	defer close(never)
	close(ended)
	before := Begin()
	during := before.Oversee(func() error {
		Raise()
		<-never
		return nil
	})
	if afterwards := before.Await(never); !errors.Is(during, Err) || !errors.Is(afterwards, Err) {
		t.Errorf("got %v, and afterwards %v", during, afterwards)
	}
	if err := before.Await(ended); err != nil {
		t.Errorf("what had ended already gave %v", err)
	}
	own := errors.New("its own")
	if err := Begin().Oversee(func() error { return own }); !errors.Is(err, own) {
		t.Errorf("later work gave %v", err)
	}
}
