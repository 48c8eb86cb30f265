package install

import (
	"io"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func write(t *testing.T, path, text string) string {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o755); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestOnlyATemporaryBinaryIsCopied(t *testing.T) {
	for place, copied := range map[string]bool{
		"go/bin/kiln":                                      false,
		"it's $HOME `a` \"b\"/kiln":                        false,
		"go-build-notes/kiln":                              false,
		"go-build123456/b001/exe/kiln":                     true,
		"cache/ab/" + strings.Repeat("ab", 32) + "-d/kiln": true,
	} {
		prefix := filepath.Join(t.TempDir(), "a prefix")
		program := write(t, filepath.Join(t.TempDir(), place), standIn)
		folder := must(register(prefix, program))
		if want := filepath.Join(prefix, "share/jupyter/kernels/kiln"); folder != want {
			t.Errorf("installed in %s, want %s", folder, want)
		}
		if copied {
			program = filepath.Join(folder, "kiln")
		}
		if got := launch(t, folder); got != program+" kernel -f {connection_file}\n" {
			t.Errorf("from %s: the kernel starts as %q", place, got)
		}
	}
}

func TestUnregister(t *testing.T) {
	data := t.TempDir()
	t.Setenv("JUPYTER_DATA_DIR", data)
	write(t, filepath.Join(data, "kernels/other/kernel.json"), "{}")
	if installed, removed := must(Register("")), must(Unregister("")); installed != removed || !strings.HasPrefix(removed, data) {
		t.Errorf("installed %s and removed %s", installed, removed)
	}
	if left := must(os.ReadDir(filepath.Join(data, "kernels"))); len(left) != 1 || left[0].Name() != "other" {
		t.Errorf("left %v", left)
	}
	if _, err := Unregister(""); err == nil || !strings.Contains(err.Error(), "no kernel is installed") {
		t.Errorf("removing twice: %v", err)
	}
}

// onlyTools leaves the given shell scripts alone on the PATH, with an empty cache.
func onlyTools(t *testing.T, scripts map[string]string) (bin, private string) {
	if runtime.GOOS != "linux" {
		t.Skip("the stand-in tools and the cache's place are Linux's")
	}
	bin, cache := t.TempDir(), t.TempDir()
	for name, script := range scripts {
		write(t, filepath.Join(bin, name), "#!/bin/sh\nPATH=/bin:/usr/bin\n"+script)
	}
	t.Setenv("PATH", bin)
	t.Setenv("XDG_CACHE_HOME", cache)
	return bin, filepath.Join(cache, "kiln-lab")
}

func TestLabPrefersWhatIsInstalled(t *testing.T) {
	for _, want := range [][]string{{"jupyter-lab"}, {"jupyter", "lab"}, {"python3", "-m", "jupyterlab"}} {
		bin, _ := onlyTools(t, map[string]string{want[0]: "", "micromamba": "exit 1"})
		want[0] = filepath.Join(bin, want[0])
		if got := must(Lab(io.Discard)); !slices.Equal(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestLabTriesEachToolAndInstallsOnce(t *testing.T) {
	_, private := onlyTools(t, map[string]string{
		"micromamba": `mkdir "$4"; exit 1`,
		"python3":    `[ "$2" = venv ] && mkdir "$3" "$3/bin" && ln -s /bin/echo "$3/bin/python"`,
	})
	var first, second strings.Builder
	for _, progress := range []io.Writer{&first, &second} {
		if got := must(Lab(progress)); !slices.Equal(got, []string{private + "/bin/jupyter-lab"}) {
			t.Errorf("got %q", got)
		}
	}
	if said := first.String(); !strings.Contains(said, "cannot install JupyterLab with micromamba") ||
		!strings.HasSuffix(said, "\n-m pip install jupyterlab jupyterlab_widgets\n") || second.Len() > 0 {
		t.Errorf("said %q, and then %q", said, second.String())
	}
}

func TestLabSaysWhatIsMissing(t *testing.T) {
	onlyTools(t, nil)
	if _, err := Lab(io.Discard); err == nil || !strings.Contains(err.Error(), "no micromamba, conda or python3") {
		t.Errorf("got %v", err)
	}
}

func TestLabSaysIfWidgetsAreMissing(t *testing.T) {
	data := t.TempDir()
	onlyTools(t, map[string]string{"jupyter-lab": "", "jupyter": `echo '{"data": ["/nowhere", "` + data + `"]}'`})
	var without, with strings.Builder
	must(Lab(&without))
	write(t, filepath.Join(data, "labextensions/@jupyter-widgets/jupyterlab-manager/package.json"), "{}")
	must(Lab(&with))
	if !strings.Contains(without.String(), "pip install jupyterlab_widgets") || with.Len() > 0 {
		t.Errorf("said %q, and then %q", without.String(), with.String())
	}
}
