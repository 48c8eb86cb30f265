package opencl

import (
	"sync/atomic"
	"unsafe"

	"github.com/kiln-nb/kiln/internal/device"
	"github.com/kiln-nb/kiln/internal/ir"
	"github.com/kiln-nb/kiln/internal/native"
)

type statusWords = [ir.StatusWords]uint32

// A status is the memory of an ir.Kernel.Status.
type status interface {
	bind(kernel uintptr, argument int) error
	// stop asks a kernel that may be running to end.
	stop()
	// fault is for when the kernel has ended.
	fault() error
	// reset zeroes it after a stop or a fault, or else frees it and returns false.
	reset() bool
}

func (b *backend) takeStatus() (status, error) {
	select {
	case s := <-b.statuses:
		return s, nil
	default:
	}
	const size = unsafe.Sizeof(statusWords{})
	if b.sharesStatus {
		if address := native.Call(b.cl.svmAlloc.address, b.context, memReadWrite|memFineWithAtomics, size, 0); address != 0 {
			s := sharedStatus{b.cl, native.Pointer[statusWords](address)}
			s.reset()
			return s, nil
		}
	}
	memory, err := b.cl.createBuffer.create(b.context, memReadWrite|memCopyHost, size, uintptr(unsafe.Pointer(new(statusWords))))
	return &copiedStatus{b, memory}, err
}

// returnStatus is for when no kernel uses s any more.
func (b *backend) returnStatus(s status, isZero bool) {
	if isZero || s.reset() {
		select {
		case b.statuses <- s:
		default: // so many launches at once are rare, and it is only a few bytes
		}
	}
}

// A sharedStatus is fine-grained shared virtual memory, which the host may write while a kernel runs.
type sharedStatus struct {
	cl    *api
	words *statusWords
}

func (s sharedStatus) bind(kernel uintptr, argument int) error {
	return s.cl.setSVM.call(kernel, uintptr(argument), uintptr(unsafe.Pointer(s.words)))
}

func (s sharedStatus) stop() { atomic.StoreUint32(&s.words[ir.StatusStop], 1) }

func (s sharedStatus) fault() error { return device.FaultIn(s.words) }

func (s sharedStatus) reset() bool {
	*s.words = statusWords{}
	return true
}

// A copiedStatus is a plain buffer. Whether a write reaches a running kernel is up to the driver.
type copiedStatus buffer

// stopWord outlives any write that is made from it.
var stopWord uint32 = 1

func (s *copiedStatus) bind(kernel uintptr, argument int) error {
	return s.backend.cl.setArgument.call(kernel, uintptr(argument), unsafe.Sizeof(s.memory), uintptr(unsafe.Pointer(&s.memory)))
}

func (s *copiedStatus) stop() {
	b := s.backend
	if b.cl.write.call(b.urgent, s.memory, 0, 4*ir.StatusStop, 4, uintptr(unsafe.Pointer(&stopWord)), 0, 0, 0) == nil {
		_ = b.cl.flush.call(b.urgent) // if it fails, the kernel only runs on
	}
}

func (s *copiedStatus) fault() error {
	var words statusWords
	// Through the main queue this would wait for what others have launched since.
	if err := s.backend.cl.read.call(s.backend.urgent, s.memory, blocking, 0, unsafe.Sizeof(words), uintptr(unsafe.Pointer(&words)), 0, 0, 0); err != nil {
		return err
	}
	return device.FaultIn(&words)
}

func (s *copiedStatus) reset() bool {
	(*buffer)(s).Free() // a stop may still be on its way to it
	return false
}
