package tests

import (
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/kiln-nb/kiln/internal/device/devicetest"
	"github.com/kiln-nb/kiln/internal/jupytertest"
)

// play runs cells that are written as in a case file.
func play(t *testing.T, client *jupytertest.Client, script string) {
	t.Helper()
	for _, cell := range must(parseCases("=== script\n" + script))[0].cells {
		if fault := cell.judge(cell.run(client)); fault != "" {
			t.Fatalf("%s\n%s", cell.sections["cell"], fault)
		}
	}
}

// kernelOnCPU starts a kernel, by way of a wrapping command if there is one.
func kernelOnCPU(t *testing.T, wrapper []string, env ...string) *jupytertest.Kernel {
	return jupytertest.Start(t, "ipc", append(wrapper, kiln(), "kernel", "-f"), append([]string{"KILN_DEVICE=CPU", "KILN_EXCLUDE_DEVICES="}, env...)...)
}

// everyKindOfEntry leaves libraries, the results of passes, a saved plan and, with LLVM, objects.
func everyKindOfEntry() string {
	script := `--- cell
x := tensor.Arange(100)
for range 70 {
	x = x.Add(1)
}
fmt.Println(x.Sum().Item(), tensor.Arange(100).Max().Item())
--- out
11950 99
`
	if slices.Contains(devicetest.Required(), "LLVM") {
		script += `--- cell
devices.Use("LLVM")
fmt.Println(tensor.Arange(100).Sum().Item(), tensor.Arange(100).Max().Item())
devices.Use("CPU")
--- out
4950 99
`
	}
	return script
}

// filesIn returns the contents of a cache's files, by path.
func filesIn(cache string) map[string][]byte {
	files := map[string][]byte{}
	for _, path := range must(filepath.Glob(filepath.Join(cache, "*", "*"))) {
		files[path], _ = os.ReadFile(path) // nil for a folder
	}
	return files
}

func TestADamagedCacheIsMended(t *testing.T) {
	t.Parallel()
	cache := t.TempDir()
	session := func() *jupytertest.Client {
		client := kernelOnCPU(t, nil, "KILN_CACHE="+cache).Connect()
		play(t, client, everyKindOfEntry())
		return client
	}
	session()
	sound := filesIn(cache)
	paths := slices.Sorted(maps.Keys(sound))
	if !slices.ContainsFunc(paths, func(path string) bool { return strings.Contains(string(sound[path]), "savedStep") }) {
		t.Fatalf("no plan is among %v", paths)
	}
	write := func(path string, contents []byte) { must(0, os.WriteFile(path, contents, 0o600)) }
	damages := map[string]func(i int, path string){
		"truncated": func(_ int, path string) { write(path, sound[path][:len(sound[path])/2]) },
		"flipped": func(_ int, path string) {
			contents := slices.Clone(sound[path])
			contents[len(contents)*3/4] ^= 4
			write(path, contents)
		},
		"swapped":  func(i int, path string) { write(path, sound[paths[(i+1)%len(paths)]]) },
		"a folder": func(_ int, path string) { must(0, os.Remove(path)); must(0, os.Mkdir(path, 0o700)) },
	}
	// Libraries are reached only through sound entries, so each folder has its own turn.
	for _, folder := range []string{"entries", "libraries"} {
		for name, damage := range damages {
			for i, path := range paths {
				if filepath.Base(filepath.Dir(path)) == folder {
					damage(i, path)
				}
			}
			session()
			for path, contents := range filesIn(cache) {
				if len(contents) != len(sound[path]) || folder == "libraries" && !slices.Equal(contents, sound[path]) {
					t.Fatalf("%s, %s: %s was not mended", folder, name, path)
				}
			}
		}
	}

	// A kernel that has loaded them no longer needs the files.
	client := session()
	for _, path := range paths {
		write(path, nil)
	}
	play(t, client, everyKindOfEntry())
}

func TestKernelsShareACache(t *testing.T) {
	t.Parallel()
	cache := t.TempDir()
	// Each shape is a new kernel. The last session empties the cache under the others, whenever it writes.
	const work = `
total := 0.0
for n := 2; n < 10; n++ {
	total += tensor.Ones(n, n+1).Sum(0).Max().Item()
}
fmt.Println(total)`
	var clients []*jupytertest.Client
	for _, megabytes := range []string{"", "", "0"} {
		clients = append(clients, kernelOnCPU(t, nil, "KILN_CACHE="+cache, "KILN_CACHE_MB="+megabytes).Connect())
	}
	var requests []string
	for _, client := range clients {
		requests = append(requests, client.Send(jupytertest.Shell, "execute_request", jupytertest.Object{"code": work}))
	}
	for i, client := range clients {
		if seen, _ := observe(client.Await(jupytertest.Shell, requests[i])); seen["out"] != "44\n" {
			t.Errorf("kernel %d: %v", i, seen)
		}
	}
	must(0, os.RemoveAll(cache))
	play(t, clients[0], everyKindOfEntry())
	kept := len(filesIn(cache))
	play(t, clients[1], everyKindOfEntry())
	if now := len(filesIn(cache)); kept == 0 || now != kept {
		t.Errorf("one kernel left %d files, and the same work in another %d", kept, now)
	}
}

// Permissions do not stop root, so the disks are small ones in memory that only the kernel's process sees.
func TestACacheThatCannotBeWritten(t *testing.T) {
	t.Parallel()
	const fill = `cat /dev/zero > "$DISK/filler" 2>/dev/null`
	for name, test := range map[string]struct{ prepare, temporary, refusal string }{
		"read-only":                     {prepare: `mount -o remount,ro "$DISK"`, refusal: "read-only file system"},
		"full":                          {prepare: fill, refusal: "no space left"},
		"full, with the temporary disk": {prepare: fill, temporary: `export TMPDIR="$DISK"`, refusal: "no space left"},
	} {
		t.Run(name, func(t *testing.T) {
			disk, warm := t.TempDir(), t.TempDir()
			apart := []string{"unshare", "--user", "--map-root-user", "--mount", "sh", "-c"}
			mount := fmt.Sprintf(`export DISK='%s'; mount -t tmpfs -o size=1m tmpfs "$DISK" || exit`, disk)
			if said, err := exec.Command(apart[0], append(apart[1:], mount)...).CombinedOutput(); err != nil {
				t.Skipf("this user cannot mount a disk of their own: %v: %s", err, said)
			}
			play(t, kernelOnCPU(t, nil, "KILN_CACHE="+warm).Connect(), "--- cell\ntensor.Arange(100).Max().Item()\n")
			script := strings.Join([]string{mount, `cp -r '` + warm + `/.' "$DISK"`, test.prepare, test.temporary, `exec "$@"`}, "\n")
			play(t, kernelOnCPU(t, append(apart, script, "sh"), "KILN_CACHE="+disk).Connect(), everyKindOfEntry()+`--- cell
fmt.Println(os.WriteFile(os.Getenv("DISK")+"/trial", []byte("a"), 0o600))
--- stdout
`+test.refusal)
		})
	}
}
