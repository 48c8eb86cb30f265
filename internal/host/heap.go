package host

// ballast counts as live heap, but is never touched and so takes no memory.
var ballast []byte

// CollectLessOften lets 16 MB more garbage gather between collections. With a small heap Go collects after
// every 4 MB, which is each few thousand operations on small tensors, and takes a quarter of their time.
func CollectLessOften() {
	if ballast == nil {
		ballast = make([]byte, 16<<20)
	}
}
