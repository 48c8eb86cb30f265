// Package driver is the part of NVIDIA's driver API that Kiln uses. It is bound through
// purego, or with the build tag cuda through gorgonia.org/cu.
//
// Everything from SetCurrent on needs a current context, which belongs to an OS thread.
package driver

import "fmt"

// The driver's handles.
type (
	Context   uintptr
	Stream    uintptr
	Event     uintptr
	Module    uintptr
	Function  uintptr
	Graph     uintptr
	Node      uintptr
	GraphExec uintptr
)

// An Address is in a GPU's memory.
type Address uint64

// An Attribute is a CUdevice_attribute.
type Attribute int

// The attributes.
const (
	SharedBytes     Attribute = 8
	Multiprocessors Attribute = 16
	Integrated      Attribute = 18
	Major           Attribute = 75
	Minor           Attribute = 76
)

// A Kernel is a launch along one axis. Each of its arguments is 64 bits.
type Kernel struct {
	Function        Function
	Groups, Threads int
	Args            []uint64
}

// A Driver names GPUs by their ordinals. What takes a Stream only queues its work, so the host
// memory of a copy must come from AllocPinned. Errors are of type Error.
type Driver interface {
	Binding() string
	Version() int // 12090 is CUDA 12.9
	Count() (int, error)
	Name(gpu int) (string, error)
	Memory(gpu int) (int, error)
	Attribute(gpu int, a Attribute) (int, error)
	PrimaryContext(gpu int) (Context, error)
	SetCurrent(Context) error

	Alloc(bytes int) (Address, error)
	Free(Address) error
	AllocPinned(bytes int) ([]byte, error)
	CopyIn(dst Address, src []byte, s Stream) error
	CopyOut(dst []byte, src Address, s Stream) error
	CopyPeer(dst Address, to Context, src Address, from Context, bytes int, s Stream) error
	EnablePeer(Context) error
	Zero(dst Address, words int, s Stream) error

	NewStream() (Stream, error) // that does not wait for the default stream
	Idle(Stream) error          // NotReady while anything is queued
	NewEvent() (Event, error)
	Record(Event, Stream) error
	Query(Event) error // NotReady until it has happened
	After(Event, Stream) error
	Milliseconds(from, to Event) (float64, error)

	Load(image []byte) (Module, error)
	Function(m Module, name string) (Function, error)
	Launch(Kernel, Stream) error

	Graphs
}

// Graphs builds and launches graphs that are one chain. A zero Node is the start.
type Graphs interface {
	NewGraph() (Graph, error)
	AddKernel(g Graph, after Node, k Kernel) (Node, error)
	// AddCaptured adds what queue puts on the stream, none of which runs now.
	AddCaptured(g Graph, after Node, s Stream, queue func() error) (Node, error)
	Instantiate(Graph) (GraphExec, error)
	// SetKernel changes later launches. The node's graph must still exist.
	SetKernel(GraphExec, Node, Kernel) error
	LaunchGraph(GraphExec, Stream) error
	// DestroyGraph takes a zero GraphExec too. Queued launches still run.
	DestroyGraph(Graph, GraphExec) error
}

// An Error is a CUresult.
type Error int32

// The errors that callers tell apart.
const (
	OutOfMemory Error = 2
	StubLibrary Error = 34
	NoDevice    Error = 100
	NotReady    Error = 600
)

var meanings = map[Error]struct {
	text   string
	sticky bool
}{
	1:           {text: "an invalid value"},
	OutOfMemory: {text: "the GPU has no more free memory"},
	StubLibrary: {text: "the library is only a stub to link against"},
	46:          {text: "the GPU is reserved by another process"},
	NoDevice:    {text: "the driver sees no GPU"},
	201:         {text: "no current context"},
	209:         {text: "the code is for another GPU"},
	214:         {"the GPU's memory has an error that cannot be corrected", true},
	220:         {"a link between GPUs had an error that cannot be corrected", true},
	221:         {text: "the driver lacks its compiler for PTX, libnvidia-ptxjitcompiler"},
	222:         {text: "NVRTC is newer than the driver"},
	223:         {text: "CUDA_DISABLE_PTX_JIT is set, and this GPU is too new for NVRTC to do without"},
	226:         {"the GPU contained a fault of its hardware, or of an access to another GPU", true},
	NotReady:    {text: "not ready"},
	700:         {"a kernel used an illegal address", true},
	701:         {text: "a kernel needs more registers or memory than the GPU has"},
	702:         {"a kernel ran for longer than a GPU with a display allows", true},
	710:         {"a kernel failed an assertion", true},
	714:         {"a kernel overflowed its stack", true},
	715:         {"a kernel met an illegal instruction", true},
	716:         {"a kernel used a misaligned address", true},
	717:         {"a kernel used an address in the wrong space", true},
	718:         {"a kernel jumped out of its code", true},
	719:         {"a kernel failed", true},
	721:         {"a kernel did not free its tensor memory", true},
	802:         {text: "the system's GPU services have not started"},
	803:         {text: "the driver's library and its kernel module differ in version, as they do until a reboot"},
	804:         {text: "this GPU cannot use a forward-compatible driver library"},
	810:         {"the multi-process service has ended this process's use of the GPU", true},
	911:         {"a device that the GPU waited for has failed", true},
	999:         {text: "the driver failed within, as it may after the machine has slept"},
}

func (e Error) Error() string {
	if meaning, ok := meanings[e]; ok {
		return fmt.Sprintf("%s (CUDA error %d)", meaning.text, int(e))
	}
	return fmt.Sprintf("CUDA error %d", int(e))
}

// Sticky reports whether the context answers everything with this error from now on.
func (e Error) Sticky() bool { return meanings[e].sticky }
