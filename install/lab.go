package install

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

// Lab returns the command line that starts JupyterLab. If none is installed it
// makes a private environment, and reports on that to progress, as it does if widgets would not work.
func Lab(progress io.Writer) ([]string, error) {
	lab, err := findLab(progress)
	if err == nil {
		adviseOnWidgets(lab, progress)
	}
	return lab, err
}

func findLab(progress io.Writer) ([]string, error) {
	if program, err := exec.LookPath("jupyter-lab"); err == nil {
		return []string{program}, nil
	}
	cache, err := os.UserCacheDir()
	if err != nil {
		return nil, err
	}
	private := environment(filepath.Join(cache, "kiln-lab"))
	if private.ready() {
		return private.lab(), nil
	}
	// Either of these may know of a JupyterLab whose script is not on the PATH.
	for _, command := range [][]string{{"jupyter", "lab"}, {python(), "-m", "jupyterlab"}} {
		if probe := exec.Command(command[0], append(command[1:], "--version")...); probe.Run() == nil {
			return slices.Concat([]string{probe.Path}, command[1:]), nil
		}
	}
	return private.lab(), private.create(progress)
}

func python() string {
	if runtime.GOOS == "windows" {
		return "python"
	}
	return "python3"
}

// An environment is the folder of a conda environment or a Python venv.
type environment string

func (e environment) program(name string) string {
	if runtime.GOOS == "windows" {
		return filepath.Join(string(e), "Scripts", name+".exe")
	}
	return filepath.Join(string(e), "bin", name)
}

func (e environment) lab() []string { return []string{e.program("jupyter-lab")} }

// The stamp is written last, so an installation that was cut short is made again.
func (e environment) stamp() string { return filepath.Join(string(e), "kiln-ready") }

func (e environment) ready() bool {
	_, err := os.Stat(e.stamp())
	return err == nil
}

// recipes lists the ways to make e, best first. Each is a list of commands.
func (e environment) recipes() [][][]string {
	conda := func(tool string) [][]string {
		return [][]string{{tool, "create", "--yes", "--prefix", string(e), "--override-channels", "--channel", "conda-forge", "jupyterlab", widgetsPackage}}
	}
	return [][][]string{
		conda("micromamba"),
		conda("conda"),
		{{python(), "-m", "venv", string(e)}, {e.program("python"), "-m", "pip", "install", "jupyterlab", widgetsPackage}},
	}
}

func (e environment) create(progress io.Writer) error {
	failure := errors.New("JupyterLab is not installed, and there is no micromamba, conda or " + python() + " to install it with")
	for _, recipe := range e.recipes() {
		tool := recipe[0][0]
		if _, err := exec.LookPath(tool); err != nil {
			continue
		}
		fmt.Fprintf(progress, "JupyterLab is not installed. Installing it with %s, once, into %s\n", tool, e)
		err := e.follow(recipe, progress)
		if err == nil {
			return nil
		}
		failure = fmt.Errorf("cannot install JupyterLab with %s: %w", tool, err)
		fmt.Fprintln(progress, failure)
	}
	return fmt.Errorf("%w\nInstall JupyterLab yourself (https://jupyter.org/install), or use \"kiln run\", which needs no Python", failure)
}

func (e environment) follow(recipe [][]string, progress io.Writer) error {
	if err := os.RemoveAll(string(e)); err != nil {
		return err
	}
	for _, command := range recipe {
		fmt.Fprintln(progress, "$", strings.Join(command, " "))
		cmd := exec.Command(command[0], command[1:]...)
		cmd.Stdout, cmd.Stderr = progress, progress
		if err := cmd.Run(); err != nil {
			return err
		}
	}
	return os.WriteFile(e.stamp(), nil, 0o644)
}
