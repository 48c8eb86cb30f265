package install

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
)

// widgetsPackage is the JupyterLab extension that draws sliders. It has this name for both pip and conda.
const widgetsPackage = "jupyterlab_widgets"

// adviseOnWidgets says what to install if the JupyterLab that lab starts is known to lack the extension.
func adviseOnWidgets(lab []string, progress io.Writer) {
	jupyter := []string{filepath.Join(filepath.Dir(lab[0]), "jupyter")}
	if slices.Contains(lab, "-m") {
		jupyter = []string{lab[0], "-m", "jupyter"}
	}
	report, err := exec.Command(jupyter[0], append(jupyter[1:], "--paths", "--json")...).Output()
	var paths struct{ Data []string }
	if err != nil || json.Unmarshal(report, &paths) != nil {
		return
	}
	for _, folder := range paths.Data {
		if _, err := os.Stat(filepath.Join(folder, "labextensions", "@jupyter-widgets", "jupyterlab-manager")); err == nil {
			return
		}
	}
	fmt.Fprintf(progress, "Sliders and other controls will show only as text, because %s lacks %s.\n"+
		"In its environment, run \"pip install %[2]s\" or \"conda install -c conda-forge %[2]s\", and start it again.\n", lab[0], widgetsPackage)
}
