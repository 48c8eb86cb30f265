package wire

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net"
	"os"
	"strconv"
	"strings"
)

// A Connection is the file in which Jupyter tells a kernel where to listen.
type Connection struct {
	Transport       string `json:"transport"`
	IP              string `json:"ip"` // for ipc, the start of the sockets' paths
	Key             string `json:"key"`
	SignatureScheme string `json:"signature_scheme"`
	Shell           int    `json:"shell_port"`
	Control         int    `json:"control_port"`
	Stdin           int    `json:"stdin_port"`
	IOPub           int    `json:"iopub_port"`
	Heartbeat       int    `json:"hb_port"`
	CurveKey        string `json:"curve_secretkey"` // set if the client will encrypt
}

// ReadConnection reads and checks a connection file.
func ReadConnection(path string) (Connection, error) {
	c := Connection{Transport: "tcp", SignatureScheme: "hmac-sha256"}
	text, err := os.ReadFile(path)
	if err != nil {
		return c, fmt.Errorf("cannot read the connection file: %w", err)
	}
	if err := json.Unmarshal(text, &c); err != nil {
		return c, fmt.Errorf("%s is not a connection file: %w", path, err)
	}
	c.IP = cmp.Or(c.IP, "127.0.0.1") // to package net, none would mean every interface
	if c.CurveKey != "" {
		return c, fmt.Errorf(`%s asks for CurveZMQ, which Kiln lacks; set Jupyter's transport_encryption to "auto" or "disabled"`, path)
	}
	if c.Transport != "tcp" && c.Transport != "ipc" {
		return c, fmt.Errorf("%s: transport %q is neither tcp nor ipc", path, c.Transport)
	}
	if min(c.Shell, c.Control, c.Stdin, c.IOPub, c.Heartbeat) <= 0 {
		return c, fmt.Errorf("%s must give shell_port, control_port, stdin_port, iopub_port and hb_port", path)
	}
	return c, nil
}

// Address returns one of the ports as package net spells it.
func (c Connection) Address(port int) (network, address string) {
	if c.Transport == "ipc" {
		return "unix", fmt.Sprintf("%s-%d", c.IP, port)
	}
	host := strings.Trim(c.IP, "[]") // ZeroMQ takes an IPv6 address either way
	if host == "*" {
		host = ""
	}
	return "tcp", net.JoinHostPort(host, strconv.Itoa(port))
}
