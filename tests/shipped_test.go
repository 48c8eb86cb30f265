package tests

import (
	"archive/zip"
	"bytes"
	"crypto/sha256"
	"debug/buildinfo"
	"encoding/json"
	"flag"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/kiln-nb/kiln/internal/jupytertest"
)

var releaser = flag.String("releaser", "", "GoReleaser, for the tests that compile Kiln afresh")

// For builds whose speed does not matter, as the compiler then takes far less time.
const unoptimised = "-N -l"

// building skips the test unless it was asked for, and returns an environment in which compilers seldom collect garbage.
func building(t *testing.T) []string {
	if *releaser == "" {
		t.Skip(`takes minutes: run it with "tests/run builds"`)
	}
	return append(os.Environ(), "GOGC=400", "GOMEMLIMIT=3GiB")
}

// worksForANewcomer checks that program runs the tour and starts as a kernel, in an empty home and with only path as its PATH.
func worksForANewcomer(t *testing.T, program, path, version, device string) {
	t.Helper()
	home := t.TempDir()
	kiln := func(args ...string) *exec.Cmd {
		cmd := exec.Command(program, args...)
		cmd.Dir, cmd.Env = home, []string{"HOME=" + home, "PATH=" + path, "KILN_LIBRARY_PATH=only"}
		return cmd
	}
	expect(t, kiln("version"), 0, "kiln "+version+" go")
	expect(t, kiln("devices"), 0, "default")
	expect(t, kiln("run", "tour"), 0, "device: "+device, "accuracy: ", "A Julia set")
	expect(t, kiln("install", "--prefix", home), 0)
	client := jupytertest.Start(t, "tcp", kernelspec(home), "PATH="+path).Connect()
	if got := client.Execute("fmt.Print(6 * 7)").Stream("stdout"); got != "42" {
		t.Errorf("the kernel printed %q", got)
	}
}

func TestShippedByGoInstall(t *testing.T) {
	env, home := building(t), t.TempDir()
	const version = "v0.9.9"
	repository, path := filepath.Join(home, "kiln.git"), strings.TrimSuffix(module, "/")
	settings := strings.Split(string(must(exec.Command("go", "env", "GOMODCACHE", "GOPROXY").Output())), "\n")
	config := fmt.Appendf(nil, "[user]\nname = test\nemail = test@example.invalid\n[url %q]\ninsteadOf = https://%s\n", "file://"+repository, path)
	env = append(env,
		"GIT_CONFIG_GLOBAL="+put(filepath.Join(home, "gitconfig"), config), "GIT_CONFIG_NOSYSTEM=1", "GIT_ALLOW_PROTOCOL=file",
		// This version must stay out of the real module cache, which supplies the other modules.
		"GOMODCACHE="+filepath.Join(home, "modules"), "GOPROXY=file://"+settings[0]+"/cache/download,"+settings[1],
		"GOPRIVATE="+path, "GONOPROXY="+path, "GOSUMDB=off", "GOBIN="+home)
	run := func(folder string, command ...string) {
		t.Helper()
		cmd := exec.Command(command[0], command[1:]...)
		cmd.Dir, cmd.Env = folder, env
		expect(t, cmd, 0)
	}

	run(home, "git", "init", "--bare", repository)
	for _, args := range []string{"add --all", "commit --message=test", "tag " + version} {
		run(root, append([]string{"git", "--git-dir", repository, "--work-tree", "."}, strings.Fields(args)...)...)
	}
	// The standard library is optimised so that it comes from Go's cache, and a part of reflectx so that it links.
	run(home, "go", "install", "-modcacherw", "-gcflags=all="+unoptimised, "-gcflags=std=", "-gcflags=github.com/goplus/reflectx/x/...=", path+"@"+version)
	worksForANewcomer(t, filepath.Join(home, "kiln"), os.Getenv("PATH"), version, "CPU")
}

func TestShippedAsArchives(t *testing.T) {
	env, dist := building(t), filepath.Join(t.TempDir(), "dist")
	release := exec.Command(*releaser, "release", "--snapshot", "--config=-")
	release.Dir, release.Env = root, append(env, "KILN_OTHERS_GCFLAGS="+unoptimised)
	release.Stdin = bytes.NewReader(fmt.Appendf(must(os.ReadFile(filepath.Join(root, ".goreleaser.yaml"))), "dist: %q\n", dist))
	expect(t, release, 0)

	var made struct{ Version string }
	must(0, json.Unmarshal(must(os.ReadFile(filepath.Join(dist, "metadata.json"))), &made))
	checksums := string(must(os.ReadFile(filepath.Join(dist, "checksums.txt"))))
	for _, platform := range []string{"linux_amd64", "linux_arm64", "darwin_arm64", "windows_amd64"} {
		t.Run(platform, func(t *testing.T) {
			system, processor, _ := strings.Cut(platform, "_")
			archive, program := "kiln_"+made.Version+"_"+platform+".tar.gz", "kiln"
			if system == "windows" {
				archive, program = strings.TrimSuffix(archive, "tar.gz")+"zip", "kiln.exe"
			}
			packed := must(os.ReadFile(filepath.Join(dist, archive)))
			if line := fmt.Sprintf("%x  %s\n", sha256.Sum256(packed), archive); !strings.Contains(checksums, line) {
				t.Errorf("no %q in:\n%s", line, checksums)
			}
			var files fs.FS
			folder := t.TempDir()
			if system == "windows" {
				files = must(zip.NewReader(bytes.NewReader(packed), int64(len(packed))))
			} else {
				expect(t, exec.Command("tar", "-xzf", filepath.Join(dist, archive), "-C", folder), 0)
				files = os.DirFS(folder)
			}
			for name, want := range map[string]string{"LICENSE": "MIT", "NOTICES": "Apache License", "README.md": "Kiln", "docs/install.md": "Kiln", program: "v" + made.Version} {
				if text, err := fs.ReadFile(files, name); !bytes.Contains(text, []byte(want)) {
					t.Errorf("no %q in %s: %v", want, name, err)
				}
			}
			built := must(buildinfo.Read(bytes.NewReader(must(fs.ReadFile(files, program))))).String()
			for _, setting := range []string{"GOOS=" + system, "GOARCH=" + processor, "CGO_ENABLED=0"} {
				if !strings.Contains(built, setting) {
					t.Errorf("no %s in:\n%s", setting, built)
				}
			}
			if system == runtime.GOOS && processor == runtime.GOARCH {
				worksForANewcomer(t, filepath.Join(folder, program), "", "v"+made.Version, "GO") // no Go, and no C compiler
				worksForANewcomer(t, filepath.Join(folder, program), os.Getenv("PATH"), "v"+made.Version, "CPU")
			}
		})
	}
}
