package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"runtime"
	"runtime/debug"
	"strings"
	"syscall"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	_ "github.com/kiln-nb/kiln/devices" // registers them
	"github.com/kiln-nb/kiln/install"
	"github.com/kiln-nb/kiln/internal/device"
	"github.com/kiln-nb/kiln/internal/runner"
	"github.com/kiln-nb/kiln/interp"
	"github.com/kiln-nb/kiln/kernel"
)

func runCommand() *cobra.Command {
	job := runner.Job{NewInterpreter: newInterpreter}
	cmd := &cobra.Command{
		Use:   "run NOTEBOOK.ipynb",
		Short: "Execute a notebook and print its text output; needs no Python",
		Long:  "Execute a notebook and print its text output; needs no Python.\n\nThese are built in, and run by name: " + strings.Join(examples.Names(), ", ") + ".",
		Args:  cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM)
			// Another signal ends the process, but not straight away: timeout(1) sends two.
			context.AfterFunc(ctx, func() { time.AfterFunc(time.Second, stop) })
			job.Path, job.Text = args[0], builtIn(args[0])
			return runner.Run(ctx, job)
		},
	}
	cmd.Flags().StringVarP(&job.Output, "output", "o", "", "write the executed notebook to `FILE`")
	addParameterFlag(cmd, &job)
	return cmd
}

func addParameterFlag(cmd *cobra.Command, job *runner.Job) {
	cmd.Flags().StringArrayVarP(&job.Parameters, "parameter", "p", nil, "set `name=value` after the cell tagged parameters; may be repeated")
}

func exportCommand() *cobra.Command {
	var job runner.Job
	cmd := &cobra.Command{
		Use:   "export NOTEBOOK.ipynb",
		Short: "Write a notebook as an ordinary Go program",
		Args:  cobra.ExactArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			job.Path, job.Text = args[0], builtIn(args[0])
			return runner.Export(job, interp.Export)
		},
	}
	cmd.Flags().StringVarP(&job.Output, "output", "o", "", "write the program to `FILE`, not to standard output")
	addParameterFlag(cmd, &job)
	return cmd
}

func labCommand() *cobra.Command {
	return &cobra.Command{
		Use:                "lab [JupyterLab's arguments]",
		Short:              "Find or set up JupyterLab, register the kernel and open it",
		DisableFlagParsing: true,
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) == 1 && (args[0] == "-h" || args[0] == "--help") {
				return cmd.Help() // rather than install JupyterLab to show its help
			}
			lab, err := install.Lab(os.Stderr)
			if err != nil {
				return err
			}
			folder, err := install.Register("")
			if err != nil {
				return err
			}
			fmt.Fprintln(os.Stderr, "Installed the kernel in", folder)
			args = examples.Offer(args, os.Stderr)
			fmt.Fprintln(os.Stderr, "Starting", strings.Join(lab, " "))
			return become(append(lab, args...))
		},
	}
}

// become hands the terminal and its signals over to another program.
func become(command []string) error {
	if runtime.GOOS != "windows" {
		return fmt.Errorf("cannot start %s: %w", command[0], syscall.Exec(command[0], command, os.Environ()))
	}
	signal.Notify(make(chan os.Signal, 1), os.Interrupt)
	child := exec.Command(command[0], command[1:]...)
	child.Stdin, child.Stdout, child.Stderr = os.Stdin, os.Stdout, os.Stderr
	return child.Run()
}

func installCommand() *cobra.Command {
	return kernelspecCommand("install", "Register the kernel with Jupyter", "Installed the kernel in", install.Register)
}

func uninstallCommand() *cobra.Command {
	return kernelspecCommand("uninstall", "Remove the kernel from Jupyter", "Removed", install.Unregister)
}

func kernelspecCommand(name, summary, done string, act func(prefix string) (folder string, err error)) *cobra.Command {
	var prefix string
	cmd := &cobra.Command{
		Use:   name,
		Short: summary,
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if cmd.Flags().Changed("prefix") && prefix == "" {
				return fmt.Errorf("--prefix is empty; leave it out to %s for this user", name)
			}
			folder, err := act(prefix)
			if err == nil {
				fmt.Println(done, folder)
			}
			return err
		},
	}
	cmd.Flags().Bool("user", false, "among this user's kernels (the default)")
	cmd.Flags().StringVar(&prefix, "prefix", "", "under `DIR`/share/jupyter, as for a conda environment or a venv")
	cmd.MarkFlagsMutuallyExclusive("user", "prefix")
	return cmd
}

func kernelCommand() *cobra.Command {
	config := kernel.Config{Version: version(), NewInterpreter: newInterpreter}
	cmd := &cobra.Command{
		Use:   "kernel -f FILE",
		Short: "Run the kernel; Jupyter does this for you",
		// Clients such as "jupyter run" and "jupyter console" pass their own arguments along.
		Args:               cobra.ArbitraryArgs,
		FParseErrWhitelist: cobra.FParseErrWhitelist{UnknownFlags: true},
		RunE:               func(*cobra.Command, []string) error { return kernel.Serve(config) },
	}
	cmd.Flags().StringVarP(&config.ConnectionFile, "connection-file", "f", "", "Jupyter's connection `FILE`")
	cobra.CheckErr(cmd.MarkFlagRequired("connection-file"))
	return cmd
}

func devicesCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "devices",
		Short: "List the devices, and how to get the missing ones",
		Args:  cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
			for _, d := range device.Report() {
				state, detail := "available", d.Detail
				if d.Err != nil {
					state, detail = "missing", d.Err.Error()
				} else if d.Default {
					state = "default"
				}
				fmt.Fprintf(table, "%s\t%s\t%s\n", d.Name, state, strings.ReplaceAll(detail, "\n", "\n\t\t"))
			}
			return table.Flush()
		},
	}
}

func versionCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "version",
		Short: "Print the version",
		Args:  cobra.NoArgs,
		Run: func(*cobra.Command, []string) {
			fmt.Printf("kiln %s %s %s/%s\n", version(), runtime.Version(), runtime.GOOS, runtime.GOARCH)
		},
	}
}

// release is set by .goreleaser.yaml.
var release string

// version is the release's, or else what the go command stamped: a tag, a commit, or "(devel)".
func version() string {
	if release != "" {
		return release
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}
