package device

import (
	"time"

	"github.com/kiln-nb/kiln/internal/events"
	"github.com/kiln-nb/kiln/internal/interrupt"
)

// LongestSequence is the most programs in a Sequence.
const LongestSequence = 256

// A Replayer is a Queue for which launches that recur together cost less together.
type Replayer interface {
	Sequence([]Executable) Replay
}

// A Replay runs a Replayer's executables in order, each with its launch, whose receipt it takes.
type Replay interface {
	// Run may go on after a launch with a fault. It returns the first fault, and which launch had it.
	Run([]Launch) (culprit int, err error)
}

// A Sequence is compiled programs of one device that are launched together again and again, with any arguments.
type Sequence struct {
	programs []*Program
	replay   Replay
}

// Replays reports whether the device has any use for a Sequence.
func (d *Device) Replays() bool {
	_, ok := d.backend.(Replayer)
	return ok
}

// Sequence joins programs of a device that Replays.
func (d *Device) Sequence(programs []*Program) *Sequence {
	executables := make([]Executable, len(programs))
	for i, p := range programs {
		executables[i] = p.executable
	}
	return &Sequence{programs, d.backend.(Replayer).Sequence(executables)}
}

// Launch takes a launch and a bill for each program. See Replay.
func (s *Sequence) Launch(launches []Launch, bills []Bill) (culprit int, err error) {
	if launches[0].Stop.Raised() {
		return 0, interrupt.Err
	}
	launching.RLock()
	defer launching.RUnlock()
	last := len(s.programs) - 1
	defer s.programs[last].device.noteQueued(s.programs[last], bills[last])
	if events.Watched() {
		start := time.Since(epoch)
		for i, p := range s.programs {
			launches[i].receipt = Receipt{&p.Program, bills[i], start}
		}
	}
	return s.replay.Run(launches)
}
