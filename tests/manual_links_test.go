package tests

import (
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

func exists(file string) bool {
	_, err := os.Stat(filepath.Join(root, file))
	return err == nil
}

func TestManualLinksLeadSomewhere(t *testing.T) {
	pages := manual(t)
	for _, p := range pages {
		if p.path != "README.md" && !slices.Contains(pages["README.md"].links, p.path) {
			t.Errorf("README.md does not list %s", p.path)
		}
		for _, link := range p.links {
			if strings.Contains(link, "://") {
				continue
			}
			file, anchor, _ := strings.Cut(link, "#")
			target := p.path
			if file != "" {
				target = path.Join(path.Dir(p.path), file)
			}
			if !exists(target) || anchor != "" && (pages[target] == nil || !slices.Contains(pages[target].anchors, anchor)) {
				t.Errorf("%s: the link to %s leads nowhere", p.path, link)
			}
		}
	}
}

var (
	pathWord    = regexp.MustCompile(`^(?:\./)?(\w+)/[\w./-]*$`)
	kilnCommand = regexp.MustCompile(`(?:^|\s|^\./)kiln ([a-z]+)([^#;&]*)`)
	flagWord    = regexp.MustCompile(`[ \[](--?[a-z][a-z-]*)`)
)

// TestManualNamesRealPathsAndFlags covers the commands that are not run, in blocks and in the text.
func TestManualNamesRealPathsAndFlags(t *testing.T) {
	helps := map[string]string{}
	for _, p := range manual(t) {
		for _, command := range p.commands {
			for word := range strings.FieldsSeq(command) {
				m := pathWord.FindStringSubmatch(word)
				if m != nil && exists(m[1]) && !exists(strings.TrimSuffix(word, "/...")) {
					t.Errorf("%s: the repository has no %s", p.path, word)
				}
			}
			m := kilnCommand.FindStringSubmatch(command)
			if m == nil {
				continue
			}
			name, arguments := m[1], m[2]
			if helps[name] == "" {
				help, err := exec.Command(kiln(), name, "--help").Output()
				if err != nil {
					t.Errorf("%s: kiln has no command %q", p.path, name)
				}
				helps[name] = string(help)
			}
			for _, flag := range flagWord.FindAllStringSubmatch(arguments, -1) {
				// The arguments of lab are JupyterLab's.
				if name != "lab" && !regexp.MustCompile(` `+flag[1]+`[ ,]`).MatchString(helps[name]) {
					t.Errorf("%s: kiln %s has no flag %s", p.path, name, flag[1])
				}
			}
		}
	}
}
