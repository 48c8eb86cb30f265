package main

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"flag"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/chromedp/chromedp"
)

// pollEvery is the time between two looks at a condition.
const pollEvery = 50 * time.Millisecond

// patience bounds each wait. It is long, since only a failure uses it up.
var patience = flag.Duration("patience", 2*time.Minute, "how long to wait for any one thing")

type object = map[string]any

// settings are JupyterLab's that differ from its defaults. All cells are in the page, and none of it moves by itself.
var settings = map[string]object{
	"notebook-extension/tracker":      {"windowingMode": "none"},
	"apputils-extension/notification": {"fetchNews": "false", "checkForUpdates": false},
	"docmanager-extension/plugin":     {"autosave": false},
}

// A lab is a private JupyterLab on loopback with Kiln registered, and a Chromium that can reach nothing else.
type lab struct {
	python, home   string
	address, token string
	browser        context.Context
}

// withLab starts a lab for the program kiln, and removes all trace of it when use returns.
func withLab(kiln string, use func(*lab)) {
	l := &lab{python: os.Getenv("KILN_TEST_PYTHON"), token: rand.Text()}
	if l.python == "" {
		panic("KILN_TEST_PYTHON is not set; use tests/run browser, or tests/screenshots")
	}
	l.home = must(os.MkdirTemp("", "kiln-browser"))
	defer func() { check(os.RemoveAll(l.home)) }()
	run(exec.Command(kiln, "install", "--prefix", l.home))
	for name, values := range settings {
		l.write("config/lab/user-settings/@jupyterlab/"+name+".jupyterlab-settings", must(json.Marshal(values)))
	}

	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	l.address = "http://" + listener.Addr().String()
	check(listener.Close())
	server := l.command("-m", "jupyterlab", "--no-browser", "--allow-root", "--expose-app-in-browser",
		"--ip=127.0.0.1", fmt.Sprint("--port=", listener.Addr().(*net.TCPAddr).Port), "--ServerApp.port_retries=0",
		"--LabApp.extension_manager=readonly", "--LabApp.news_url=None", "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate")
	log := must(os.Create(filepath.Join(l.home, "server.log")))
	server.Stdout, server.Stderr = log, log
	check(server.Start())
	check(log.Close())
	ended := make(chan struct{})
	go func() { _ = server.Wait(); close(ended) }()
	defer func() { _ = server.Process.Kill(); <-ended }() // kernels end when their server has

	allocator, stop := chromedp.NewExecAllocator(context.Background(), append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.NoSandbox, chromedp.StartTimeout(*patience),
		chromedp.Flag("no-proxy-server", true), chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"),
		chromedp.Flag("disable-lcd-text", true), chromedp.Flag("font-render-hinting", "none"))...)
	defer stop()
	l.browser, stop = chromedp.NewContext(allocator)
	defer stop()
	check(chromedp.Do(l.browser))

	for deadline := time.After(*patience); !l.answers(); {
		select {
		case <-time.After(pollEvery):
			continue
		case <-ended:
		case <-deadline:
		}
		panic("JupyterLab did not start:\n" + string(must(os.ReadFile(log.Name()))))
	}
	use(l)
}

func (l *lab) answers() bool {
	response, err := (&http.Client{Timeout: *patience}).Get(l.address + "/api")
	return err == nil && response.Body.Close() == nil
}

// command runs Python in the lab's folder, away from the user's own Jupyter files.
func (l *lab) command(arguments ...string) *exec.Cmd {
	command := exec.Command(l.python, arguments...)
	command.Dir = l.home
	command.Env = append(os.Environ(), "JUPYTER_TOKEN="+l.token)
	for name, folder := range map[string]string{
		"JUPYTER_PATH": "share/jupyter", "JUPYTER_CONFIG_DIR": "config", "JUPYTER_DATA_DIR": "data", "JUPYTER_RUNTIME_DIR": "runtime",
	} {
		command.Env = append(command.Env, name+"="+filepath.Join(l.home, folder))
	}
	return command
}

func (l *lab) write(name string, content []byte) {
	path := filepath.Join(l.home, name)
	check(os.MkdirAll(filepath.Dir(path), 0o755))
	check(os.WriteFile(path, content, 0o644))
}

// create writes a notebook of code cells.
func (l *lab) create(name string, sources ...string) {
	var cells []object
	for i, source := range sources {
		cells = append(cells, object{
			"cell_type": "code", "id": fmt.Sprint(i), "source": source, "metadata": object{}, "outputs": []object{}, "execution_count": nil,
		})
	}
	metadata := object{"kernelspec": object{"name": "kiln", "display_name": "Go (Kiln)", "language": "go"}}
	l.write(name, must(json.Marshal(object{"nbformat": 4, "nbformat_minor": 5, "metadata": metadata, "cells": cells})))
}

// open shows a notebook in a new tab, and returns once its kernel is connected.
func (l *lab) open(name string, s screen) *page {
	p := l.visit(fmt.Sprintf("%s/lab/workspaces/%s/tree/%s?token=%s", l.address, rand.Text(), name, l.token), s)
	p.expect(`window.jupyterapp?.shell.currentWidget?.sessionContext?.session?.kernel?.connectionStatus`, "=connected")
	p.do(`jupyterapp.restored.then(() => { window.panel = jupyterapp.shell.currentWidget; jupyterapp.shell.collapseLeft() })`)
	p.expect(`count('#jupyterlab-splash')`, "=0")
	return p
}

func run(command *exec.Cmd) {
	if output, err := command.CombinedOutput(); err != nil {
		panic(fmt.Sprintf("%v: %v\n%s", command, err, output))
	}
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func must[T any](v T, err error) T {
	check(err)
	return v
}
