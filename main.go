// Kiln is a Jupyter kernel for Go, with tensors that compile to native code.
//
// Run "kiln help" for its commands.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/kiln-nb/kiln/internal/cell"
	"github.com/kiln-nb/kiln/internal/files"
	"github.com/kiln-nb/kiln/internal/host"
	"github.com/kiln-nb/kiln/internal/mpi"
	"github.com/kiln-nb/kiln/interp"
)

func main() {
	host.SpareProcessor()
	host.CollectLessOften()
	root := &cobra.Command{
		Use:               "kiln",
		Short:             "Kiln is a Jupyter kernel for Go, with tensors that compile to native code",
		Version:           version(),
		SilenceErrors:     true,
		CompletionOptions: cobra.CompletionOptions{HiddenDefaultCmd: true},
		// From here on the command line is known to be right, and usage would only hide the error.
		PersistentPreRun: func(cmd *cobra.Command, _ []string) { cmd.SilenceUsage = true },
	}
	root.AddCommand(runCommand(), exportCommand(), labCommand(), galleryCommand(), installCommand(), uninstallCommand(), kernelCommand(), devicesCommand(), versionCommand())
	err := root.Execute()
	files.EndOverwrites()
	if err != nil {
		fmt.Fprintln(os.Stderr, "kiln:", err)
		status := 1
		if errors.Is(err, context.Canceled) {
			status = 130 // as a shell reports Ctrl-C
		}
		mpi.Abort(status)
		os.Exit(status)
	}
}

func newInterpreter() (cell.Interpreter, error) { return interp.New() }
