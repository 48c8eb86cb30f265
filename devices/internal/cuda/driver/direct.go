package driver

import (
	"bytes"
	"cmp"
	"fmt"
	"runtime"
	"unsafe"

	"github.com/kiln-nb/kiln/internal/native"
)

// oldest has every symbol that direct needs.
const oldest = 12000

// direct calls the library's symbols. A CUdevice is its ordinal in every driver.
type direct struct {
	version int

	count, name, memory, attribute, primaryContext, setCurrent                       uintptr
	alloc, free, allocPinned, copyIn, copyOut, copyPeer, enablePeer, zero            uintptr
	newStream, idle, newEvent, record, query, after, elapsed, load, function, launch uintptr
	newGraph, addKernel, addChild, beginCapture, endCapture                          uintptr
	instantiate, setKernel, launchGraph, destroyGraph, destroyExec                   uintptr
}

// Open loads and starts the driver.
func Open() (Driver, error) {
	file := "libcuda.so.1"
	if runtime.GOOS == "windows" {
		file = "nvcuda.dll"
	}
	lib, err := native.Open([]string{file}, "/usr/lib/wsl/lib", "/run/opengl-driver/lib", "/usr/local/nvidia/lib64")
	if err != nil {
		return nil, err
	}
	d := new(direct)
	var start, version uintptr
	if err := lib.Bind(map[string]*uintptr{"cuInit": &start, "cuDriverGetVersion": &version}); err != nil {
		return nil, err
	}
	native.KeepSignals(func() { err = call(start, 0) })
	if err == nil {
		d.version, err = number(version, 0, 0)
	}
	if err != nil {
		return nil, fmt.Errorf("%s did not start: %w", lib.Path(), err)
	}
	if d.version < oldest {
		return nil, fmt.Errorf("the driver is for CUDA %d.%d, which is too old", d.version/1000, d.version%1000/10)
	}
	return rebind(d), lib.Bind(map[string]*uintptr{
		"cuDeviceGetCount": &d.count, "cuDeviceGetName": &d.name, "cuDeviceTotalMem_v2": &d.memory,
		"cuDeviceGetAttribute": &d.attribute, "cuDevicePrimaryCtxRetain": &d.primaryContext, "cuCtxSetCurrent": &d.setCurrent,
		"cuMemAlloc_v2": &d.alloc, "cuMemFree_v2": &d.free, "cuMemHostAlloc": &d.allocPinned,
		"cuMemcpyHtoDAsync_v2": &d.copyIn, "cuMemcpyDtoHAsync_v2": &d.copyOut, "cuMemcpyPeerAsync": &d.copyPeer,
		"cuCtxEnablePeerAccess": &d.enablePeer, "cuMemsetD32Async": &d.zero,
		"cuStreamCreate": &d.newStream, "cuEventCreate": &d.newEvent, "cuEventRecord": &d.record, "cuEventQuery": &d.query,
		"cuStreamQuery": &d.idle, "cuStreamWaitEvent": &d.after, "cuEventElapsedTime": &d.elapsed,
		"cuModuleLoadData": &d.load, "cuModuleGetFunction": &d.function, "cuLaunchKernel": &d.launch,
		"cuGraphCreate": &d.newGraph, "cuGraphAddKernelNode_v2": &d.addKernel, "cuGraphAddChildGraphNode": &d.addChild,
		"cuStreamBeginCapture_v2": &d.beginCapture, "cuStreamEndCapture": &d.endCapture,
		"cuGraphInstantiateWithFlags": &d.instantiate, "cuGraphExecKernelNodeSetParams_v2": &d.setKernel,
		"cuGraphLaunch": &d.launchGraph, "cuGraphDestroy": &d.destroyGraph, "cuGraphExecDestroy": &d.destroyExec,
	})
}

//go:uintptrescapes
func call(fn uintptr, args ...uintptr) error {
	if code := Error(native.Call(fn, args...)); code != 0 {
		return code
	}
	return nil
}

// create calls a function whose first argument is where its result goes. It may take fewer
// than two more, and none of them may point into Go's memory.
func create[T any](fn, a, b uintptr) (T, error) {
	result := new(T)
	err := call(fn, uintptr(unsafe.Pointer(result)), a, b)
	return *result, err
}

// number is create for a C int.
func number(fn, a, b uintptr) (int, error) {
	n, err := create[int32](fn, a, b)
	return int(n), err
}

func (d *direct) Binding() string { return "purego" }
func (d *direct) Version() int    { return d.version }

func (d *direct) Count() (int, error) { return number(d.count, 0, 0) }

func (d *direct) Name(gpu int) (string, error) {
	name := make([]byte, 256)
	err := call(d.name, uintptr(unsafe.Pointer(&name[0])), uintptr(len(name)), uintptr(gpu))
	name, _, _ = bytes.Cut(name, []byte{0})
	return string(name), err
}

func (d *direct) Memory(gpu int) (int, error) { return create[int](d.memory, uintptr(gpu), 0) }

func (d *direct) Attribute(gpu int, a Attribute) (int, error) {
	return number(d.attribute, uintptr(a), uintptr(gpu))
}

func (d *direct) PrimaryContext(gpu int) (Context, error) {
	return create[Context](d.primaryContext, uintptr(gpu), 0)
}

func (d *direct) SetCurrent(c Context) error { return call(d.setCurrent, uintptr(c)) }

func (d *direct) Alloc(bytes int) (Address, error) {
	return create[Address](d.alloc, uintptr(bytes), 0)
}

func (d *direct) Free(a Address) error { return call(d.free, uintptr(a)) }

func (d *direct) AllocPinned(bytes int) ([]byte, error) {
	start, err := create[*byte](d.allocPinned, uintptr(bytes), 0)
	if err != nil {
		return nil, err
	}
	return unsafe.Slice(start, bytes), nil
}

func (d *direct) CopyIn(dst Address, src []byte, s Stream) error {
	return call(d.copyIn, uintptr(dst), uintptr(unsafe.Pointer(&src[0])), uintptr(len(src)), uintptr(s))
}

func (d *direct) CopyOut(dst []byte, src Address, s Stream) error {
	return call(d.copyOut, uintptr(unsafe.Pointer(&dst[0])), uintptr(src), uintptr(len(dst)), uintptr(s))
}

func (d *direct) CopyPeer(dst Address, to Context, src Address, from Context, bytes int, s Stream) error {
	return call(d.copyPeer, uintptr(dst), uintptr(to), uintptr(src), uintptr(from), uintptr(bytes), uintptr(s))
}

func (d *direct) EnablePeer(c Context) error { return call(d.enablePeer, uintptr(c), 0) }

func (d *direct) Zero(dst Address, words int, s Stream) error {
	return call(d.zero, uintptr(dst), 0, uintptr(words), uintptr(s))
}

func (d *direct) NewStream() (Stream, error) {
	const nonBlocking = 1
	return create[Stream](d.newStream, nonBlocking, 0)
}

func (d *direct) Idle(s Stream) error            { return call(d.idle, uintptr(s)) }
func (d *direct) NewEvent() (Event, error)       { return create[Event](d.newEvent, 0, 0) }
func (d *direct) Record(e Event, s Stream) error { return call(d.record, uintptr(e), uintptr(s)) }
func (d *direct) Query(e Event) error            { return call(d.query, uintptr(e)) }
func (d *direct) After(e Event, s Stream) error  { return call(d.after, uintptr(s), uintptr(e), 0) }

func (d *direct) Milliseconds(from, to Event) (float64, error) {
	ms, err := create[float32](d.elapsed, uintptr(from), uintptr(to))
	return float64(ms), err
}

func (d *direct) Load(image []byte) (m Module, err error) {
	terminated := native.CString(string(image)) // as PTX must be
	err = call(d.load, uintptr(unsafe.Pointer(&m)), uintptr(unsafe.Pointer(terminated)))
	return m, err
}

func (d *direct) Function(m Module, name string) (f Function, err error) {
	err = call(d.function, uintptr(unsafe.Pointer(&f)), uintptr(m), uintptr(unsafe.Pointer(native.CString(name))))
	return f, err
}

// params returns the arguments as the driver takes them: a pointer to each. It copies them before it returns.
func (k Kernel) params() []unsafe.Pointer {
	pointers := make([]unsafe.Pointer, len(k.Args))
	for i := range k.Args {
		pointers[i] = unsafe.Pointer(&k.Args[i])
	}
	return pointers
}

func (d *direct) Launch(k Kernel, s Stream) error {
	return call(d.launch, uintptr(k.Function), uintptr(k.Groups), 1, 1, uintptr(k.Threads), 1, 1, 0,
		uintptr(s), uintptr(unsafe.Pointer(&k.params()[0])), 0)
}

// A nodeParams is a CUDA_KERNEL_NODE_PARAMS_v2.
type nodeParams struct {
	function    Function
	grid, block [3]uint32
	_           uint32 // dynamic shared memory
	params      *unsafe.Pointer
	_           [3]uintptr // extra, kern and ctx
}

func (k Kernel) node() *nodeParams {
	return &nodeParams{function: k.Function, grid: [3]uint32{uint32(k.Groups), 1, 1}, block: [3]uint32{uint32(k.Threads), 1, 1}, params: &k.params()[0]}
}

func (d *direct) NewGraph() (Graph, error) { return create[Graph](d.newGraph, 0, 0) }

// dependencies returns a list of n alone, or an empty one.
func (n Node) dependencies() (list *Node, count uintptr) {
	if n == 0 {
		return nil, 0
	}
	return &n, 1
}

func (d *direct) AddKernel(g Graph, after Node, k Kernel) (n Node, err error) {
	list, count := after.dependencies()
	err = call(d.addKernel, uintptr(unsafe.Pointer(&n)), uintptr(g), uintptr(unsafe.Pointer(list)), count, uintptr(unsafe.Pointer(k.node())))
	return n, err
}

func (d *direct) AddCaptured(g Graph, after Node, s Stream, queue func() error) (n Node, err error) {
	const threadLocal = 1 // other threads may go on allocating
	if err := call(d.beginCapture, uintptr(s), threadLocal); err != nil {
		return 0, err
	}
	var child Graph
	if err = cmp.Or(queue(), call(d.endCapture, uintptr(s), uintptr(unsafe.Pointer(&child)))); err == nil {
		list, count := after.dependencies()
		err = call(d.addChild, uintptr(unsafe.Pointer(&n)), uintptr(g), uintptr(unsafe.Pointer(list)), count, uintptr(child))
	}
	if child != 0 { // g has a copy
		err = cmp.Or(err, d.DestroyGraph(child, 0))
	}
	return n, err
}

func (d *direct) Instantiate(g Graph) (GraphExec, error) {
	return create[GraphExec](d.instantiate, uintptr(g), 0)
}

func (d *direct) SetKernel(e GraphExec, n Node, k Kernel) error {
	return call(d.setKernel, uintptr(e), uintptr(n), uintptr(unsafe.Pointer(k.node())))
}

func (d *direct) LaunchGraph(e GraphExec, s Stream) error {
	return call(d.launchGraph, uintptr(e), uintptr(s))
}

func (d *direct) DestroyGraph(g Graph, e GraphExec) (err error) {
	if e != 0 {
		err = call(d.destroyExec, uintptr(e))
	}
	return cmp.Or(err, call(d.destroyGraph, uintptr(g)))
}
