//go:build unix && !linux

package host

func preferHugePages([]byte) {}
