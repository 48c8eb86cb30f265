package host

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

// Each case is a made-up file system, which a child process takes as its root before it reads the limit.
func TestTheContainersLimit(t *testing.T) {
	if root := os.Getenv("HOST_TEST_ROOT"); root != "" {
		if err := syscall.Chroot(root); err != nil {
			t.Skip(err)
		}
		fmt.Printf("limit %d\n", readMemoryLimit())
		return
	}
	const (
		v1 = "40 36 0:36 / /cg/memory rw - cgroup cgroup rw,memory\n"
		v2 = "46 36 0:42 / /cg rw - cgroup2 cgroup2 rw\n"
	)
	for name, files := range map[string]map[string]string{
		"v2": {"mountinfo": v2, "cgroup": "0::/", "/cg/memory.max": "100000000"},
		"v2, limited by a parent": {"mountinfo": v2, "cgroup": "0::/job/step/task",
			"/cg/job/memory.max": "100000000", "/cg/job/step/memory.max": "200000000", "/cg/job/step/task/memory.max": "max"},
		"v1, with only its own group mounted": {"mountinfo": strings.Replace(v1, " / ", " /docker/a ", 1), "cgroup": "4:memory:/docker/a",
			"/cg/memory/memory.limit_in_bytes": "100000000"},
		"v1 beside v2, limited by a parent": {"mountinfo": v1 + v2, "cgroup": "4:memory:/job/step\n0::/",
			"/cg/memory/job/step/memory.limit_in_bytes": "9223372036854771712", "/cg/memory/job/step/memory.stat": "hierarchical_memory_limit 100000000"},
	} {
		root := t.TempDir()
		for path, text := range files {
			if !filepath.IsAbs(path) {
				path = "/proc/self/" + path
			}
			if os.MkdirAll(filepath.Dir(root+path), 0o700) != nil || os.WriteFile(root+path, []byte(strings.TrimSpace(text)+"\n"), 0o600) != nil {
				t.Fatal("cannot write", root+path)
			}
		}
		child := exec.Command(os.Args[0], "-test.v", "-test.run=^"+t.Name()+"$")
		child.Env = append(os.Environ(), "HOST_TEST_ROOT="+root, "GORACE=atexit_sleep_ms=0")
		if os.Getuid() != 0 {
			child.SysProcAttr = &syscall.SysProcAttr{Cloneflags: syscall.CLONE_NEWUSER, UidMappings: []syscall.SysProcIDMap{{HostID: os.Getuid(), Size: 1}}}
		}
		said, err := child.CombinedOutput()
		if child.ProcessState == nil || strings.Contains(string(said), "--- SKIP") {
			t.Skipf("this user cannot change a process's root: %v %s", err, said)
		}
		if !strings.Contains(string(said), "limit 90000000\n") {
			t.Errorf("%s: %v: %s", name, err, said)
		}
	}
}
