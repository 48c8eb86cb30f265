package tests

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/kiln-nb/kiln/internal/mpi/mpitest"
)

func onRanks(t *testing.T, ranks int, notebook string, args ...string) *exec.Cmd {
	return mpitest.Command(t, append([]string{"-n", fmt.Sprint(ranks), kiln(), "run", notebook}, args...)...)
}

func TestRanksGiveTheResultsOfOne(t *testing.T) {
	notebook := filepath.Join(root, "notebooks/scaling.ipynb")
	results := func(cmd *exec.Cmd) []string {
		output, err := cmd.CombinedOutput()
		if err != nil {
			t.Fatalf("%v\n%s", err, output)
		}
		return regexp.MustCompile(`(?m)^(ranks|loss|heat): .*`).FindAllString(string(output), -1)
	}
	one, four := results(exec.Command(kiln(), "run", notebook, "-p", "steps=40")), results(onRanks(t, 4, notebook, "-p", "steps=40"))
	if len(one) != 3 || one[0] != "ranks: 1" || !slices.Equal(four, []string{"ranks: 4", one[1], one[2]}) {
		t.Errorf("one rank gave %q, and four %q", one, four)
	}
}

func TestRankZeroAlonePrintsAndWrites(t *testing.T) {
	inner := writeNotebook(t, `fmt.Println("inner size", dist.Size())`)
	notebook := writeNotebook(t,
		`fmt.Println("rank", dist.Rank(), "processors", runtime.GOMAXPROCS(0)-1)`,
		"@raises-exception\nif dist.Rank() == 1 { panic(\"tolerated\") }\ndist.Barrier()",
		"!"+kiln()+" run "+inner,
		"dist.Barrier()\ndist.Finish()")
	cmd := onRanks(t, 2, notebook, "-o", notebook)
	cmd.Env = append(os.Environ(), "KILN_THREADS=", "GOMAXPROCS=")
	output, err := cmd.Output()
	first := fmt.Sprint("rank 0 processors ", max(1, runtime.GOMAXPROCS(0)/2))
	if err != nil || string(output) != first+"\ninner size 1\n" {
		t.Errorf("%v\n%s", err, output)
	}
	if saved := string(must(os.ReadFile(notebook))); !strings.Contains(saved, first) || !strings.Contains(saved, "rank 1 is at the end of In[2]") {
		t.Errorf("saved %s", saved)
	}
}

func TestAFailedRankEndsTheJob(t *testing.T) {
	for name, test := range map[string]struct{ cell, want string }{
		"while others wait":    {`if dist.Rank() == 2 { panic("bo" + "om") }; dist.AllReduce(tensor.New(1))`, "On rank 2 of 3:\n"},
		"while others compute": {`if dist.Rank() == 1 { panic("bo" + "om") }; for {}`, "rank 1 failed: Panic: boom"},
		"after the others":     {`if dist.Rank() == 1 { time.Sleep(time.Second / 5); os.Exit(3) }`, "rank 1 failed: Exit"},
		"the first":            {`if dist.Rank() == 0 { panic("bo" + "om") }; dist.Barrier()`, "panic: boom"},
		"all":                  {`absent()`, "undefined: absent"},
		"by skipping":          {`if dist.Rank() == 2 { os.Exit(0) }; dist.Barrier()`, "rank 0 is at Barrier, but rank 2 is at the end of In[1]"},
	} {
		t.Run(name, func(t *testing.T) {
			notebook := writeNotebook(t, test.cell, `fmt.Println("un" + "reached")`)
			expect(t, onRanks(t, 3, notebook, "-o", notebook), 1, test.want)
			if saved := string(must(os.ReadFile(notebook))); strings.Count(saved, `"ename"`) != 1 || strings.Contains(saved, `"Interrupt"`) || strings.Contains(saved, "unreached") {
				t.Errorf("saved %s", saved)
			}
		})
	}
}

func TestARankThatCannotStartEndsTheJob(t *testing.T) {
	notebook := writeNotebook(t, "dist.Barrier()")
	beside := func(second ...string) *exec.Cmd {
		return onRanks(t, 1, notebook, append([]string{":", "-n", "1"}, second...)...)
	}
	expect(t, beside(kiln(), "run", "absent.ipynb"), 1, "rank 1 failed", "absent.ipynb")
	expect(t, beside("env", "KILN_LIBRARY_PATH=only", kiln(), "run", notebook), 1, "started as rank 1 of an MPI job", "was not found")
}

func TestARankThatDiesEndsTheJob(t *testing.T) {
	notebook := writeNotebook(t, "if dist.Rank() == 1 { p, _ := os.FindProcess(os.Getpid()); p.Kill() }\ndist.Barrier()")
	cmd := onRanks(t, 2, notebook)
	if output, err := cmd.CombinedOutput(); err == nil || !strings.Contains(string(output), "signal 9") {
		t.Errorf("%v\n%s", err, output)
	}
}

func TestInterruptedRanksAreSaved(t *testing.T) {
	notebook := writeNotebook(t, "if dist.Rank() == 1 { for {} }\nfmt.Println(os.Getpid())\ndist.Barrier()")
	cmd := onRanks(t, 2, notebook, "-o", notebook)
	printed := bufio.NewReader(must(cmd.StdoutPipe()))
	must(0, cmd.Start())
	var first int
	must(fmt.Fscanln(printed, &first))
	must(0, must(os.FindProcess(first)).Signal(os.Interrupt))
	must(io.Copy(io.Discard, printed))
	err := cmd.Wait()
	if saved := string(must(os.ReadFile(notebook))); cmd.ProcessState.ExitCode() != 130 || !strings.Contains(saved, `"ename"`) {
		t.Errorf("%v, and saved %s", err, saved)
	}
}
