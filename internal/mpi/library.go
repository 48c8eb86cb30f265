package mpi

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"unsafe"

	"github.com/kiln-nb/kiln/internal/native"
)

// A handle is one of MPI's predefined objects. MPICH's ABI fixes a number for it, and Open MPI exports a variable.
type handle struct {
	mpich   uintptr
	openMPI string
}

var (
	commWorld    = &handle{0x44000000, "ompi_mpi_comm_world"}
	errorsReturn = &handle{0x54000001, "ompi_mpi_errors_return"}
	opSum        = &handle{0x58000003, "ompi_mpi_op_sum"}
	typeByte     = &handle{0x4c00010d, "ompi_mpi_byte"}
)

// A Number is a type that MPI adds. Integers wrap, so the unsigned types serve for the signed too.
type Number struct {
	handle
	size int
}

// The types that Sum takes.
var (
	Float32 = &Number{handle{0x4c00040a, "ompi_mpi_float"}, 4}
	Float64 = &Number{handle{0x4c00080b, "ompi_mpi_double"}, 8}
	Uint32  = &Number{handle{0x4c00043d, "ompi_mpi_uint32_t"}, 4}
	Uint64  = &Number{handle{0x4c00083e, "ompi_mpi_uint64_t"}, 8}
)

// An abi is what else differs between the two families of libraries.
type abi struct {
	name, cure         string
	files              []string
	inPlace, anySource int
	sourceAt           int // which of an MPI_Status's ints is MPI_SOURCE
}

var (
	mpich = &abi{
		name: "MPICH", cure: "apt install mpich", inPlace: -1, anySource: -2, sourceAt: 2,
		files: []string{"libmpi.so.12", "libmpich.so.12", "libmpi.12.dylib"},
	}
	openMPI = &abi{
		name: "Open MPI", cure: "apt install openmpi-bin", inPlace: 1, anySource: -1, sourceAt: 0,
		files: []string{"libmpi.so.40", "libmpi.40.dylib"},
	}
)

const threadSerialized = 2

// A status has room for either MPI_Status.
type status [8]int32

// A library is a loaded MPI. Any goroutine may call it.
type library struct {
	*native.Library
	*abi
	handles map[*handle]uintptr
	yield   uintptr // sched_yield

	calling   sync.Mutex
	functions map[string]uintptr
	finalized bool
}

func (a *abi) open() (*library, error) {
	loaded, err := native.OpenPreferring(launcherFolders(), a.files)
	if errors.Is(err, native.ErrNotFound) {
		err = fmt.Errorf("%s's library, %s, was not found; install it (%s), or name its folder in KILN_LIBRARY_PATH", a.name, a.files[0], a.cure)
	}
	if err != nil {
		return nil, err
	}
	l := &library{Library: loaded, abi: a, handles: map[*handle]uintptr{}, functions: map[string]uintptr{}}
	for _, h := range []*handle{commWorld, errorsReturn, opSum, typeByte, &Float32.handle, &Float64.handle, &Uint32.handle, &Uint64.handle} {
		if l.handles[h] = h.mpich; a == openMPI {
			if l.handles[h], err = l.Symbol(h.openMPI); err != nil {
				return nil, fmt.Errorf("%w, so it is not Open MPI's", err)
			}
		}
	}
	l.yield, err = l.Symbol("sched_yield")
	return l, err
}

// launcherFolders returns where the launcher's own library would be, which suits it better than the system's may.
func launcherFolders() (folders []string) {
	onPath, _ := exec.LookPath("mpirun")
	for _, launcher := range []string{fmt.Sprintf("/proc/%d/exe", os.Getppid()), onPath} {
		if program, err := filepath.EvalSymlinks(launcher); err == nil && filepath.IsAbs(program) {
			folders = append(folders, filepath.Join(program, "../../lib"))
		}
	}
	return folders
}

// call calls an MPI function. A pointer to Go memory must be converted in the argument list itself.
//
//go:uintptrescapes
func (l *library) call(name string, args ...uintptr) error {
	l.calling.Lock()
	defer l.calling.Unlock()
	if l.finalized {
		return errFinished
	}
	l.finalized = name == "MPI_Finalize"
	if l.functions[name] == 0 {
		address, err := l.Symbol(name)
		if err != nil {
			return fmt.Errorf("%w; Kiln needs MPI 3.0 or later", err)
		}
		l.functions[name] = address
	}
	if code := int32(native.Call(l.functions[name], args...)); code != 0 {
		return fmt.Errorf("%s failed: %s", name, l.explain(code))
	}
	return nil
}

func (l *library) explain(code int32) string {
	text, length := make([]byte, 1024), new(int32) // MPI_MAX_ERROR_STRING is at most 512
	if address, err := l.Symbol("MPI_Error_string"); err == nil {
		native.Call(address, uintptr(code), uintptr(unsafe.Pointer(&text[0])), uintptr(unsafe.Pointer(length)))
	}
	return strings.TrimSpace(fmt.Sprintf("error %d %s", code, bytes.TrimRight(text, "\x00")))
}
