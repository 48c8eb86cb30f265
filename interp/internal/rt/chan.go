package rt

import (
	"reflect"
	"unsafe"
)

// MakeChan is make for channels.
func MakeChan(dst, size Operand) Op {
	bothWays := reflect.ChanOf(reflect.BothDir, dst.T.layout.Elem())
	return func(fr *Frame) {
		n := size.int(fr)
		if n < 0 {
			_ = make(chan struct{}, n)
		}
		if size := bothWays.Elem().Size(); n <= maxAlloc/max(int(size), 1) { // above that, Go panics
			Reserve(n, size)
		}
		*ref[unsafe.Pointer](dst, fr) = reflect.MakeChan(bothWays, n).UnsafePointer()
	}
}

// Close is the built-in close.
func Close(c Operand) Op {
	return func(fr *Frame) { c.value(fr).Close() }
}

// A Case is one communication: a send of Value, or a receive into it.
type Case struct {
	Send        bool
	Chan, Value Operand
}

// Select does one of the cases, and stores its index in chosen and whether it
// received a value in ok; either may be absent. If it is not blocking and no case
// is ready, the index is -1. A plain send or receive is a Select of one case.
func Select(chosen, ok Operand, cases []Case, blocking bool) Op {
	for i, c := range cases {
		cases[i].Value = c.Value.as(c.Chan.T.layout.Elem())
	}
	return func(fr *Frame) {
		index, received, open := -1, reflect.Value{}, false
		if len(cases) == 1 {
			index, received, open = cases[0].try(fr)
		}
		if index < 0 && (blocking || len(cases) > 1) {
			index, received, open = wait(fr, cases, blocking)
		}
		if index >= 0 && !cases[index].Send {
			cases[index].Value.setOrZero(fr, received)
		}
		if chosen.present() {
			*ref[int](chosen, fr) = index
		}
		if ok.present() {
			*ref[bool](ok, fr) = open
		}
	}
}

func (c Case) try(fr *Frame) (index int, received reflect.Value, open bool) {
	var ready bool
	if c.Send {
		ready = c.Chan.value(fr).TrySend(c.Value.value(fr))
	} else {
		received, open = c.Chan.value(fr).TryRecv()
		ready = received.IsValid()
	}
	if !ready {
		index = -1
	}
	return index, received, open
}

func wait(fr *Frame, cases []Case, blocking bool) (index int, received reflect.Value, open bool) {
	all := make([]reflect.SelectCase, len(cases)+1)
	for i, c := range cases {
		all[i] = reflect.SelectCase{Dir: reflect.SelectRecv, Chan: c.Chan.value(fr)}
		if c.Send {
			all[i].Dir, all[i].Send = reflect.SelectSend, c.Value.value(fr)
		}
	}
	all[len(cases)].Dir = reflect.SelectDefault
	if blocking {
		all[len(cases)] = reflect.SelectCase{Dir: reflect.SelectRecv, Chan: reflect.ValueOf(fr.thread.task.done)}
	}
	if index, received, open = reflect.Select(all); index < len(cases) {
		return index, received, open
	}
	if blocking {
		fr.thread.mustStop()
		fr.interrupt()
	}
	return -1, reflect.Value{}, false
}

func (o Operand) setOrZero(fr *Frame, v reflect.Value) {
	if v.IsValid() {
		o.value(fr).Set(v)
	} else {
		o.value(fr).SetZero()
	}
}
