package mpi

import (
	"fmt"
	"os"
	"strconv"
	"time"
)

// launchers names the variables in which each one tells a process its place. The first that is set counts.
var launchers = []struct {
	rank, size string
	abi        *abi
}{
	{"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE", openMPI},
	{"PMI_RANK", "PMI_SIZE", mpich},                // Hydra, which is MPICH's mpirun, and srun --mpi=pmi2
	{"PMI_ID", "", mpich},                          // Hydra with -pmi-port
	{"PMIX_RANK", "SLURM_STEP_NUM_TASKS", openMPI}, // srun --mpi=pmix
	{"SLURM_PROCID", "SLURM_STEP_NUM_TASKS", mpich},
}

// A launch is this process's place in a job, as its launcher tells it.
type launch struct {
	rank, size int // size is 0 if it does not tell
	abi        *abi
}

// findLaunch returns nil for a process that is alone.
func findLaunch(getenv func(string) string) *launch {
	for _, l := range launchers {
		rank, err := strconv.Atoi(getenv(l.rank))
		if err != nil {
			continue
		}
		size, _ := strconv.Atoi(getenv(l.size))
		if size == 1 || size == 0 && l.rank == "SLURM_PROCID" { // a batch script has that too
			return nil
		}
		return &launch{rank, size, l.abi}
	}
	return nil
}

// forgetLaunch keeps the programs that a rank starts from taking themselves for that rank.
func forgetLaunch() {
	for _, l := range launchers {
		_ = os.Unsetenv(l.rank)
	}
}

// lastWords is long enough for a launcher to pass on what was printed before it is told to end the job.
const lastWords = 200 * time.Millisecond

// abortUnjoined ends the job with PMI's own message. Hydra would otherwise
// let the other ranks wait for ever for one that never started MPI.
func abortUnjoined(status int) {
	if fd, err := strconv.Atoi(os.Getenv("PMI_FD")); err == nil {
		socket := os.NewFile(uintptr(fd), "PMI")
		if info, err := socket.Stat(); err == nil && info.Mode()&os.ModeSocket != 0 {
			fmt.Fprintf(socket, "cmd=abort exitcode=%d\n", status)
		}
	}
}
