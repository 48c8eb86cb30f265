package gallery

import (
	"io"
	"os"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
)

var sample = Gallery{fstest.MapFS{"all/tour.ipynb": {Data: []byte("the tour")}, "all/life.ipynb": {Data: []byte("life")}}, "all"}

// enter moves to a new folder with these files, each of which holds "mine".
func enter(t *testing.T, files ...string) {
	t.Chdir(t.TempDir())
	for _, name := range files {
		if err := os.WriteFile(name, []byte("mine"), 0o600); err != nil {
			t.Fatal(err)
		}
	}
}

func contents(path string) string {
	text, _ := os.ReadFile(path)
	return string(text)
}

func TestFindTakesOnlyABareNameThatNoFileHas(t *testing.T) {
	enter(t, "life")
	for argument, want := range map[string]string{"tour": "the tour", "life": "", "tour.ipynb": "", "./tour": "", "../all/tour": "", "absent": "", "": ""} {
		if got := sample.Find(argument); string(got) != want || want == "" && got != nil {
			t.Errorf("%q: got %q, want %q", argument, got, want)
		}
	}
}

func TestWriteOverwritesNothing(t *testing.T) {
	enter(t, "life.ipynb")
	var report strings.Builder
	if err := sample.Write(".", &report); err != nil || report.String() != "Kept your life.ipynb\nWrote tour.ipynb\n" {
		t.Errorf("%v, and said %q", err, report.String())
	}
	if contents("life.ipynb") != "mine" || contents("tour.ipynb") != "the tour" {
		t.Errorf("left %q and %q", contents("life.ipynb"), contents("tour.ipynb"))
	}
	if err := sample.Write("new/folder", io.Discard); err != nil || contents("new/folder/life.ipynb") != "life" {
		t.Errorf("in a new folder: %v", err)
	}
	if err := sample.Write("life.ipynb", io.Discard); err == nil || !strings.Contains(err.Error(), "life.ipynb") {
		t.Errorf("in a file: %v", err)
	}
}

func TestOfferFillsOnlyAnEmptyFolderThatWillBeShown(t *testing.T) {
	elsewhere := t.TempDir()
	for _, test := range []struct {
		files, args []string
		offered     bool
	}{
		{offered: true},
		{files: []string{".hidden"}, args: []string{"--no-browser", "--port", "9000"}, offered: true},
		{files: []string{"notes.txt"}},
		{args: []string{"list"}},
		{args: []string{"--version"}},
		{args: []string{"--no-browser", elsewhere}},
		{args: []string{"--notebook-dir=~/work"}},
	} {
		enter(t, test.files...)
		want := test.args
		if test.offered {
			want = append([]string{"tour.ipynb"}, want...)
		}
		if got := sample.Offer(test.args, io.Discard); !slices.Equal(got, want) || (contents("life.ipynb") != "") != test.offered {
			t.Errorf("%+v: got %q, and wrote %q", test, got, contents("life.ipynb"))
		}
	}
}
